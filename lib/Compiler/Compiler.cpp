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
#include "Compiler/Options.h"
#include "Pipelines/KernelPipeline.h"
#include "Support/SourceLimits.h"
#include "Support/SourceText.h"
#include "idx/Pipelines.h"
#include "idx/Registration.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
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

/// Adds the passes of the target; on "cuda", those that make its kernels.
/// `printsPlans` gets whether the options ask for the plans, which are made
/// either way.
static Error buildPipeline(const Source &source, PassManager &pm,
                           bool &printsPlans) {
  pm.addPass(createSymbolDCEPass());
  switch (source.target) {
  case Target::Cpu: {
    CPUOptions options;
    Error error = parseOptions(source, options);
    buildLowerToCPUPipeline(pm, options);
    return error;
  }
  case Target::Reference: {
    CPUPipelineOptions options;
    Error error = parseOptions(source, options);
    buildLowerToReferencePipeline(pm, options);
    return error;
  }
  case Target::CudaSim: {
    GPUPipelineOptions options;
    Error error = parseOptions(source, options);
    printsPlans = options.printPlan;
    options.printPlan = true;
    buildLowerToSimPipeline(pm, options);
    return error;
  }
  case Target::Cuda: {
    NVVMPipelineOptions options;
    Error error = parseOptions(source, options);
    if (options.format == KernelFormat::NVVM)
      return {IdxStatusInvalidArgument,
              "format must be isa or bin for a program to run, but is nvvm"};
    printsPlans = options.printPlan;
    options.printPlan = true;
    buildRawKernelsPipeline(pm, options);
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

/// Compiles the kernels of `module`, or takes them out to be compiled later.
static LogicalResult lowerKernels(ModuleOp module, PassManager &pm,
                                  const Source &source, Compilation &result) {
  NVVMPipelineOptions options;
  if (Error error = parseOptions(source, options))
    return emitError(module.getLoc(), error.message);
  pm.clear();
  buildCleanupPipeline(pm);
  if (source.part == Source::Part::AllButKernels &&
      canDeferKernels(module, options)) {
    result.kernels = deferKernels(module, options);
    return pm.run(module);
  }
  buildKernelPipeline(pm, options);
  if (failed(pm.run(module)))
    return failure();
  result.ptx = getPTX(module);
  return success();
}

static LogicalResult lower(ModuleOp module, PassManager &pm,
                           const Source &source, Compilation &result) {
  if (failed(pm.run(module)))
    return failure();
  if (source.target == Target::Cuda) {
    if (failed(lowerKernels(module, pm, source, result)))
      return failure();
    pm.clear();
    buildLowerHostPipeline(pm);
    if (failed(pm.run(module)))
      return failure();
  }
  if (failed(checkIsLowered(module, source.target)) ||
      failed(prepareConstants(module)))
    return failure();
  auto code = source.prefix.empty()
                  ? MachineCode::emit(module, source, result.signatures)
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

namespace {
/// A context whose diagnostics and plans go into a `Compilation`.
class Session {
public:
  Session(StringRef text, StringRef name, Compilation &result)
      : context(getRegistry(), MLIRContext::Threading::DISABLED),
        diagnostics(result.diagnostics),
        printer(sources, &context, diagnostics),
        planCollector(&context, [this, &result](Diagnostic &diagnostic) {
          return collectPlan(diagnostic, result.plans);
        }) {
    context.printOpOnDiagnostic(false);
    sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(text, name),
                               SMLoc());
  }

  OwningOpRef<ModuleOp> parse() {
    return parseSourceFile<ModuleOp>(sources, &context);
  }

  Error getFailure() {
    return {IdxStatusCompileError, StringRef(diagnostics.str()).rtrim().str()};
  }

  MLIRContext context;
  bool printsPlans = false;

private:
  static DialectRegistry getRegistry() {
    DialectRegistry registry;
    registerPipelineDependencies(registry);
    registerStandInDialects(registry);
    return registry;
  }

  /// Fails if `diagnostic` is also to be printed. Every remark is a plan.
  LogicalResult collectPlan(Diagnostic &diagnostic, std::string &plans) const {
    if (diagnostic.getSeverity() != DiagnosticSeverity::Remark)
      return failure();
    llvm::raw_string_ostream os(plans);
    if (auto at = diagnostic.getLocation()->findInstanceOf<FileLineColLoc>())
      os << at.getFilename().getValue() << ':' << at.getLine() << ':'
         << at.getColumn() << ": ";
    os << diagnostic << '\n';
    return failure(printsPlans);
  }

  llvm::SourceMgr sources;
  llvm::raw_string_ostream diagnostics;
  SourceMgrDiagnosticHandler printer;
  ScopedDiagnosticHandler planCollector;
};
} // namespace

static Error compileKernel(const Source &source, Compilation &result) {
  Session session(source.text, source.name, result);
  PassManager pm(&session.context);
  OwningOpRef<ModuleOp> module = session.parse();
  if (module && succeeded(lowerKernels(*module, pm, source, result)))
    return {};
  return session.getFailure();
}

static Error compileProgram(const Source &source,
                            const Specialization *specialization,
                            StageVisitor visit, Compilation &result) {
  auto text = getParsable({source.text, source.name});
  if (!text)
    return {IdxStatusCompileError, toString(text.takeError())};
  Session session((*text)->getBuffer(), source.name, result);
  PassManager pm(&session.context);
  if (Error error = buildPipeline(source, pm, session.printsPlans))
    return error;
  if (visit)
    pm.addInstrumentation(std::make_unique<StagePrinter>(visit));
  if (llvm::Error error = checkLimits(**text, session.context))
    return {IdxStatusCompileError, toString(std::move(error))};

  OwningOpRef<ModuleOp> module = session.parse();
  if (module &&
      succeeded(
          collectSignatures(*module, specialization, result.signatures)) &&
      succeeded(lower(*module, pm, source, result)))
    return {};
  return session.getFailure();
}

Error idx::compile(const Source &source, const Specialization *specialization,
                   Compilation &result) {
  if (source.part == Source::Part::Kernel)
    return compileKernel(source, result);
  return compileProgram(source, specialization, nullptr, result);
}

Error idx::visitStages(Source source, StageVisitor visit) {
  source.part = Source::Part::Everything;
  Compilation unused;
  return compileProgram(source, nullptr, visit, unused);
}
