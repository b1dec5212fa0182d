//===- Program.cpp - C API to compile and call idx programs ---------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "idx-c/Program.h"

#include "Arguments.h"
#include "Compiler.h"
#include "Runtime/Context.h"
#include "llvm/ADT/StringExtras.h"

#include <map>
#include <mutex>

using namespace mlir;
using namespace mlir::idx;
using namespace idxrt;

struct IdxOpaqueFunction {
  IdxOpaqueProgram *program;
  const Signature *signature;
};

struct IdxOpaqueProgram {
  /// Gets the code for `wanted`. Tensors are compiled as dense, which gives the
  /// best kernels; other strides get code of their own when they first appear.
  Error getEntry(const Specialization &wanted, Executable::Entry &entry) {
    if (wanted.stridedArguments.empty()) {
      entry = dense.executable->getEntry(wanted.function);
      return {};
    }
    std::scoped_lock lock(mutex);
    std::unique_ptr<Executable> &executable = specializations[wanted];
    if (!executable) {
      Compilation compilation;
      if (Error error = compile(source, &wanted, compilation))
        return error;
      executable = std::move(compilation.executable);
    }
    entry = executable->getEntry(wanted.function);
    return {};
  }

  Source source;
  Compilation dense;
  std::vector<IdxOpaqueFunction> functions;
  std::mutex mutex;
  std::map<Specialization, std::unique_ptr<Executable>> specializations;
};

//===----------------------------------------------------------------------===//
// Programs
//===----------------------------------------------------------------------===//

IdxStatus idxProgramCompile(const char *source, size_t size, const char *name,
                            const char *target, const char *options,
                            IdxProgram *program) {
  if (!program)
    return publishNull("program");
  *program = nullptr;
  if (!source || !target)
    return publishNull(source ? "target" : "source");

  auto result = std::make_unique<IdxOpaqueProgram>();
  result->source = {std::string(source, size), name ? name : "<source>",
                    Target::Cpu, options ? options : ""};
  if (Error error = parseTarget(target, result->source.target))
    return publish(error);
  if (Error error = chooseHardware(result->source))
    return publish(error);
  if (Error error = compile(result->source, nullptr, result->dense))
    return publish(error);
  for (const Signature &signature : result->dense.signatures)
    result->functions.push_back({result.get(), &signature});
  *program = result.release();
  return IdxStatusOk;
}

void idxProgramDestroy(IdxProgram program) { delete program; }

const char *idxProgramGetDiagnostics(IdxProgram program) {
  return program ? program->dense.diagnostics.c_str() : "";
}

const char *idxProgramGetPTX(IdxProgram program) {
  return program ? program->dense.ptx.c_str() : "";
}

size_t idxProgramGetNumFunctions(IdxProgram program) {
  return program ? program->functions.size() : 0;
}

IdxFunction idxProgramGetFunction(IdxProgram program, size_t position) {
  if (position >= idxProgramGetNumFunctions(program))
    return nullptr;
  return &program->functions[position];
}

IdxStatus idxProgramLookupFunction(IdxProgram program, const char *name,
                                   IdxFunction *function) {
  if (!program || !function)
    return publishNull(program ? "function" : "program");
  std::string wanted = name ? name : "main";
  SmallVector<StringRef> names;
  for (IdxOpaqueFunction &candidate : program->functions) {
    names.push_back(candidate.signature->name);
    if (names.back() == wanted || (!name && program->functions.size() == 1)) {
      *function = &candidate;
      return IdxStatusOk;
    }
  }
  *function = nullptr;
  return publish({IdxStatusInvalidArgument,
                  "there is no public function '" + wanted +
                      "'; the program has: " + llvm::join(names, ", ")});
}

//===----------------------------------------------------------------------===//
// Functions
//===----------------------------------------------------------------------===//

const char *idxFunctionGetName(IdxFunction function) {
  return function ? function->signature->name.c_str() : "";
}

size_t idxFunctionGetNumArguments(IdxFunction function) {
  return function ? function->signature->parameters.size() : 0;
}

size_t idxFunctionGetNumResults(IdxFunction function) {
  return function ? function->signature->results.size() : 0;
}

const IdxValueType *idxFunctionGetArgumentType(IdxFunction function,
                                               size_t position) {
  if (position >= idxFunctionGetNumArguments(function))
    return nullptr;
  return &function->signature->parameters[position].type;
}

const IdxValueType *idxFunctionGetResultType(IdxFunction function,
                                             size_t position) {
  if (position >= idxFunctionGetNumResults(function))
    return nullptr;
  return &function->signature->results[position];
}

const IdxIndexUse *idxFunctionGetIndexUse(IdxFunction function,
                                          size_t position) {
  if (position >= idxFunctionGetNumArguments(function))
    return nullptr;
  const std::optional<IdxIndexUse> &use =
      function->signature->parameters[position].indexUse;
  return use ? &*use : nullptr;
}

namespace {
struct Invocation {
  static void run(void *userData) {
    auto &self = *static_cast<Invocation *>(userData);
    self.entry(self.arguments.data(), self.results.data());
  }

  Executable::Entry entry = nullptr;
  SmallVector<int64_t, 64> arguments;
  SmallVector<int64_t, 32> results;
};
} // namespace

/// Checks the arguments, and readies `invocation` for them.
static Error prepare(IdxOpaqueFunction &function, Context &context,
                     ArrayRef<IdxBuffer> arguments, Invocation &invocation) {
  const Signature &signature = *function.signature;
  Target target = function.program->source.target;
  if (context.getTarget() != target)
    return {IdxStatusInvalidArgument,
            "'" + signature.name + "' was compiled for the target '" +
                getName(target) + "', but the context is for '" +
                getName(context.getTarget()) + "'"};
  if (Error error = checkArguments(signature, arguments))
    return error;

  Specialization specialization{signature.name, {}};
  for (auto [position, parameter] : llvm::enumerate(signature.parameters)) {
    appendWords(parameter, arguments[position], invocation.arguments);
    if (parameter.type.kind == IdxValueTensor && !isDense(arguments[position]))
      specialization.stridedArguments.push_back(position);
  }
  for (const IdxValueType &type : signature.results)
    invocation.results.append(getNumWords(type), 0);
  return function.program->getEntry(specialization, invocation.entry);
}

static Error call(IdxOpaqueFunction &function, Context &context,
                  ArrayRef<IdxBuffer> arguments,
                  MutableArrayRef<IdxBuffer> results) {
  const Signature &signature = *function.signature;
  if (results.size() != signature.results.size())
    return {IdxStatusInvalidArgument,
            "'" + signature.name + "' has " +
                std::to_string(signature.results.size()) +
                " results, but there is room for " +
                std::to_string(results.size())};
  Invocation invocation;
  if (Error error = prepare(function, context, arguments, invocation))
    return error;
  if (Error error = context.run(Invocation::run, &invocation))
    return error;

  const int64_t *words = invocation.results.data();
  for (auto [result, type] : llvm::zip_equal(results, signature.results)) {
    result = readResult(type, words);
    if (!context.owns(result.allocation))
      result.allocation = nullptr;
    words += getNumWords(type);
  }
  return {};
}

IdxStatus idxFunctionCall(IdxFunction function, IdxContext context,
                          const IdxBuffer *arguments, size_t numArguments,
                          IdxBuffer *results, size_t numResults) {
  if (!function || !context)
    return publishNull(function ? "context" : "function");
  if (!arguments && numArguments != 0)
    return publishNull("arguments");
  if (!results && numResults != 0)
    return publishNull("results");
  return publish(call(*function, *unwrap(context), {arguments, numArguments},
                      {results, numResults}));
}

IdxStatus idxFunctionGetScratchSize(IdxFunction function, IdxContext context,
                                    const IdxBuffer *arguments,
                                    size_t numArguments, size_t *size) {
  if (!function || !context)
    return publishNull(function ? "context" : "function");
  if (!size || (!arguments && numArguments != 0))
    return publishNull(size ? "arguments" : "size");
  // On these, the scratch depends on what the arrays hold.
  Target target = function->program->source.target;
  if (target == Target::Cpu || isXpu(target))
    return publish({IdxStatusInvalidArgument,
                    "the scratch size cannot be queried on the target '" +
                        std::string(getName(target)) + "'"});
  Invocation invocation;
  if (Error error = prepare(*function, *unwrap(context),
                            {arguments, numArguments}, invocation))
    return publish(error);
  return publish(unwrap(context)->measure(Invocation::run, &invocation, *size));
}
