//===- IdxToGPU.cpp - The lowering to gpu kernels -------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An op becomes descriptions (Lower*.cpp), each description gets a plan
// (Plan.cpp), and an emitter turns the two into kernels (Emit*.cpp).
//
//===----------------------------------------------------------------------===//

#include "Conversion/Common/ControlFlow.h"
#include "Conversion/Common/Diagnostics.h"
#include "Dialect/RT/RT.h"
#include "Lower.h"
#include "Scatter/Strategies.h"
#include "idx/Conversion/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::idx {
#define GEN_PASS_DEF_CONVERTIDXTOGPUPASS
#include "idx/Conversion/Passes.h.inc"
} // namespace mlir::idx

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

static bool isIdxOp(Operation *op) {
  return isa_and_present<IdxDialect>(op->getDialect());
}

static bool isMemoryOp(Operation *op) {
  return isa<memref::AllocOp, memref::DeallocOp, memref::GetGlobalOp>(op) &&
         op->getParentOfType<FunctionOpInterface>();
}

//===----------------------------------------------------------------------===//
// What can be lowered
//===----------------------------------------------------------------------===//

static LogicalResult checkStrategy(ScatterAddOp op,
                                   const PlannerOptions &options) {
  if (!options.scatterStrategy)
    return success();
  Type type = getElementTypeOrSelf(op.getDest());
  StringRef lack =
      findLack(*options.scatterStrategy, getScalarType(type), op.getRelaxed());
  if (lack.empty())
    return success();
  return op.emitOpError("cannot use scatter-strategy=")
         << getName(*options.scatterStrategy) << ", which needs " << lack
         << "; the elements are " << type;
}

/// Checks an op that is left for the host to run.
static LogicalResult checkHostOp(Operation *op) {
  if (auto global = dyn_cast<memref::GlobalOp>(op)) {
    if (global.getConstant())
      return success();
    return op->emitOpError("must be constant to be used on a GPU");
  }
  auto effects = dyn_cast<MemoryEffectOpInterface>(op);
  if (!effects || isa_and_present<gpu::GPUDialect>(op->getDialect()))
    return success();
  SmallVector<MemoryEffects::EffectInstance> instances;
  effects.getEffects(instances);
  for (const MemoryEffects::EffectInstance &instance : instances)
    if (instance.getValue() &&
        isa<BaseMemRefType>(instance.getValue().getType()))
      return op->emitOpError("would use ")
             << instance.getValue().getType()
             << " on the host, but on a GPU target memrefs are the device's";
  return success();
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

static Value allocateLike(ImplicitLocOpBuilder &b, MemRefType type,
                          ValueRange sizes = {}, ValueRange symbols = {}) {
  return gpu::AllocOp::create(b, type, Type(), ValueRange(), sizes, symbols)
      .getMemref();
}

/// Gives the users of a constant a copy on the device. It lasts for the whole
/// function, as the constant may leave the region that names it.
static void uploadConstant(memref::GetGlobalOp constant) {
  Region &body =
      constant->getParentOfType<FunctionOpInterface>().getFunctionBody();
  auto b = ImplicitLocOpBuilder::atBlockBegin(constant.getLoc(), &body.front());
  Value device = allocateLike(b, constant.getType());
  rt::UploadOp::create(b, b.clone(*constant)->getResult(0), device);
  constant.replaceAllUsesWith(device);
  constant.erase();

  auto getBase = [&](Value memref) {
    return Int(
        b,
        memref::ExtractAlignedPointerAsIndexOp::create(b, memref).getResult());
  };
  for (Block &block : body) {
    if (!block.hasNoSuccessors())
      continue;
    b.setInsertionPoint(block.getTerminator());
    // The caller owns a constant that is returned, in whatever view.
    Bool isReturned = false;
    for (Value result : block.getTerminator()->getOperands())
      if (isa<MemRefType>(result.getType()))
        isReturned = isReturned | (getBase(result) == getBase(device));
    emitIf(!isReturned,
           [&] { gpu::DeallocOp::create(b, Type(), ValueRange(), device); });
  }
}

static void moveToDevice(Operation *op) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  TypeSwitch<Operation *>(op)
      .Case([&](memref::AllocOp alloc) {
        alloc.replaceAllUsesWith(allocateLike(b, alloc.getType(),
                                              alloc.getDynamicSizes(),
                                              alloc.getSymbolOperands()));
        alloc.erase();
      })
      .Case([&](memref::DeallocOp dealloc) {
        gpu::DeallocOp::create(b, Type(), ValueRange(), dealloc.getMemref());
        dealloc.erase();
      })
      .Case(uploadConstant);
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
    PlannerOptions options{std::nullopt, maxVectorBytes, indexBits, maxBlocks};
    std::string names = "auto";
    for (Strategy strategy : kForcibleStrategies) {
      names += ", " + kernels::getName(strategy).str();
      if (kernels::getName(strategy) == scatterStrategy.getValue())
        options.scatterStrategy = strategy;
    }
    if (!options.scatterStrategy && scatterStrategy != "auto")
      return emitError() << "scatter-strategy must be one of " << names
                         << ", but is '" << scatterStrategy.getValue() << "'";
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

  /// Finds the ops to lower. Nothing changes until all of them are known to be
  /// fit for it.
  LogicalResult collect(const PlannerOptions &options,
                        SmallVectorImpl<Operation *> &memoryOps,
                        SmallVectorImpl<Operation *> &computeOps) {
    bool isFit = true;
    getOperation().walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (isa<gpu::GPUModuleOp, gpu::LaunchOp>(op) ||
          op->hasAttr(rt::kHostAttrName))
        return WalkResult::skip();
      if (isMemoryOp(op)) {
        memoryOps.push_back(op);
      } else if (isIdxOp(op) || isUpstreamComputeOp(op)) {
        computeOps.push_back(op);
        auto scatter = dyn_cast<ScatterAddOp>(op);
        isFit &= succeeded(checkIsBufferized(op)) &&
                 (isIdxOp(op) || succeeded(checkUpstreamOp(op))) &&
                 (!scatter || succeeded(checkStrategy(scatter, options)));
        return WalkResult::skip();
      } else {
        isFit &= succeeded(checkHostOp(op));
      }
      return WalkResult::advance();
    });
    return success(isFit);
  }

  void runOnOperation() override {
    FailureOr<PlannerOptions> options = getPlannerOptions();
    SmallVector<Operation *> memoryOps, computeOps;
    if (failed(options) || failed(collect(*options, memoryOps, computeOps)))
      return signalPassFailure();

    // Memory goes first, as an allocation's alignment spares kernels a test.
    for (Operation *op : memoryOps)
      moveToDevice(op);

    KernelModule module(getOperation());
    for (Operation *op : computeOps) {
      ImplicitLocOpBuilder b(op->getLoc(), op);
      Lowering lowering{op, b, module, *options, printPlan};
      if (isIdxOp(op))
        lowerIdxOp(lowering);
      else
        lowerUpstreamOp(lowering);
      op->erase();
    }
  }
};
} // namespace
