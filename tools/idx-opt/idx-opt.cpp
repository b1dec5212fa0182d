//===- idx-opt.cpp - mlir-opt with the idx dialect and passes -------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Exit.h"
#include "../OutputFiles.h"
#include "Support/SourceLimits.h"
#include "Support/SourceText.h"
#include "idx/Registration.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/IR/MLIRContext.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

static int fail(Error error) {
  return idx::exitWith(std::move(error), "idx-opt");
}

static Error checkLimitsOfEachPart(const MemoryBuffer &source,
                                   const mlir::DialectRegistry &registry,
                                   StringRef splitMarker) {
  mlir::MLIRContext context(registry, mlir::MLIRContext::Threading::DISABLED);
  // The options may allow or define more dialects.
  context.allowUnregisteredDialects();
  Error errors = Error::success();
  auto check = [&](std::unique_ptr<MemoryBuffer> part, raw_ostream &) {
    errors =
        joinErrors(std::move(errors), mlir::idx::checkLimits(*part, context));
    return success();
  };
  std::ignore = mlir::splitAndProcessBuffer(
      MemoryBuffer::getMemBuffer(source, /*RequiresNullTerminator=*/false),
      check, nulls(), splitMarker);
  return errors;
}

/// Unlike upstream's driver, this takes a byte-order mark, and leaves the
/// output file as it was if a pass fails: that file may be the input.
static int optimize(StringRef input, StringRef output,
                    mlir::DialectRegistry &registry,
                    const mlir::MlirOptMainConfig &config) {
  auto file = MemoryBuffer::getFileOrSTDIN(input);
  if (!file)
    return fail(createFileError(input, file.getError()));
  auto source = mlir::idx::getParsable(**file);
  if (!source)
    return fail(source.takeError());
  if (Error error =
          checkLimitsOfEachPart(**source, registry, config.inputSplitMarker()))
    return fail(std::move(error));

  std::string result;
  raw_string_ostream pending(result);
  raw_ostream &os =
      output == "-" ? static_cast<raw_ostream &>(outs()) : pending;
  if (failed(MlirOptMain(os, std::move(*source), registry, config)))
    return EXIT_FAILURE;
  if (Error error = idx::writeAll(idx::OutputFile::holding(output, result)))
    return fail(std::move(error));
  return EXIT_SUCCESS;
}

int main(int argc, char **argv) {
  mlir::registerAllPasses();
  mlir::idx::registerPassesAndPipelines();

  mlir::DialectRegistry registry;
  mlir::registerAllDialects(registry);
  mlir::registerAllExtensions(registry);
  mlir::idx::registerPipelineDependencies(registry);
  mlir::idx::registerStandInDialects(registry);

  auto [input, output] = mlir::registerAndParseCLIOptions(
      argc, argv, "idx optimizer driver\n", registry);
  auto config = mlir::MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return mlir::asMainReturnCode(
        mlir::MlirOptMain(argc, argv, input, output, registry));
  InitLLVM initialization(argc, argv);
  return optimize(input, output, registry, config);
}
