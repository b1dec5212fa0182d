//===- Compiler.cpp - From source text to machine code --------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Compiler/Compiler.h"

#include "Compiler/AheadOfTime.h"
#include "Compiler/LargeConstants.h"
#include "Conversion/GPUToNVVM/Chips.h"
#include "Runtime/Xpu/XpuDevice.h"
#include "Support/SourceLimits.h"
#include "Support/SourceText.h"
#include "idx/Pipelines.h"
#include "idx/Registration.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/DebugStringHelper.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace mlir::idx;
using idxrt::Error;
using idxrt::Target;

static Error parseOptions(const Source &source, detail::PassOptions &options) {
  std::string message;
  llvm::raw_string_ostream os(message);
  if (succeeded(options.parseFromString(StringRef(source.options).trim(), os)))
    return {};
  StringRef cause = StringRef(message).trim();
  cause.consume_front("<Pass-Options-Parser>: ");
  return {IdxStatusInvalidArgument,
          ("the options '" + source.options +
           "' are not valid for the target '" + getName(source.target) + "'" +
           (cause.empty() ? "" : ": ") + cause)
              .str()};
}

static Error chooseChip(Source &source) {
  NVVMPipelineOptions options;
  if (Error error = parseOptions(source, options))
    return error;
  if (options.chip.hasValue())
    return {};

  int number = 0;
  if (Error error = idxrt::getCurrentCudaChip(number))
    return error;
  // A device also runs the PTX of earlier chips.
  for (Chip chip : llvm::reverse(getChips())) {
    if (chip.number <= number) {
      source.options = "chip=" + chip.getName() + " " + source.options;
      return {};
    }
  }
  return {IdxStatusUnavailable,
          "the target 'cuda' needs sm_75 or later, but the device is sm_" +
              std::to_string(number)};
}

static Error chooseArch(Source &source) {
  XPUPipelineOptions options;
  if (Error error = parseOptions(source, options))
    return error;
  if (options.arch.hasValue())
    return {};

  std::unique_ptr<idxrt::Device> device;
  if (Error error = createDevice(source.target, /*ordinal=*/0, device))
    return error;
  auto arch = static_cast<idxrt::xpu::XpuDevice &>(*device).getArch();
  source.options =
      (Twine("arch=") + getName(arch) + " " + source.options).str();
  return {};
}

Error idx::chooseHardware(Source &source) {
  if (isXpu(source.target))
    return chooseArch(source);
  return source.target == Target::Cuda ? chooseChip(source) : Error();
}

/// Adds the passes of the target; on "cuda", those up to the `gpu.binary`.
static Error buildPipeline(const Source &source, PassManager &pm) {
  pm.addPass(createSymbolDCEPass());
  switch (source.target) {
  case Target::Cpu: {
    CPUPipelineOptions options;
    Error error = parseOptions(source, options);
    buildLowerToCPUPipeline(pm, options);
    return error;
  }
  case Target::CudaSim: {
    GPUPipelineOptions options;
    Error error = parseOptions(source, options);
    buildLowerToSimPipeline(pm, options);
    return error;
  }
  case Target::Cuda: {
    NVVMPipelineOptions options;
    Error error = parseOptions(source, options);
    if (options.format == KernelFormat::NVVM)
      return {IdxStatusInvalidArgument,
              "format must be isa or bin for a program to run, but is nvvm"};
    buildLowerToNVVMPipeline(pm, options);
    return error;
  }
  case Target::Xpu:
  case Target::XpuSim: {
    XPUPipelineOptions options;
    Error error = parseOptions(source, options);
    buildLowerToXPUPipeline(pm, options);
    return error;
  }
  }
  llvm_unreachable("unknown target");
}

/// Tells bufferization which tensor arguments may have any strides.
static void setLayouts(func::FuncOp function, ArrayRef<unsigned> strided) {
  StringRef name = bufferization::BufferizationDialect::kBufferLayoutAttrName;
  for (auto [position, type] : llvm::enumerate(function.getArgumentTypes())) {
    if (!llvm::is_contained(strided, position)) {
      function.removeArgAttr(position, name);
      continue;
    }
    SmallVector<int64_t> strides(cast<ShapedType>(type).getRank(),
                                 ShapedType::kDynamic);
    function.setArgAttr(position, name,
                        StridedLayoutAttr::get(function.getContext(),
                                               ShapedType::kDynamic, strides));
  }
}

static LogicalResult collectSignatures(ModuleOp module,
                                       const Specialization *specialization,
                                       std::vector<Signature> &signatures) {
  for (auto function : module.getOps<func::FuncOp>()) {
    if (specialization && function.getName() != specialization->function)
      function.setPrivate();
    if (!function.isPublic())
      continue;
    FailureOr<Signature> signature = Signature::get(function);
    if (failed(signature))
      return failure();
    signatures.push_back(*signature);
    setLayouts(function, specialization ? specialization->stridedArguments
                                        : ArrayRef<unsigned>());
  }
  if (signatures.empty())
    return emitError(module.getLoc(), "the module has no public 'func.func'");
  return success();
}

static std::string getPTX(ModuleOp module) {
  std::string ptx;
  for (auto binary : module.getOps<gpu::BinaryOp>())
    for (auto object : binary.getObjects().getAsRange<gpu::ObjectAttr>())
      if (object.getFormat() == gpu::CompilationTarget::Assembly)
        ptx += object.getObject().getValue().rtrim('\0');
  return ptx;
}

/// The pipelines leave the ops that they do not know.
static LogicalResult checkIsLowered(ModuleOp module, Target target) {
  Operation *left = nullptr;
  module.getBody()->walk([&](Operation *op) {
    if (isa_and_present<LLVM::LLVMDialect>(op->getDialect()))
      return WalkResult::advance();
    left = op;
    // Such a cast only leads to the op that is to blame.
    return isa<UnrealizedConversionCastOp>(op) ? WalkResult::advance()
                                               : WalkResult::interrupt();
  });
  if (!left)
    return success();
  return left->emitOpError("has no lowering for the target '")
         << getName(target) << "'";
}

static LogicalResult lower(ModuleOp module, PassManager &pm,
                           const Source &source, Compilation &result) {
  if (failed(pm.run(module)))
    return failure();
  if (source.target == Target::Cuda) {
    result.ptx = getPTX(module);
    pm.clear();
    buildLowerHostPipeline(pm);
    if (failed(pm.run(module)))
      return failure();
  }
  if (failed(checkIsLowered(module, source.target)) ||
      failed(prepareConstants(module)))
    return failure();
  auto code = source.prefix.empty()
                  ? MachineCode::emit(module, source.target, result.signatures)
                  : emitAheadOfTime(module, source, result.signatures);
  if (llvm::Error error = std::move(code).moveInto(result.code))
    return emitError(module.getLoc(), toString(std::move(error)));
  return success();
}

namespace {
class StagePrinter final : public PassInstrumentation {
public:
  explicit StagePrinter(StageVisitor visit) : visit(visit) {}

  void runBeforePass(Pass *, Operation *) override { ++depth; }

  void runAfterPass(Pass *pass, Operation *op) override {
    // A pass that is run by another is part of that one's stage.
    if (--depth != 0 || pass->getArgument().empty())
      return;
    std::string text = debugString(*op);
    if (text != previous)
      visit(pass->getArgument(), text);
    previous = std::move(text);
  }

private:
  StageVisitor visit;
  std::string previous;
  unsigned depth = 0;
};
} // namespace

static Error runCompiler(const Source &source,
                         const Specialization *specialization,
                         StageVisitor visit, Compilation &result) {
  auto text = getParsable({source.text, source.name});
  if (!text)
    return {IdxStatusCompileError, toString(text.takeError())};
  DialectRegistry registry;
  registerPipelineDependencies(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  PassManager pm(&context);
  if (Error error = buildPipeline(source, pm))
    return error;
  if (visit)
    pm.addInstrumentation(std::make_unique<StagePrinter>(visit));

  if (llvm::Error error = checkLimits(**text, context))
    return {IdxStatusCompileError, toString(std::move(error))};
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBufferCopy((*text)->getBuffer(), source.name),
      SMLoc());
  llvm::raw_string_ostream diagnostics(result.diagnostics);
  SourceMgrDiagnosticHandler handler(sources, &context, diagnostics);

  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, &context);
  if (module &&
      succeeded(
          collectSignatures(*module, specialization, result.signatures)) &&
      succeeded(lower(*module, pm, source, result)))
    return {};
  return {IdxStatusCompileError, StringRef(result.diagnostics).rtrim().str()};
}

Error idx::compile(const Source &source, const Specialization *specialization,
                   Compilation &result) {
  return runCompiler(source, specialization, nullptr, result);
}

Error idx::visitStages(const Source &source, StageVisitor visit) {
  Compilation unused;
  return runCompiler(source, nullptr, visit, unused);
}
