//===- SeparateOperands.cpp - Buffers between overlapping memrefs ---------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Transforms/Bufferization/SeparateOperands.h"

#include "idx/Dialect/IR/Idx.h"
#include "idx/Dialect/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/BufferViewFlowAnalysis.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/SetOperations.h"

namespace mlir::idx {
#define GEN_PASS_DEF_IDXSEPARATEOPERANDSPASS
#include "idx/Dialect/Transforms/Passes.h.inc"
} // namespace mlir::idx

using namespace mlir;
using namespace mlir::idx;

namespace {
/// The values and globals that a memref may be a view of.
using Origins = llvm::SmallPtrSet<const void *, 8>;

/// Extends upstream's analysis of one function across calls and globals.
class OriginAnalysis {
public:
  explicit OriginAnalysis(Operation *root) : views(root) {
    SmallVector<func::FuncOp> functions;
    root->walk([&](func::FuncOp function) { functions.push_back(function); });
    SymbolTableCollection symbols;
    root->walk([&](func::CallOp call) {
      auto callee = dyn_cast_if_present<func::FuncOp>(
          call.resolveCallableInTable(&symbols));
      if (callee && root->isAncestor(callee))
        addCall(call, callee);
    });
    root->walk([&](func::CallIndirectOp call) {
      for (func::FuncOp callee : functions)
        if (callee.getFunctionType() == call.getCallee().getType())
          addCall(call, callee);
    });
    root->walk([&](bufferization::ToBufferOp op) {
      sources[op].push_back(op.getTensor());
    });
  }

  Origins find(Value memref) const {
    Origins origins;
    SmallVector<Value> pending{memref};
    while (!pending.empty()) {
      for (Value value : views.resolveReverse(pending.pop_back_val())) {
        if (!origins.insert(value.getAsOpaquePointer()).second)
          continue;
        if (auto global = value.getDefiningOp<memref::GetGlobalOp>())
          origins.insert(global.getNameAttr().getAsOpaquePointer());
        llvm::append_range(pending, sources.lookup(value));
      }
    }
    return origins;
  }

private:
  void addCall(CallOpInterface call, func::FuncOp callee) {
    if (callee.isExternal())
      return;
    addFlow(call.getArgOperands(), callee.getArguments());
    for (auto exit : callee.getOps<func::ReturnOp>())
      addFlow(exit.getOperands(), call->getResults());
  }

  void addFlow(ValueRange from, ValueRange to) {
    for (auto [source, value] : llvm::zip_equal(from, to))
      sources[value].push_back(source);
  }

  BufferViewFlowAnalysis views;
  DenseMap<Value, SmallVector<Value>> sources;
};
} // namespace

static bool isDestination(OpOperand &operand) {
  return cast<DestinationStyleOpInterface>(operand.getOwner())
      .isDpsInit(&operand);
}

/// Returns the operands of `op` that need a buffer of their own. A destination
/// is the cheaper one to copy, unless the op writes only a part of it.
static SmallVector<OpOperand *> findOverlaps(Operation *op,
                                             const OriginAnalysis &analysis) {
  SmallVector<std::pair<OpOperand *, Origins>> arrays;
  for (OpOperand &operand : op->getOpOperands())
    if (isa<MemRefType>(operand.get().getType()))
      arrays.emplace_back(&operand, analysis.find(operand.get()));

  auto scatter = dyn_cast<ScatterOpInterface>(op);
  SetVector<OpOperand *> overlaps;
  for (const auto &[dest, written] : arrays)
    for (const auto &[other, origins] : arrays)
      if (isDestination(*dest) && other != dest &&
          llvm::set_intersects(written, origins))
        overlaps.insert(scatter && dest == &scatter.getDestMutable() ? other
                                                                     : dest);
  return llvm::to_vector(overlaps);
}

static void separate(OpOperand &operand) {
  Operation *op = operand.getOwner();
  ImplicitLocOpBuilder b(op->getLoc(), op);
  Value original = operand.get();
  auto type = cast<MemRefType>(original.getType());
  Value buffer =
      memref::AllocOp::create(b, memref::getMixedSizes(b, b.getLoc(), original),
                              type.getElementType(), type.getMemorySpace());
  operand.set(buffer);
  if (!isDestination(operand))
    memref::CopyOp::create(b, original, buffer);
  b.setInsertionPointAfter(op);
  if (isDestination(operand))
    memref::CopyOp::create(b, buffer, original);
  memref::DeallocOp::create(b, buffer);
}

void idx::separateOperands(Operation *root) {
  SmallVector<Operation *> ops;
  root->walk([&](DestinationStyleOpInterface op) {
    if (isa<IdxDialect>(op->getDialect()) && op.hasPureBufferSemantics())
      ops.push_back(op);
  });
  if (ops.empty())
    return;

  OriginAnalysis analysis(root);
  SmallVector<OpOperand *> overlaps;
  for (Operation *op : ops)
    llvm::append_range(overlaps, findOverlaps(op, analysis));
  // Each copy back goes right behind its op, so the last is made first.
  for (OpOperand *operand : llvm::reverse(overlaps))
    separate(*operand);
}

namespace {
struct IdxSeparateOperandsPass
    : idx::impl::IdxSeparateOperandsPassBase<IdxSeparateOperandsPass> {
  void runOnOperation() override { separateOperands(getOperation()); }
};
} // namespace
