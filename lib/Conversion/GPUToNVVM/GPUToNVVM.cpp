//===- GPUToNVVM.cpp - Kernels to the nvvm dialect ------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Common/DeviceInfo.h"
#include "Conversion/Common/Launches.h"
#include "Dialect/RT/RT.h"
#include "idx/Conversion/Passes.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ComplexToLLVM/ComplexToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::idx {
#define GEN_PASS_DEF_IDXGPUTONVVMPASS
#include "idx/Conversion/Passes.h.inc"
} // namespace mlir::idx

using namespace mlir;
using namespace mlir::idx;

//===----------------------------------------------------------------------===//
// Atomics
//===----------------------------------------------------------------------===//

static Value getElement(ImplicitLocOpBuilder &b, Value vector, int64_t lane) {
  return LLVM::ExtractElementOp::create(
      b, vector, LLVM::ConstantOp::create(b, b.getI32Type(), lane));
}

/// Emits PTX's `red` on a vector of floats. LLVM would expand an `atomicrmw` of
/// it to a compare-and-swap loop.
static void emitVectorRed(ImplicitLocOpBuilder &b, Value address, Value data) {
  auto type = cast<VectorType>(data.getType());
  Type scalarType = type.getElementType();
  bool isPacked = !scalarType.isF32();
  int64_t numWords = type.getNumElements() / (isPacked ? 2 : 1);
  if (isPacked)
    data = LLVM::BitcastOp::create(
        b, VectorType::get({numWords}, b.getI32Type()), data);

  SmallVector<Value> operands{address};
  SmallVector<std::string> names;
  std::string constraints = "l";
  for (int64_t word : llvm::seq(numWords)) {
    names.push_back("$" + std::to_string(operands.size()));
    operands.push_back(getElement(b, data, word));
    constraints += isPacked ? ",r" : ",f";
  }

  std::string text;
  llvm::raw_string_ostream os(text);
  os << "red.global.add" << (isPacked ? ".noftz" : "");
  if (numWords > 1)
    os << ".v" << numWords;
  os << '.' << scalarType << (isPacked ? "x2" : "") << " [$0], ";
  os << (numWords > 1 ? "{" + llvm::join(names, ", ") + "}" : names.front())
     << ';';
  LLVM::InlineAsmOp::create(
      b, TypeRange(), operands, text, constraints + ",~{memory}",
      /*has_side_effects=*/true, /*is_align_stack=*/false,
      LLVM::TailCallKind::None, LLVM::AsmDialectAttr(), ArrayAttr());
}

namespace {
struct AtomicAddLowering : ConvertOpToLLVMPattern<rt::AtomicAddOp> {
  AtomicAddLowering(const LLVMTypeConverter &converter,
                    const DeviceInfo &device)
      : ConvertOpToLLVMPattern(converter), device(device) {}

  LogicalResult
  matchAndRewrite(rt::AtomicAddOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Value start =
        getStridedElementPtr(rewriter, op.getLoc(), op.getBase().getType(),
                             adaptor.getBase(), adaptor.getIndex());
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    Type global =
        getPtrType(static_cast<unsigned>(NVVM::NVVMMemorySpace::Global));
    start = LLVM::AddrSpaceCastOp::create(b, global, start);

    Value data = adaptor.getValue();
    Type scalarType = getElementTypeOrSelf(data);
    auto vectorType = dyn_cast<VectorType>(data.getType());
    int32_t lanes = vectorType ? vectorType.getNumElements() : 1;
    int32_t width = std::min<int32_t>(lanes, device.getAtomicWidth(scalarType));
    for (int32_t first = 0; first < lanes; first += width) {
      Value piece = data;
      if (width > 1)
        piece = LLVM::ShuffleVectorOp::create(
            b, data, data, llvm::to_vector(llvm::seq(first, first + width)));
      else if (vectorType)
        piece = getElement(b, data, first);
      emitAdd(b,
              LLVM::GEPOp::create(b, global, scalarType, start,
                                  ArrayRef<LLVM::GEPArg>{first}),
              piece);
    }
    rewriter.eraseOp(op);
    return success();
  }

  void emitAdd(ImplicitLocOpBuilder &b, Value address, Value data) const {
    Type scalarType = getElementTypeOrSelf(data);
    if (isa<VectorType>(data.getType()) && device.hasNativeAtomics(scalarType))
      return emitVectorRed(b, address, data);
    LLVM::AtomicRMWOp::create(
        b,
        isa<FloatType>(scalarType) ? LLVM::AtomicBinOp::fadd
                                   : LLVM::AtomicBinOp::add,
        address, data, LLVM::AtomicOrdering::monotonic, /*syncscope=*/"device");
  }

  DeviceInfo device;
};
} // namespace

static LogicalResult lowerFence(rt::FenceOp op, PatternRewriter &rewriter) {
  rewriter.replaceOpWithNewOp<LLVM::FenceOp>(op, LLVM::AtomicOrdering::acq_rel,
                                             /*syncscope=*/"device");
  return success();
}

//===----------------------------------------------------------------------===//
// Early launches
//===----------------------------------------------------------------------===//

/// Uses programmatic dependent launch to hide the gaps between kernels. Each
/// waits for its predecessor before it touches memory, so no result can change.
static void startKernelsEarly(ModuleOp module) {
  OpBuilder builder(module.getContext());
  for (auto kernels : getOwnKernels<gpu::GPUModuleOp>(module)) {
    for (auto function : kernels.getOps<gpu::GPUFuncOp>()) {
      builder.setInsertionPointToStart(&function.front());
      NVVM::GriddepcontrolOp::create(builder, function.getLoc(),
                                     NVVM::GridDepActionKind::wait);
    }
  }
  SymbolTableCollection symbols;
  module.walk([&](gpu::LaunchFuncOp launch) {
    if (isOwnLaunch(launch) && symbols.lookupNearestSymbolFrom<gpu::GPUFuncOp>(
                                   launch, launch.getKernel()))
      launch->setAttr(rt::kStartsEarlyAttrName, builder.getUnitAttr());
  });
}

//===----------------------------------------------------------------------===//
// The pass
//===----------------------------------------------------------------------===//

/// A kernel that was planned for another chip may ask for more resident blocks
/// than a multiprocessor of this one holds.
static void limitResidentBlocks(gpu::GPUFuncOp kernel,
                                const DeviceInfo &device) {
  StringRef name = NVVM::NVVMDialect::getMinctasmAttrName();
  auto wanted = kernel->getAttrOfType<IntegerAttr>(name);
  std::optional<ArrayRef<int32_t>> threads = kernel.getKnownBlockSize();
  if (!wanted || !threads)
    return;
  int64_t most = device.getResidentBlocks(threads->front());
  kernel->setAttr(name, IntegerAttr::get(wanted.getType(),
                                         std::min(wanted.getInt(), most)));
}

static LogicalResult convertKernels(gpu::GPUModuleOp module,
                                    const DeviceInfo &device) {
  for (auto kernel : module.getOps<gpu::GPUFuncOp>())
    limitResidentBlocks(kernel, device);

  MLIRContext *context = module.getContext();
  LLVMTypeConverter converter(context);
  configureGpuToNVVMTypeConverter(converter);

  RewritePatternSet patterns(context);
  populateGpuToNVVMConversionPatterns(converter, patterns);
  // The rest of these call libdevice, which is linked only where the
  // environment names a Toolkit.
  llvm::erase_if(patterns.getNativePatterns(), [](const auto &pattern) {
    return pattern->getRootKind()->getDialectNamespace() !=
           gpu::GPUDialect::getDialectNamespace();
  });
  patterns.add<AtomicAddLowering>(converter, device);
  patterns.add(lowerFence);
  populateSCFToControlFlowConversionPatterns(patterns);
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  populateComplexToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  populateFinalizeMemRefToLLVMConversionPatterns(converter, patterns);
  populateMathToLLVMConversionPatterns(converter, patterns);
  populateVectorToLLVMConversionPatterns(converter, patterns);
  ub::populateUBToLLVMConversionPatterns(converter, patterns);

  LLVMConversionTarget target(*context);
  configureGpuToNVVMConversionLegality(target);
  target
      .addLegalOp<LLVM::CopySignOp, LLVM::FAbsOp, LLVM::FCeilOp, LLVM::FFloorOp,
                  LLVM::RoundEvenOp, LLVM::RoundOp, LLVM::SqrtOp>();
  if (failed(applyFullConversion(module, target, std::move(patterns))))
    return failure();

  // Barriers, fences and the ends of kernels order all else.
  module.walk([](LLVM::AtomicRMWOp atomic) {
    atomic.setOrdering(LLVM::AtomicOrdering::monotonic);
    atomic.setSyncscope("device");
  });

  // Upstream defines dynamic shared memory as an empty array of the module,
  // which takes a byte of static memory. PTX wants it declared `.extern`.
  for (auto global : module.getOps<LLVM::GlobalOp>())
    if (global.getName().starts_with("__dynamic_shmem_"))
      global.setLinkage(LLVM::Linkage::External);

  module.setTargetsAttr(ArrayAttr::get(
      context,
      NVVM::NVVMTargetAttr::get(context, /*optLevel=*/3, "nvptx64-nvidia-cuda",
                                device.getChipName(),
                                "+ptx" + std::to_string(device.ptxVersion))));
  return success();
}

namespace {
struct IdxGPUToNVVMPass : idx::impl::IdxGPUToNVVMPassBase<IdxGPUToNVVMPass> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<DeviceInfo> device =
        DeviceInfo::get(chip.getValue(), getOperation().getLoc());
    if (failed(device))
      return signalPassFailure();
    if (device->startsKernelsEarly())
      startKernelsEarly(getOperation());
    for (auto module : getOwnKernels<gpu::GPUModuleOp>(getOperation()))
      if (failed(convertKernels(module, *device)))
        return signalPassFailure();
  }
};
} // namespace
