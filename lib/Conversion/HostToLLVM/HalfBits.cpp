//===- HalfBits.cpp - Moves 16-bit floats as integers ---------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/HostToLLVM/HalfBits.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

static bool onlyMoves(Operation *op) {
  return isa<LLVM::BrOp, LLVM::CondBrOp, LLVM::ExtractElementOp,
             LLVM::InsertElementOp, LLVM::LoadOp, LLVM::SelectOp,
             LLVM::ShuffleVectorOp, LLVM::StoreOp>(op);
}

static void retype(Value half, bool isMoved) {
  Type type = half.getType(), bits = IntegerType::get(type.getContext(), 16);
  if (auto vector = dyn_cast<VectorType>(type))
    bits = vector.clone(bits);
  auto uses = llvm::to_vector(llvm::make_pointer_range(half.getUses()));
  ImplicitLocOpBuilder b(half.getLoc(), type.getContext());
  b.setInsertionPointAfterValue(half);
  if (isMoved)
    half.setType(bits);
  Value other = LLVM::BitcastOp::create(b, isMoved ? type : bits, half);
  for (OpOperand *use : uses)
    if (onlyMoves(use->getOwner()) != isMoved)
      use->set(other);
}

void idx::moveHalvesAsBits(LLVM::LLVMFuncOp function) {
  SmallVector<std::pair<Value, bool>> halves;
  auto collect = [&](ValueRange values, bool areMoved) {
    for (Value value : values)
      if (getElementTypeOrSelf(value).isFloat(16))
        halves.emplace_back(value, areMoved);
  };
  for (Block &block : function.getBody()) {
    collect(block.getArguments(), !block.isEntryBlock());
    for (Operation &op : block)
      collect(op.getResults(), onlyMoves(&op));
  }
  for (auto [half, isMoved] : halves)
    retype(half, isMoved);
}
