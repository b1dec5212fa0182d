//===- IdxToGPU.cpp - The lowering to gpu kernels -------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An op becomes descriptions (Lower/), each description gets a plan (Plan/),
// and an emitter turns the two into kernels (Emit/ and Scatter/).
//
//===----------------------------------------------------------------------===//

#include "Conversion/Common/DeviceOps.h"
#include "Conversion/Common/Transients.h"
#include "Conversion/IdxToGPU/Kernel/Math.h"
#include "Conversion/IdxToGPU/Lower/Lower.h"
#include "Conversion/IdxToGPU/Scatter/Strategy.h"
#include "Dialect/RT/RT.h"
#include "idx/Conversion/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::idx {
#define GEN_PASS_DEF_CONVERTIDXTOGPUPASS
#include "idx/Conversion/Passes.h.inc"
} // namespace mlir::idx

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

//===----------------------------------------------------------------------===//
// What can be lowered
//===----------------------------------------------------------------------===//

static LogicalResult checkStrategy(ScatterOpInterface op, StringRef name) {
  Combiner combiner = Combiner::get(op);
  if (name.empty() || !combiner.isSum())
    return success();
  Type type = getElementTypeOrSelf(op.getDest());
  StringRef lack = findScatterStrategy(name)->findLack(
      combiner, getScalarType(type), op.getRelaxed());
  if (lack.empty())
    return success();
  return op.emitOpError("cannot use scatter-strategy=")
         << name << ", which needs " << lack << "; the elements are " << type;
}

static LogicalResult checkOp(Operation *op, const PlannerOptions &options) {
  if (auto scatter = dyn_cast<ScatterOpInterface>(op))
    return checkStrategy(scatter, options.scatterStrategy);
  return isIdxOp(op) ? success() : checkUpstreamOp(op);
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

static void moveToDevice(Operation *op) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  if (auto alloc = dyn_cast<memref::AllocOp>(op))
    alloc->replaceAllUsesWith(gpu::AllocOp::create(
        b, alloc.getType(), Type(), ValueRange(), alloc.getDynamicSizes(),
        alloc.getSymbolOperands()));
  else
    gpu::DeallocOp::create(b, Type(), ValueRange(), op->getOperand(0));
  op->erase();
}

//===----------------------------------------------------------------------===//
// The pass
//===----------------------------------------------------------------------===//

namespace {
struct ConvertIdxToGPUPass
    : idx::impl::ConvertIdxToGPUPassBase<ConvertIdxToGPUPass> {
  using Base::Base;

  FailureOr<PlannerOptions> getPlannerOptions() {
    auto emitError = [&] { return mlir::emitError(getOperation().getLoc()); };
    FailureOr<DeviceInfo> device =
        DeviceInfo::get(chip.getValue(), getOperation().getLoc());
    if (failed(device))
      return failure();
    if (multiprocessors != 0)
      device->multiprocessors = multiprocessors;
    if (l2Bytes != 0)
      device->l2Bytes = l2Bytes;

    StringRef forced =
        scatterStrategy == "auto" ? StringRef() : scatterStrategy.getValue();
    PlannerOptions options{*device,   forced,      maxVectorBytes, indexBits,
                           maxBlocks, checkUnique, reuseSorts};
    if (scatterStrategy != "auto" && !findScatterStrategy(forced)) {
      std::string names = "auto";
      for (const ScatterStrategy *strategy : getScatterStrategies())
        if (strategy->isForcible())
          names += ", " + strategy->getName().str();
      return emitError() << "scatter-strategy must be one of " << names
                         << ", but is '" << forced << "'";
    }
    if (!llvm::isPowerOf2_32(maxVectorBytes) ||
        maxVectorBytes > kMaxAccessBytes)
      return emitError() << "max-vector-bytes must be 1, 2, 4, 8 or 16, but is "
                         << options.maxVectorBytes;
    if (indexBits != 32 && indexBits != 64)
      return emitError() << "index-bits must be 32 or 64, but is "
                         << options.minIndexBits;
    if (options.maxBlocks < 1 || options.maxBlocks > INT32_MAX)
      return emitError() << "max-blocks must be between 1 and " << INT32_MAX
                         << ", but is " << options.maxBlocks;
    return options;
  }

  void runOnOperation() override {
    FailureOr<PlannerOptions> options = getPlannerOptions();
    if (failed(options))
      return signalPassFailure();
    allocateUnpairedTransients(getOperation());
    FailureOr<DeviceOps> ops =
        prepareForDevice(getOperation(), "a GPU",
                         [&](Operation *op) { return checkOp(op, *options); });
    if (failed(ops))
      return signalPassFailure();

    // Memory goes first, as an allocation's alignment spares kernels a test.
    for (Operation *op : ops->memory)
      moveToDevice(op);

    expandMath(ops->compute);
    KernelModule module(getOperation());
    llvm::erase_if(ops->compute, isProducer);
    for (Operation *op : ops->compute) {
      ImplicitLocOpBuilder b(op->getLoc(), op);
      Lowering lowering{op, b, module, *options, printPlan};
      if (isIdxOp(op))
        lowerIdxOp(lowering);
      else
        lowerUpstreamOp(lowering);
      eraseWithProducers(op);
    }
  }
};
} // namespace
