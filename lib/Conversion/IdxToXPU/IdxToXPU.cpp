//===- IdxToXPU.cpp - Lower idx ops to XDNN calls -------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// From the top: an op (Lower*.cpp) makes its operands dense (Operands.h) and
// its indices valid (Indices.h), and works on rows (Rows.h) by calls
// (Library.h).
//
//===----------------------------------------------------------------------===//

#include "Codegen/Diagnostics.h"
#include "Conversion/Common/DeviceOps.h"
#include "Conversion/IdxToXPU/Lowerings.h"
#include "Dialect/RT/RT.h"
#include "idx/Conversion/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::idx {
#define GEN_PASS_DEF_CONVERTIDXTOXPUPASS
#include "idx/Conversion/Passes.h.inc"
} // namespace mlir::idx

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::xpu;

//===----------------------------------------------------------------------===//
// What can be lowered
//===----------------------------------------------------------------------===//

static std::string getSizeRule(OpOperand &operand, Arch arch) {
  return "operand #" + std::to_string(operand.getOperandNumber()) +
         " must have at most " + std::to_string(getMaxElements(arch)) +
         " elements on " + getName(arch) + ", but has ";
}

static LogicalResult checkOperands(Operation *op, Arch arch) {
  for (OpOperand &operand : op->getOpOperands()) {
    auto type = dyn_cast<MemRefType>(operand.get().getType());
    if (!type)
      continue;
    if (!isElement(type.getElementType()))
      return op->emitOpError(getRefusal(arch, "move", type.getElementType()));
    if (type.hasStaticShape() && type.getNumElements() > getMaxElements(arch))
      return op->emitOpError(getSizeRule(operand, arch))
             << type.getNumElements();
  }
  return success();
}

/// The body of a `linalg` op runs on the host, which sees only its operands.
static LogicalResult checkBody(Operation *op) {
  WalkResult result = op->walk([&](Operation *inner) -> WalkResult {
    if (inner == op ||
        llvm::none_of(inner->getOperandTypes(), llvm::IsaPred<BaseMemRefType>))
      return WalkResult::advance();
    return op->emitOpError(
               "must not use a memref in its body to run on an XPU, "
               "but holds '")
           << inner->getName() << "'";
  });
  return failure(result.wasInterrupted());
}

static LogicalResult checkOp(Operation *op, Arch arch) {
  if (failed(checkOperands(op, arch)))
    return failure();
  return isIdxOp(op) ? success() : checkBody(op);
}

static bool hasLibraryCall(ScatterOpInterface op) {
  return op.isPlainSum() && canSum(getElementTypeOrSelf(op.getDest()));
}

static void checkDynamicSizes(Library &library) {
  int64_t most = getMaxElements(library.arch);
  if (most == INT64_MAX)
    return;
  for (OpOperand &operand : library.op->getOpOperands()) {
    if (!isa<MemRefType>(operand.get().getType()))
      continue;
    Int size = product(getShape(library.b, operand.get()));
    emitShapeCheck(library.b, library.op, !ult(most, size),
                   getSizeRule(operand, library.arch) + "%d", size);
  }
}

//===----------------------------------------------------------------------===//
// The pass
//===----------------------------------------------------------------------===//

/// Returns the copy with which bufferization prepares the destination of `op`,
/// if there is one. `index_add` makes that copy as it goes.
static memref::CopyOp findInitialCopy(Operation *op) {
  auto scatter = dyn_cast<ScatterOpInterface>(op);
  if (!scatter || !hasLibraryCall(scatter) ||
      !scatter.getDest().getDefiningOp<memref::AllocOp>())
    return {};
  Operation *previous = op->getPrevNode();
  while (previous && isMemoryEffectFree(previous))
    previous = previous->getPrevNode();
  auto copy = dyn_cast_or_null<memref::CopyOp>(previous);
  return copy && copy.getTarget() == scatter.getDest() &&
                 copy.getSource() != copy.getTarget()
             ? copy
             : memref::CopyOp();
}

static LogicalResult lowerOp(Operation *op, Arch arch, memref::CopyOp copy) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  Library library(b, op, arch);
  checkDynamicSizes(library);
  if (copy)
    checkShape(b, copy, "the source", copy.getSource(),
               getShape(b, copy.getTarget()));

  LogicalResult result = success();
  TypeSwitch<Operation *>(op)
      .Case<GatherOp, StridedSliceGradOp>(
          [&](auto typed) { lower(library, typed); })
      .Case<IndexPutGradOp, SelectGradOp, SumToOp>(
          [&](auto typed) { result = lower(library, typed); })
      .Case([&](ScatterOpInterface scatter) {
        if (!hasLibraryCall(scatter))
          return runOnHost(library, op);
        lower(library, scatter, copy ? copy.getSource() : Value());
        checkPromisesOnHost(library, scatter);
      })
      .Default([&](Operation *) {
        if (isCopyOrFill(op))
          lowerCopyOrFill(library, op);
        else
          runOnHost(library, op);
      });
  return result;
}

namespace {
struct ConvertIdxToXPUPass
    : idx::impl::ConvertIdxToXPUPassBase<ConvertIdxToXPUPass> {
  using Base::Base;

  FailureOr<Arch> parseArch() {
    for (Arch candidate : {Arch::KL2, Arch::KL3})
      if (arch == idxrt::xpu::getName(candidate))
        return candidate;
    return emitError(getOperation().getLoc())
           << "arch must be kl2 or kl3, but is '" << arch.getValue() << "'";
  }

  void runOnOperation() override {
    FailureOr<Arch> parsed = parseArch();
    if (failed(parsed))
      return signalPassFailure();
    FailureOr<DeviceOps> ops =
        prepareForDevice(getOperation(), "an XPU",
                         [&](Operation *op) { return checkOp(op, *parsed); });
    if (failed(ops))
      return signalPassFailure();

    // Going backwards, a scatter meets its copy before that is lowered.
    while (!ops->compute.empty()) {
      Operation *op = ops->compute.pop_back_val();
      memref::CopyOp copy = findInitialCopy(op);
      if (failed(lowerOp(op, *parsed, copy)))
        return signalPassFailure();
      op->erase();
      if (copy)
        ops->compute.pop_back_val()->erase();
    }
  }
};
} // namespace
