//===- IdxToCPU.cpp - Lowers idx to tasks for threads ---------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Common/DeviceOps.h"
#include "Conversion/Common/Launches.h"
#include "Conversion/Common/Transients.h"
#include "Conversion/IdxToCPU/CpuEmitter.h"
#include "Conversion/Kernels/Build/Math.h"
#include "Conversion/Kernels/Lower/Lower.h"
#include "Dialect/RT/RT.h"
#include "idx/Conversion/Passes.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::idx {
#define GEN_PASS_DEF_CONVERTIDXTOCPUPASS
#include "idx/Conversion/Passes.h.inc"
} // namespace mlir::idx

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;
using namespace mlir::idx::cpu;

static bool isPlainOperand(Value operand) {
  auto memref = dyn_cast<MemRefType>(operand.getType());
  return memref ? memref.isStrided() && !memref.getMemorySpace()
                : !isa<ShapedType>(operand.getType());
}

/// Returns whether tasks can do `op` and all that is fused into it.
static bool canTake(Operation *op) {
  for (Value operand : op->getOperands()) {
    Operation *producer = getProducer(operand);
    if (!isPlainOperand(operand) ||
        (producer && producer != op && !canTake(producer)))
      return false;
  }
  if (auto scatter = dyn_cast<ScatterOpInterface>(op))
    return !Combiner::get(scatter).mixesParts();
  if (isIdxOp(op))
    return true;
  if (!llvm::all_of(op->getOperands(), [&](Value operand) {
        return isKernelOperand(op, operand);
      }))
    return false;
  return onlyMovesData(op) ||
         llvm::all_of(
             cast<linalg::LinalgOp>(op).getBlock()->without_terminator(),
             [](Operation &inner) {
               return canRunInKernel(&inner) ||
                      isa_and_present<math::MathDialect>(inner.getDialect());
             });
}

static SmallVector<Operation *> findOps(func::FuncOp function) {
  SmallVector<Operation *> ops;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isIdxOp(op) && !isa<memref::CopyOp, linalg::LinalgOp>(op))
      return isa<gpu::LaunchOp, ModuleOp>(op) ? WalkResult::skip()
                                              : WalkResult::advance();
    if (!isProducer(op) && canTake(op))
      ops.push_back(op);
    return WalkResult::skip();
  });
  return ops;
}

static void expandFusedMath(Operation *op) {
  expandMath(op);
  for (Value operand : op->getOperands())
    if (Operation *producer = getProducer(operand); producer && producer != op)
      expandFusedMath(producer);
}

/// Descriptions allocate on the device, which here is the host.
static void moveToHost(Operation *op) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  if (auto alloc = dyn_cast<gpu::AllocOp>(op))
    alloc->replaceAllUsesWith(
        memref::AllocOp::create(b, alloc.getType(), alloc.getDynamicSizes()));
  else
    memref::DeallocOp::create(b, op->getOperand(0));
  op->erase();
}

/// Upstream's expansion of a scalar extreme becomes a branch that follows the
/// data. Like that one, this takes either of two zeros.
static void expandExtreme(Operation *op) {
  using Predicate = arith::CmpFPredicate;
  if (!isa<arith::MaximumFOp, arith::MinimumFOp>(op) ||
      !isa<FloatType>(op->getResult(0).getType()))
    return;
  ImplicitLocOpBuilder b(op->getLoc(), op);
  Value lhs = op->getOperand(0), rhs = op->getOperand(1);
  auto choose = [&](Predicate predicate, Value ifTrue, Value ifFalse) {
    return arith::SelectOp::create(
        b, arith::CmpFOp::create(b, predicate, lhs, rhs), ifTrue, ifFalse);
  };
  Value extreme = choose(
      isa<arith::MaximumFOp>(op) ? Predicate::OGT : Predicate::OLT, lhs, rhs);
  op->replaceAllUsesWith(
      choose(Predicate::UNO, arith::AddFOp::create(b, lhs, rhs), extreme));
  op->erase();
}

namespace {
struct MemoryOps : OpBuilder::Listener {
  void notifyOperationInserted(Operation *op, OpBuilder::InsertPoint) override {
    if (isa<gpu::AllocOp, gpu::DeallocOp>(op))
      ops.push_back(op);
  }

  SmallVector<Operation *> ops;
};

struct ConvertIdxToCPUPass
    : idx::impl::ConvertIdxToCPUPassBase<ConvertIdxToCPUPass> {
  void runOnOperation() override {
    allocateUnpairedTransients(getOperation());
    SmallVector<Operation *> ops;
    for (auto function : getOperation().getOps<func::FuncOp>())
      llvm::append_range(ops, findOps(function));

    TaskFunctions functions{SymbolTable(getOperation())};
    MemoryOps memory;
    for (Operation *op : ops) {
      expandFusedMath(op);
      ImplicitLocOpBuilder b(op->getLoc(), op, &memory);
      CpuEmitter emitter(op, b, functions);
      if (isIdxOp(op))
        lowerIdxOp(emitter);
      else
        lowerUpstreamOp(emitter);
      eraseWithProducers(op);
    }
    llvm::for_each(memory.ops, moveToHost);
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (function.getName().starts_with(kTaskPrefix))
        function.walk(expandExtreme);
  }
};
} // namespace
