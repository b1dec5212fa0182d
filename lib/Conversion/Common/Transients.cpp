//===- Transients.cpp - Fused ops, as lowerings find them -----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Common/Transients.h"

#include "Dialect/RT/RT.h"
#include "Dialect/Transforms/Fusion/Fusable.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::idx;

static bool isWrite(OpOperand &use) {
  auto op = dyn_cast<DestinationStyleOpInterface>(use.getOwner());
  return op && op.isDpsInit(&use);
}

Operation *idx::getProducer(Value memref) {
  if (!memref.getDefiningOp<rt::TransientOp>())
    return nullptr;
  auto write = llvm::find_if(memref.getUses(), isWrite);
  return write == memref.use_end() ? nullptr : write->getOwner();
}

bool idx::isProducer(Operation *op) {
  return llvm::any_of(op->getOpOperands(), [](OpOperand &use) {
    return isWrite(use) && use.get().getDefiningOp<rt::TransientOp>();
  });
}

static bool isPaired(rt::TransientOp op) {
  auto uses = llvm::to_vector(llvm::make_pointer_range(op->getUses()));
  llvm::partition(uses, [](OpOperand *use) { return isWrite(*use); });
  if (uses.size() != 2 || !isWrite(*uses[0]) || !canConsume(*uses[1]))
    return false;
  Operation *producer = uses[0]->getOwner();
  Operation *consumer = uses[1]->getOwner();
  return canProduce(producer) && producer->getBlock() == consumer->getBlock() &&
         producer->isBeforeInBlock(consumer);
}

void idx::allocateUnpairedTransients(Operation *parent) {
  parent->walk([](rt::TransientOp op) {
    auto type = dyn_cast<MemRefType>(op.getType());
    if (!type || isPaired(op))
      return;
    ImplicitLocOpBuilder b(op.getLoc(), op);
    Value memory = memref::AllocOp::create(b, type, op.getSizes());
    b.setInsertionPoint(&op->getBlock()->back());
    memref::DeallocOp::create(b, memory);
    op.replaceAllUsesWith(memory);
    op.erase();
  });
}

void idx::eraseWithProducers(Operation *op) {
  SmallVector<std::pair<Operation *, Operation *>> fused;
  for (OpOperand &use : op->getOpOperands())
    if (Operation *producer = isWrite(use) ? nullptr : getProducer(use.get()))
      fused.emplace_back(producer, use.get().getDefiningOp());
  op->erase();
  for (auto [producer, transient] : fused) {
    eraseWithProducers(producer);
    transient->erase();
  }
}
