//===- IdxToGPU.cpp - The lowering to gpu kernels -------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An op becomes descriptions (../Kernels), each description gets a plan
// (Plan/), and an emitter turns the two into kernels (Emit/ and Scatter/).
//
//===----------------------------------------------------------------------===//

#include "Codegen/Diagnostics.h"
#include "Conversion/Common/DeviceOps.h"
#include "Conversion/Common/Transients.h"
#include "Conversion/IdxToGPU/Lower/GpuEmitter.h"
#include "Conversion/IdxToGPU/Lower/LowerLibraryCalls.h"
#include "Conversion/IdxToGPU/Scatter/Strategy.h"
#include "Conversion/IdxToGPU/Standalone/Standalone.h"
#include "Conversion/Kernels/Build/Math.h"
#include "Conversion/Kernels/Lower/Lower.h"
#include "Dialect/RT/RT.h"
#include "idx/Conversion/Patterns.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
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

static LogicalResult checkUpstreamOp(Operation *op) {
  for (Value operand : op->getOperands())
    if (!isKernelOperand(op, operand))
      return op->emitOpError("cannot run on a GPU with elements of type ")
             << getElementTypeOrSelf(operand);
  if (onlyMovesData(op))
    return success();

  auto linalg = cast<linalg::LinalgOp>(op);
  // The checks of an op come before it, and it is the one to blame.
  for (Operation &inner :
       llvm::reverse(linalg.getBlock()->without_terminator()))
    if (!canRunInKernel(&inner) && !isSupportedMath(&inner))
      return op->emitOpError("may hold only 'arith' ops and common 'math' ops "
                             "to run on a GPU, but holds '")
             << inner.getName() << "' on " << inner.getOperandTypes();
  return success();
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

static FailureOr<PlannerOptions>
getPlannerOptions(const ConvertIdxToGPUPassOptions &given, Location loc) {
  FailureOr<DeviceInfo> device = DeviceInfo::get(given.chip, loc);
  if (failed(device))
    return failure();
  if (given.multiprocessors != 0)
    device->multiprocessors = given.multiprocessors;
  if (given.l2Bytes != 0)
    device->l2Bytes = given.l2Bytes;

  StringRef forced = given.scatterStrategy;
  if (forced != "auto" && !findScatterStrategy(forced)) {
    std::string names = "auto";
    for (const ScatterStrategy *strategy : getScatterStrategies())
      if (strategy->isForcible())
        names += ", " + strategy->getName().str();
    return emitError(loc) << "scatter-strategy must be one of " << names
                          << ", but is '" << forced << "'";
  }
  if (!llvm::isPowerOf2_32(given.maxVectorBytes) ||
      given.maxVectorBytes > kMaxAccessBytes)
    return emitError(loc)
           << "max-vector-bytes must be 1, 2, 4, 8 or 16, but is "
           << given.maxVectorBytes;
  if (given.indexBits != 32 && given.indexBits != 64)
    return emitError(loc) << "index-bits must be 32 or 64, but is "
                          << given.indexBits;
  if (given.maxBlocks < 1 || given.maxBlocks > INT32_MAX)
    return emitError(loc) << "max-blocks must be between 1 and " << INT32_MAX
                          << ", but is " << given.maxBlocks;
  return PlannerOptions{*device,
                        forced == "auto" ? StringRef() : forced,
                        given.maxVectorBytes,
                        given.indexBits,
                        given.maxBlocks,
                        given.checkUnique && !given.standalone,
                        given.reuseSorts};
}

static LogicalResult lowerAlone(Operation *op,
                                const ConvertIdxToGPUPassOptions &given,
                                RewriterBase &rewriter) {
  FailureOr<PlannerOptions> options = getPlannerOptions(given, op->getLoc());
  if (failed(options) ||
      failed(checkIsBufferized(op, /*takesAnySpace=*/true)) ||
      failed(checkOp(op, *options)))
    return failure();
  if (isProducer(op) || llvm::any_of(op->getOperands(), getProducer))
    return op->emitOpError("must not be fused to be lowered alone");
  return lowerStandalone(op, *options, given.printPlan, rewriter);
}

namespace {
struct LowerAlone final
    : OpInterfaceRewritePattern<DestinationStyleOpInterface> {
  LowerAlone(MLIRContext *context, ConvertIdxToGPUPassOptions options)
      : OpInterfaceRewritePattern(context), options(std::move(options)) {}

  LogicalResult matchAndRewrite(DestinationStyleOpInterface op,
                                PatternRewriter &rewriter) const override {
    if (!isIdxOp(op) || !op.hasPureBufferSemantics())
      return rewriter.notifyMatchFailure(op, "is no idx op on memrefs");
    return lowerAlone(op, options, rewriter);
  }

  ConvertIdxToGPUPassOptions options;
};
} // namespace

void idx::populateIdxToGPUPatterns(RewritePatternSet &patterns,
                                   ConvertIdxToGPUPassOptions options) {
  options.standalone = true;
  patterns.add<LowerAlone>(patterns.getContext(), std::move(options));
}

static LogicalResult lowerIdxOpsAlone(ModuleOp module,
                                      const ConvertIdxToGPUPassOptions &given) {
  SmallVector<Operation *> ops;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isIdxOp(op))
      ops.push_back(op);
    return isa<gpu::GPUModuleOp, gpu::LaunchOp>(op) ? WalkResult::skip()
                                                    : WalkResult::advance();
  });
  IRRewriter rewriter(module.getContext());
  return success(llvm::all_of(ops, [&](Operation *op) {
    return succeeded(lowerAlone(op, given, rewriter));
  }));
}

static LogicalResult lowerModule(ModuleOp parent,
                                 const ConvertIdxToGPUPassOptions &given) {
  FailureOr<PlannerOptions> options = getPlannerOptions(given, parent.getLoc());
  if (failed(options))
    return failure();
  allocateUnpairedTransients(parent);
  FailureOr<DeviceOps> ops = prepareForDevice(
      parent, "a GPU", [&](Operation *op) { return checkOp(op, *options); });
  if (failed(ops))
    return failure();

  // Memory goes first, as an allocation's alignment spares kernels a test.
  for (Operation *op : ops->memory)
    moveToDevice(op);

  expandMath(ops->compute);
  KernelModule module(parent);
  llvm::erase_if(ops->compute, isProducer);
  for (Operation *op : ops->compute) {
    ImplicitLocOpBuilder b(op->getLoc(), op);
    Lowering lowering{op, b, module, *options, given.printPlan};
    GpuEmitter emitter(lowering);
    if (isIdxOp(op))
      lowerIdxOp(emitter);
    else
      lowerUpstreamOp(emitter);
    eraseWithProducers(op);
  }
  if (given.generateSorts)
    lowerLibraryCalls(parent.getOperation(), module, *options);
  return success();
}

namespace {
struct ConvertIdxToGPUPass
    : idx::impl::ConvertIdxToGPUPassBase<ConvertIdxToGPUPass> {
  using Base::Base;

  void runOnOperation() override {
    ConvertIdxToGPUPassOptions given{
        printPlan,       scatterStrategy, reuseSorts,    maxVectorBytes,
        indexBits,       maxBlocks,       checkUnique,   chip,
        multiprocessors, l2Bytes,         generateSorts, standalone};
    if (failed((standalone ? lowerIdxOpsAlone : lowerModule)(getOperation(),
                                                             given)))
      signalPassFailure();
  }
};
} // namespace
