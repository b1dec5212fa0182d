//===- ir-fuzzer.cpp - Fuzzes parsers, verifiers and lowerings ------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Whatever verifies must survive being stored, and lower or be diagnosed.
//
//===----------------------------------------------------------------------===//

#include "Fuzzer.h"
#include "Support/SourceLimits.h"
#include "Support/SourceText.h"
#include "idx-c/Program.h"
#include "idx/Registration.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Support/DebugStringHelper.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;

static constexpr StringLiteral kPipelines[] = {
    "canonicalize,idx-lower-to-cpu",
    "canonicalize,idx-lower-to-gpu",
    "convert-tensor-to-idx,convert-idx-to-linalg",
    "idx-lower-to-gpu",
    "idx-lower-to-gpu{index-bits=64 scatter-strategy=staged}",
    "idx-lower-to-xpu{arch=kl2}"};

/// Each with its options. These go all the way to machine code.
static constexpr std::pair<const char *, const char *> kTargets[] = {
    {"cpu", ""}, {"cuda", "chip=sm_90"}, {"cuda-sim", ""}, {"xpu-sim", ""}};

static const DialectRegistry &getRegistry() {
  static const DialectRegistry registry = [] {
    registerCanonicalizerPass();
    idx::registerPassesAndPipelines();
    DialectRegistry dependencies;
    idx::registerPipelineDependencies(dependencies);
    idx::registerStandInDialects(dependencies);
    return dependencies;
  }();
  return registry;
}

static void checkRoundTrips(ModuleOp module) {
  std::string text = debugString(module), bytecode;
  llvm::raw_string_ostream os(bytecode);
  require(succeeded(writeBytecodeToFile(module, os)), "bytecode is written");
  for (const std::string &stored : {text, bytecode}) {
    auto again = parseSourceString<ModuleOp>(stored, module.getContext());
    require(again && debugString(*again) == text,
            "what is stored reads back the same");
  }
}

static void checkPipeline(ModuleOp module, StringRef pipeline,
                          const std::string &errors) {
  PassManager pm(module.getContext());
  require(succeeded(parsePassPipeline(pipeline, pm)), "the pipeline exists");
  // Otherwise invalid IR from a pass would count as a diagnosed input.
  pm.enableVerifier(false);
  if (failed(pm.run(module))) {
    require(!errors.empty(), pipeline + " says why it fails");
    return;
  }
  bool isValid = succeeded(verify(module));
  require(isValid, pipeline + " leaves valid IR: " + errors);
}

static void checkCompilation(StringRef text, const char *target,
                             const char *options) {
  IdxProgram program = nullptr;
  IdxStatus status = idxProgramCompile(text.data(), text.size(), nullptr,
                                       target, options, &program);
  idxProgramDestroy(program);
  require(status == IdxStatusOk ||
              (status == IdxStatusCompileError &&
               StringRef(idxGetLastError()).contains("error: ")),
          Twine(target) + " says why it fails: " + idxGetLastError());
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  // The parser needs a zero at the end.
  std::string source(reinterpret_cast<const char *>(data), size);
  auto text = llvm::expectedToOptional(idx::getParsable({source, ""}));
  // Upstream's parser of this op takes memory for each element of its type.
  if (!text || isBytecode(**text) ||
      StringRef(source).contains("tensor.from_elements"))
    return -1;

  MLIRContext context(getRegistry(), MLIRContext::Threading::DISABLED);
  if (llvm::errorToBool(idx::checkLimits(**text, context)))
    return -1;
  std::string errors;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
      errors += diagnostic.str() + '\n';
  });
  auto module = parseSourceString<ModuleOp>((*text)->getBuffer(), &context);
  if (!module) {
    require(!errors.empty(), "the parser says why it fails");
    return 0;
  }
  checkRoundTrips(*module);

  // One way for each input is enough, and lets many more be tried.
  size_t way =
      llvm::xxh3_64bits(source) % (std::size(kPipelines) + std::size(kTargets));
  if (way < std::size(kTargets))
    checkCompilation(source, kTargets[way].first, kTargets[way].second);
  else
    checkPipeline(*module, kPipelines[way - std::size(kTargets)], errors);
  return 0;
}
