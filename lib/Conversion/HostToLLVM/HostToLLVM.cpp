//===- HostToLLVM.cpp - Host code to the LLVM dialect ---------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Common/Launches.h"
#include "Conversion/HostToLLVM/HalfBits.h"
#include "Conversion/HostToLLVM/LowerSCF.h"
#include "Conversion/HostToLLVM/RuntimePatterns.h"
#include "Dialect/RT/RT.h"
#include "idx/Conversion/Passes.h"
#include "idx/Dialect/IR/Idx.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ComplexToLLVM/ComplexToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/IndexToLLVM/IndexToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::idx {
#define GEN_PASS_DEF_IDXHOSTTOLLVMPASS
#include "idx/Conversion/Passes.h.inc"
} // namespace mlir::idx

using namespace mlir;
using namespace mlir::idx;

static LogicalResult checkAllocation(Operation *op, MemRefType type) {
  LLVMTypeConverter converter(op->getContext());
  Type element = converter.convertType(type.getElementType());
  if (!element || !LLVM::isCompatibleType(element))
    return op->emitOpError("must allocate elements that LLVM has a type for, "
                           "but has the type ")
           << type;
  if (op->getNumResults() == 1 && type.getLayout().isIdentity() &&
      !type.getMemorySpace())
    return success();
  return op->emitOpError("must allocate a dense memref in the default memory "
                         "space, with no token, but has the type ")
         << type;
}

/// Checks that the runtime can serve `op`.
static LogicalResult checkOp(Operation *op, const KernelImages &images) {
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case<memref::AllocOp, gpu::AllocOp>(
          [](auto alloc) { return checkAllocation(alloc, alloc.getType()); })
      .Case([](memref::DeallocOp dealloc) -> LogicalResult {
        if (isa<MemRefType>(dealloc.getMemref().getType()))
          return success();
        return dealloc.emitOpError("must free a ranked memref");
      })
      .Case([&](gpu::LaunchFuncOp launch) -> LogicalResult {
        if (!isOwnLaunch(launch))
          return success();
        if (images.contains(launch.getKernelModuleName()))
          return checkIsPlainLaunch(launch);
        return launch.emitOpError("must launch a kernel of a gpu.binary; run "
                                  "gpu-module-to-binary or idx-gpu-to-sim");
      })
      .Default(success());
}

/// Makes `function` return as soon as the call has stopped: its code would go
/// on to use memory that it did not get, or extents that were found wrong.
static LogicalResult returnWhenStopped(LLVM::LLVMFuncOp function,
                                       const llvm::StringSet<> &stoppers,
                                       RuntimeCalls &runtime) {
  SmallVector<LLVM::CallOp> calls;
  function.walk([&](LLVM::CallOp call) {
    if (!call.getCallee() || stoppers.contains(*call.getCallee()))
      calls.push_back(call);
  });
  if (calls.empty())
    return success();
  for (LLVM::CallOp call : calls)
    if (call->getParentOp() != function)
      return call->getParentOp()->emitOpError(
          "must be lowered to branches before idx-host-to-llvm, as it holds "
          "code that can make the function return");

  Block *exit = &function.getBody().emplaceBlock();
  auto b = ImplicitLocOpBuilder::atBlockEnd(function.getLoc(), exit);
  SmallVector<Value, 1> results;
  for (Type type : function.getResultTypes())
    results.push_back(LLVM::ZeroOp::create(b, type));
  LLVM::ReturnOp::create(b, results);

  for (LLVM::CallOp call : llvm::reverse(calls)) {
    Block *before = call->getBlock();
    Block *after = before->splitBlock(call->getNextNode());
    b.setInsertionPointToEnd(before);
    Value hasStopped = LLVM::TruncOp::create(
        b, b.getI1Type(),
        runtime.call(b, "idxrtHasStopped", {}, b.getI32Type()));
    LLVM::CondBrOp::create(b, hasStopped, exit, after);
  }
  return success();
}

/// Upstream's address arithmetic assumes that no stride is negative.
static void allowNegativeStrides(Operation *op) {
  if (auto gep = dyn_cast<LLVM::GEPOp>(op))
    gep.setNoWrapFlags(
        LLVM::bitEnumClear(gep.getNoWrapFlags(), LLVM::GEPNoWrapFlags::nuw));
  else if (isa<LLVM::AddOp, LLVM::MulOp>(op))
    cast<LLVM::IntegerOverflowFlagsInterface>(op).setOverflowFlags(
        LLVM::IntegerOverflowFlags::none);
}

/// Any byte but 0 is true to NumPy and PyTorch, and to our kernels. LLVM leaves
/// the load of an `i1` from any but 0 and 1 undefined.
static void allowAnyTrueByte(LLVM::LoadOp load) {
  if (!load.getType().isInteger(1))
    return;
  ImplicitLocOpBuilder b(load.getLoc(), load.getContext());
  b.setInsertionPointAfter(load);
  load.getResult().setType(b.getI8Type());
  auto isTrue = LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::ne, load,
                                     LLVM::ZeroOp::create(b, load.getType()));
  load.getResult().replaceAllUsesExcept(isTrue, isTrue);
}

static LogicalResult convert(ModuleOp module, RuntimeCalls &runtime,
                             const KernelImages &images) {
  MLIRContext *context = module.getContext();
  LLVMTypeConverter converter(context);
  SymbolTableCollection symbols;
  RewritePatternSet patterns(context);
  // The C library is more accurate than LLVM's expansions. But it has no rsqrt,
  // and the others here are exact, and are instructions on vectors.
  populateMathToLibmConversionPatterns(patterns, /*benefit=*/2);
  llvm::erase_if(patterns.getNativePatterns(), [](const auto &pattern) {
    return llvm::is_contained({"math.absf", "math.floor", "math.fma",
                               "math.roundeven", "math.rsqrt", "math.sqrt"},
                              pattern->getRootKind()->getStringRef());
  });
  populateRuntimePatterns(converter, runtime, images, patterns);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  index::populateIndexToLLVMConversionPatterns(converter, patterns);
  populateComplexToLLVMConversionPatterns(converter, patterns,
                                          complex::ComplexRangeFlags::basic);
  populateFinalizeMemRefToLLVMConversionPatterns(converter, patterns);
  populateFuncToLLVMConversionPatterns(converter, patterns, &symbols);
  populateMathToLLVMConversionPatterns(converter, patterns);
  populateVectorToLLVMConversionPatterns(converter, patterns);
  ub::populateUBToLLVMConversionPatterns(converter, patterns);

  LLVMConversionTarget target(*context);
  // Ops that no pattern here knows are left for the user's own lowering.
  target.addIllegalDialect<IdxDialect, rt::RTDialect>();
  target.addDynamicallyLegalOp<gpu::LaunchFuncOp>(std::not_fn(isOwnLaunch));
  target.addLegalOp<gpu::GPUModuleOp>();
  target.markOpRecursivelyLegal<gpu::GPUModuleOp>();
  return applyPartialConversion(module, target, std::move(patterns));
}

namespace {
struct IdxHostToLLVMPass : idx::impl::IdxHostToLLVMPassBase<IdxHostToLLVMPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto binaries = getOwnKernels<gpu::BinaryOp>(module);
    KernelImages images;
    for (gpu::BinaryOp binary : binaries)
      images[binary.getNameAttr()] =
          cast<gpu::ObjectAttr>(binary.getObjects()[0]).getObject();
    auto visit = [&](Operation *op) -> WalkResult {
      if (isa<gpu::GPUModuleOp>(op))
        return WalkResult::skip();
      return checkOp(op, images);
    };
    if (module.walk<WalkOrder::PreOrder>(visit).wasInterrupted())
      return signalPassFailure();
    lowerControlFlow(module);

    auto functions = llvm::map_to_vector(
        module.getOps<FunctionOpInterface>(),
        [](FunctionOpInterface function) { return function.getName(); });
    RuntimeCalls runtime(module);
    if (failed(convert(module, runtime, images)))
      return signalPassFailure();
    for (gpu::BinaryOp binary : binaries)
      binary.erase();
    dropUnusedContainerAttr(module);

    llvm::StringSet<> stoppers{"idxrtAllocate", "idxrtAllocateOnHost",
                               "idxrtRunTasks", "idxrtShapeError",
                               "idxrtXpuDownload"};
    stoppers.insert_range(functions);
    for (auto function : module.getOps<LLVM::LLVMFuncOp>())
      if (stoppers.contains(function.getName()) &&
          failed(returnWhenStopped(function, stoppers, runtime)))
        return signalPassFailure();
    for (auto function : module.getOps<LLVM::LLVMFuncOp>()) {
      function.walk(allowNegativeStrides);
      function.walk(allowAnyTrueByte);
      if (function.getName().starts_with(kTaskPrefix))
        moveHalvesAsBits(function);
    }
  }
};
} // namespace
