//===- GPUToSim.cpp - Kernels to functions for the simulator --------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Combiner.h"
#include "Codegen/ControlFlow.h"
#include "Conversion/Common/Launches.h"
#include "Dialect/RT/RT.h"
#include "idx/Conversion/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::idx {
#define GEN_PASS_DEF_IDXGPUTOSIMPASS
#include "idx/Conversion/Passes.h.inc"
} // namespace mlir::idx

using namespace mlir;
using namespace mlir::idx;

/// The first arguments of a simulated kernel; see `idx_rt.simulate`.
enum LaunchArgument { kBlockId, kThreadId, kBlocks, kThreads, kNumArguments };

static int64_t getLanes(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.getNumElements() : 1;
}

/// Makes `access` depend on a check, so that a fault is an error and no crash.
/// Returns false if it is of a kind that cannot be checked.
static bool guard(Operation *access, Value base, ValueRange indices, Type type,
                  std::optional<uint64_t> alignment) {
  if (indices.size() != 1 ||
      !getElementTypeOrSelf(base).isSignlessIntOrFloat() ||
      !cast<MemRefType>(base.getType()).getLayout().isIdentity())
    return false;
  ImplicitLocOpBuilder b(access->getLoc(), access);
  Bool isLegal(b, rt::CheckAccessOp::create(b, b.getI1Type(), base,
                                            indices.front(), getLanes(type),
                                            alignment.value_or(1)));
  if (access->getNumResults() == 0) {
    emitIf(isLegal, [&] { b.clone(*access); });
  } else {
    Value zero = arith::ConstantOp::create(b, b.getZeroAttr(type));
    access->getResult(0).replaceAllUsesWith(emitGuarded(
        isLegal, [&] { return b.clone(*access)->getResult(0); }, zero));
  }
  access->erase();
  return true;
}

/// Threads take turns, so a plain update is atomic.
static void expandAtomicAdd(rt::AtomicAddOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value base = op.getBase(), index = op.getIndex(), data = op.getValue();
  auto vector = dyn_cast<VectorType>(data.getType());
  Type scalarType = getElementTypeOrSelf(data);
  llvm::Align alignment(getLanes(data.getType()) *
                        scalarType.getIntOrFloatBitWidth() / 8);
  Value old = vector ? Value(vector::LoadOp::create(b, vector, base, index,
                                                    false, alignment))
                     : memref::LoadOp::create(b, base, index, false, alignment);
  Value sum = Combiner::sum().combine(b, old, data);
  if (vector)
    vector::StoreOp::create(b, sum, base, index, false, alignment);
  else
    memref::StoreOp::create(b, sum, base, index, false, alignment);
  op.erase();
}

static LogicalResult convertOp(Operation *op, Block &entry) {
  auto replaceLaunchValue = [&](auto id, LaunchArgument argument) {
    ImplicitLocOpBuilder b(op->getLoc(), op);
    // The other dimensions have the extent 1.
    id.replaceAllUsesWith(id.getDimension() == gpu::Dimension::x
                              ? entry.getArgument(argument)
                              : Int(argument >= kBlocks ? 1 : 0).asIndex(b));
    id.erase();
  };
  bool isKnown = true;
  TypeSwitch<Operation *>(op)
      .Case([&](gpu::BlockIdOp id) { replaceLaunchValue(id, kBlockId); })
      .Case([&](gpu::ThreadIdOp id) { replaceLaunchValue(id, kThreadId); })
      .Case([&](gpu::GridDimOp id) { replaceLaunchValue(id, kBlocks); })
      .Case([&](gpu::BlockDimOp id) { replaceLaunchValue(id, kThreads); })
      .Case([](gpu::BarrierOp barrier) {
        OpBuilder builder(barrier);
        rt::BarrierOp::create(builder, barrier.getLoc());
        barrier.erase();
      })
      .Case([](rt::FenceOp fence) { fence.erase(); })
      .Case([](gpu::DynamicSharedMemoryOp memory) {
        OpBuilder builder(memory);
        memory->replaceAllUsesWith(rt::SharedMemoryOp::create(
            builder, memory.getLoc(), memory.getType()));
        memory.erase();
      })
      .Case([](gpu::ReturnOp exit) {
        OpBuilder builder(exit);
        func::ReturnOp::create(builder, exit.getLoc());
        exit.erase();
      })
      .Case<memref::LoadOp, vector::LoadOp>([&](auto load) {
        isKnown = guard(load, load->getOperand(0), load.getIndices(),
                        load.getType(), load.getAlignment());
      })
      .Case<memref::StoreOp, vector::StoreOp>([&](auto store) {
        isKnown =
            guard(store, store->getOperand(1), store.getIndices(),
                  store.getValueToStore().getType(), store.getAlignment());
      })
      .Default([&](Operation *) {
        isKnown = !isa_and_present<gpu::GPUDialect>(op->getDialect());
      });
  return isKnown
             ? success()
             : op->emitOpError(
                   "is not supported by cuda-sim, which runs one-dimensional "
                   "kernels on flat memrefs of signless integers and floats");
}

/// Moves the body of `kernel` into a function in `symbols`.
static FailureOr<func::FuncOp> convertKernel(gpu::GPUFuncOp kernel,
                                             SymbolTable &symbols) {
  if (!kernel.isKernel() || kernel.getNumWorkgroupAttributions() != 0 ||
      kernel.getNumPrivateAttributions() != 0)
    return kernel.emitOpError("must be a kernel without attributions to run on "
                              "cuda-sim");
  OpBuilder builder(kernel.getContext());
  Block &entry = kernel.front();
  for (int i = 0; i < kNumArguments; ++i)
    entry.insertArgument(0U, builder.getIndexType(), kernel.getLoc());

  auto function = func::FuncOp::create(
      builder, kernel.getLoc(), kernel.getName(),
      builder.getFunctionType(entry.getArgumentTypes(), {}));
  function.setPrivate();
  function.getBody().takeBody(kernel.getBody());
  symbols.insert(function);

  // The host has one kind of memory.
  AttrTypeReplacer replacer;
  replacer.addReplacement([](MemRefType type) -> MemRefType {
    return MemRefType::Builder(type).setMemorySpace({});
  });
  replacer.recursivelyReplaceElementsIn(function, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
  function.walk(expandAtomicAdd);
  WalkResult result = function.walk(
      [&](Operation *op) -> WalkResult { return convertOp(op, entry); });
  if (result.wasInterrupted())
    return failure();
  return function;
}

namespace {
struct IdxGPUToSimPass : idx::impl::IdxGPUToSimPassBase<IdxGPUToSimPass> {
  void runOnOperation() override {
    ModuleOp parent = getOperation();
    SymbolTable symbols(parent);
    DenseMap<SymbolRefAttr, func::FuncOp> functions;
    for (auto module : getOwnKernels<gpu::GPUModuleOp>(parent)) {
      for (auto kernel : module.getOps<gpu::GPUFuncOp>()) {
        FailureOr<func::FuncOp> function = convertKernel(kernel, symbols);
        if (failed(function))
          return signalPassFailure();
        functions[SymbolRefAttr::get(module.getNameAttr(),
                                     SymbolRefAttr::get(kernel))] = *function;
      }
      symbols.erase(module);
    }
    dropUnusedContainerAttr(parent);

    WalkResult result = parent.walk([&](gpu::LaunchFuncOp op) -> WalkResult {
      if (!isOwnLaunch(op))
        return WalkResult::advance();
      func::FuncOp function = functions.lookup(op.getKernel());
      if (!function)
        return op.emitOpError("must launch a gpu.func to run on cuda-sim");
      if (failed(checkIsPlainLaunch(op)))
        return failure();
      ImplicitLocOpBuilder b(op.getLoc(), op);
      Value sharedBytes = op.getDynamicSharedMemorySize();
      bool hasBarrier =
          function.walk([](rt::BarrierOp) { return WalkResult::interrupt(); })
              .wasInterrupted();
      rt::SimulateOp::create(b, function.getName(), op.getGridSizeX(),
                             op.getBlockSizeX(),
                             (sharedBytes ? Int(b, sharedBytes) : 0).asIndex(b),
                             op.getKernelOperands(), hasBarrier);
      op.erase();
      return success();
    });
    if (result.wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
