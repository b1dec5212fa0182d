//===- idx-run.cpp - Compiles and runs a function -------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Exit.h"
#include "../OutputFiles.h"
#include "Inputs.h"
#include "Npy.h"
#include "Runner.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/InitLLVM.h"

#include <cmath>

using namespace idxrun;
using namespace llvm;

namespace {
/// LLVM's own parser takes an empty value for 0, and one that overflows for an
/// infinity.
struct ToleranceParser : cl::parser<double> {
  using parser::parser;

  bool parse(cl::Option &option, StringRef, StringRef text, double &value) {
    value = parseReal(text, APFloat::IEEEdouble()).value_or(-1);
    if (std::isfinite(value) && value >= 0)
      return false;
    return option.error("must be a finite number of at least 0, but is '" +
                        text + "'");
  }
};
} // namespace

static cl::OptionCategory category("idx-run options");

static cl::opt<std::string> path(cl::Positional, cl::Required,
                                 cl::desc("<file.mlir>"), cl::cat(category));
static cl::opt<std::string>
    target("target", cl::init("cpu"),
           cl::desc("cpu, cuda, cuda-sim, reference, xpu or xpu-sim"),
           cl::cat(category));
static cl::opt<std::string>
    functionName("function",
                 cl::desc("The function to run (default: the only one, or "
                          "main)"),
                 cl::cat(category));
static cl::opt<std::string> options(
    "options",
    cl::desc("Options of the target's pipeline, such as \"print-plan\""),
    cl::cat(category));
static cl::list<std::string>
    inputs("input",
           cl::desc("The next argument: FILE.npy, a number, random or "
                    "random:2x3 (default: random)"),
           cl::cat(category));
static cl::list<std::string>
    outputs("output",
            cl::desc("The .npy file for the next output: the results, then the "
                     "memref arguments that are written"),
            cl::cat(category));
static cl::opt<unsigned>
    dynamicExtent("dynamic-extent", cl::init(16),
                  cl::desc("What a random input has for a dynamic extent"),
                  cl::cat(category));
static cl::opt<uint64_t> seed("seed", cl::desc("The seed of random inputs"),
                              cl::cat(category));
static cl::opt<bool>
    compareWithCpu("compare",
                   cl::desc("Compare the outputs with the reference's"),
                   cl::cat(category));
static cl::opt<double, false, ToleranceParser>
    tolerance("tolerance", cl::init(-1),
              cl::desc("The error that --compare allows in floats, relative to "
                       "the largest one (default: a few roundings)"),
              cl::cat(category));
static cl::opt<bool> timeCall("time", cl::desc("Time the call"),
                              cl::cat(category));
static cl::opt<bool> printPTX("print-ptx",
                              cl::desc("Print the kernels' PTX and stop"),
                              cl::cat(category));

/// Text gives way to an output that goes to the standard output.
static raw_ostream &report() {
  return any_of(outputs, idx::isStandardOutput) ? errs() : outs();
}

static void printOutput(size_t position, const HostArray &array) {
  constexpr size_t kMostShown = 8;
  report() << "output #" << position << ": " << array.formatType() << " = [";
  interleaveComma(
      seq(std::min(array.getNumScalars(), kMostShown)), report(),
      [&](size_t scalar) { report() << array.formatScalar(scalar); });
  report() << (array.getNumScalars() > kMostShown ? ", ...]\n" : "]\n");
}

static Error compareOutputs(MemoryBufferRef source,
                            ArrayRef<HostArray> arguments,
                            ArrayRef<HostArray> actual) {
  Expected<Runner> reference =
      Runner::compile(source, "reference", "", functionName);
  if (!reference)
    return reference.takeError();
  Expected<std::vector<HostArray>> expected = reference->run(arguments);
  if (!expected)
    return expected.takeError();
  for (auto [position, found, wanted] : enumerate(actual, *expected))
    if (Error error = compare(found, wanted, tolerance))
      return createStringError(
          formatv("output #{0} differs from the reference's: {1}", position,
                  toString(std::move(error))));
  report() << target << " matches reference\n";
  return Error::success();
}

static Error saveOutputs(ArrayRef<HostArray> results) {
  std::vector<idx::OutputFile> files;
  for (auto [output, result] : zip(outputs, results)) {
    if (idx::isSameFile(output, path))
      return createStringError("the output '" + output +
                               "' must not replace the source");
    files.push_back(
        {output, [array = &result](raw_ostream &os) { writeNpy(os, *array); }});
  }
  return idx::writeAll(files);
}

static Error run() {
  auto file = MemoryBuffer::getFileOrSTDIN(path);
  if (!file)
    return createFileError(path, file.getError());
  if (functionName.getNumOccurrences() != 0 && functionName.empty())
    return createStringError("--function must name a function, but is empty");
  if (printPTX && target != "cuda")
    return createStringError("--print-ptx needs --target=cuda");
  Expected<Runner> runner =
      Runner::compile(**file, target, options, functionName);
  if (!runner)
    return runner.takeError();
  errs() << idxProgramGetDiagnostics(runner->getProgram());
  if (printPTX) {
    const char *ptx = idxProgramGetPTX(runner->getProgram());
    if (!ptx)
      return createStringError("%s", idxGetLastError());
    if (*ptx == '\0')
      return createStringError("there is no PTX: the program has no kernels, "
                               "or its format is not isa");
    outs() << ptx;
    return Error::success();
  }
  if (outputs.size() > runner->getNumOutputs())
    return createStringError(formatv(
        "the function has {0} outputs, but there are {1} files for them",
        runner->getNumOutputs(), outputs.size()));

  std::vector<HostArray> arguments, results;
  if (Error error =
          makeInputs(runner->getFunction(), {inputs, dynamicExtent, seed})
              .moveInto(arguments))
    return error;
  if (Error error = runner->run(arguments).moveInto(results))
    return error;
  for (auto [position, result] : enumerate(results))
    printOutput(position, result);

  if (compareWithCpu)
    if (Error error = compareOutputs(**file, arguments, results))
      return error;
  if (timeCall) {
    Expected<double> microseconds = runner->time();
    if (!microseconds)
      return microseconds.takeError();
    if (size_t scratch = runner->getScratchSize())
      report() << "scratch: " << scratch << " bytes\n";
    report() << formatv("time: {0:f1} us a call\n", *microseconds);
  }
  return saveOutputs(results);
}

int main(int argc, char **argv) {
  InitLLVM initialization(argc, argv);
  cl::HideUnrelatedOptions(category);
  cl::ParseCommandLineOptions(argc, argv,
                              "Compiles and runs a function of idx ops\n");
  return idx::exitWith(run(), "idx-run");
}
