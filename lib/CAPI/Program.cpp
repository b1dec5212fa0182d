//===- Program.cpp - C API to compile and call idx programs ---------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "idx-c/Program.h"

#include "Compiler/AheadOfTime.h"
#include "Compiler/Cache.h"
#include "Compiler/Executable.h"
#include "Compiler/Options.h"
#include "Runtime/Core/Context.h"
#include "Runtime/Targets.h"
#include "llvm/ADT/StringExtras.h"

#include <map>
#include <mutex>

using namespace mlir;
using namespace mlir::idx;
using namespace idxrt;

/// Compiles, unless the cache has the outcome, and loads the code.
static Error build(const Source &source, const Specialization *specialization,
                   Compilation &compilation,
                   std::unique_ptr<Executable> &executable) {
  if (Error error = compileWithCache(source, specialization, compilation))
    return error;
  std::unique_ptr<KernelLoader> loader;
  if (!compilation.kernels.empty())
    loader = std::make_unique<KernelLoader>(
        source, std::exchange(compilation.kernels, {}));
  MachineCode code = std::exchange(compilation.code, {});
  if (llvm::Error error =
          Executable::load(code, std::move(loader)).moveInto(executable))
    return {IdxStatusCompileError,
            source.name + ": error: " + toString(std::move(error))};
  return {};
}

struct IdxOpaqueFunction {
  IdxOpaqueProgram *program;
  const Signature *signature;
  Executable::Entry denseEntry;
};

struct IdxOpaqueProgram {
  /// Gets the code for `wanted`. Tensors are compiled as dense, which gives the
  /// best kernels; other strides get code of their own when they first appear.
  Error getEntry(const Specialization &wanted, Executable::Entry &entry) {
    std::scoped_lock lock(mutex);
    std::unique_ptr<Executable> &special = specializations[wanted];
    if (!special) {
      Compilation compilation;
      if (Error error = build(source, &wanted, compilation, special))
        return error;
    }
    entry = special->getEntry(0);
    return {};
  }

  /// Returns the PTX of all kernels, for which it compiles any deferred ones.
  const char *getPTX() {
    std::scoped_lock lock(mutex);
    if (executable->defersKernels() && dense.ptx.empty()) {
      Source everything = source;
      everything.part = Source::Part::Everything;
      Compilation compilation;
      if (publish(compileWithCache(everything, nullptr, compilation)))
        return nullptr;
      dense.ptx = std::move(compilation.ptx);
    }
    return dense.ptx.c_str();
  }

  Source source;
  Compilation dense;
  std::unique_ptr<Executable> executable;
  std::vector<IdxOpaqueFunction> functions;
  std::mutex mutex;
  std::map<Specialization, std::unique_ptr<Executable>> specializations;
};

//===----------------------------------------------------------------------===//
// Programs
//===----------------------------------------------------------------------===//

static Error describe(StringRef text, const char *name, const char *target,
                      const char *options, Source &source) {
  source.text = text;
  source.name = name ? name : "<source>";
  source.options = options ? options : "";
  return parseTarget(target, source.target);
}

IdxStatus idxProgramCompile(const char *source, size_t size, const char *name,
                            const char *target, const char *options,
                            IdxProgram *program) {
  return idxProgramCompileWithCache(source, size, name, target, options,
                                    /*directory=*/nullptr, program);
}

IdxStatus idxProgramCompileWithCache(const char *source, size_t size,
                                     const char *name, const char *target,
                                     const char *options, const char *directory,
                                     IdxProgram *program) {
  if (!program)
    return publishNull("program");
  *program = nullptr;
  if (!source || !target)
    return publishNull(source ? "target" : "source");

  auto result = std::make_unique<IdxOpaqueProgram>();
  if (Error error =
          describe({source, size}, name, target, options, result->source))
    return publish(error);
  result->source.cacheDirectory = directory ? directory : "";
  result->source.part = Source::Part::AllButKernels;
  if (Error error = chooseHardware(result->source))
    return publish(error);
  if (Error error =
          build(result->source, nullptr, result->dense, result->executable))
    return publish(error);
  for (auto [position, signature] : llvm::enumerate(result->dense.signatures))
    result->functions.push_back(
        {result.get(), &signature, result->executable->getEntry(position)});
  *program = result.release();
  return IdxStatusOk;
}

IdxStatus idxCompileToObject(const char *source, size_t size, const char *name,
                             const char *target, const char *options,
                             const char *prefix, IdxObjectVisitor visit,
                             void *userData) {
  if (!source || !target)
    return publishNull(source ? "target" : "source");
  if (!prefix || !visit)
    return publishNull(prefix ? "visit" : "prefix");
  if (!isIdentifier(prefix))
    return publish({IdxStatusInvalidArgument,
                    "the prefix must be a C identifier, but is '" +
                        std::string(prefix) + "'"});
  Source described;
  if (Error error = describe({source, size}, name, target, options, described))
    return publish(error);
  described.prefix = prefix;
  Compilation result;
  if (Error error = compile(described, nullptr, result))
    return publish(error);
  visit(result.code.object.data(), result.code.object.size(),
        getHeader(described, result.signatures).c_str(),
        result.diagnostics.c_str(), userData);
  return IdxStatusOk;
}

void idxProgramDestroy(IdxProgram program) { delete program; }

const char *idxProgramGetDiagnostics(IdxProgram program) {
  return program ? program->dense.diagnostics.c_str() : "";
}

const char *idxProgramGetPlans(IdxProgram program) {
  return program ? program->dense.plans.c_str() : "";
}

const char *idxProgramGetPTX(IdxProgram program) {
  return program ? program->getPTX() : "";
}

IdxStatus idxProgramVisitStages(IdxProgram program, IdxStageVisitor visit,
                                void *userData) {
  if (!program || !visit)
    return publishNull(program ? "visit" : "program");
  return publish(
      visitStages(program->source, [&](StringRef pass, const std::string &ir) {
        visit(pass.str().c_str(), ir.c_str(), userData);
      }));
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
      function->signature->indexUses[position];
  return use ? &*use : nullptr;
}

/// Gives `invocation` the arguments, and gets the code that takes them.
static Error prepare(IdxOpaqueFunction &function, ArrayRef<IdxBuffer> arguments,
                     Invocation &invocation, Entry &entry) {
  if (Error error = invocation.bind(function.program->source.target,
                                    arguments.data(), arguments.size()))
    return error;
  entry = function.denseEntry;
  if (invocation.getStridedTensors().empty())
    return {};
  return function.program->getEntry(
      {function.signature->name,
       llvm::to_vector(invocation.getStridedTensors())},
      entry);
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
  Invocation invocation(signature.getPrototype(), context);
  Entry entry = nullptr;
  if (Error error = prepare(function, arguments, invocation, entry))
    return error;
  return invocation.call(entry, results.data());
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
  if (isHost(target) || isXpu(target))
    return publish({IdxStatusInvalidArgument,
                    "the scratch size cannot be queried on the target '" +
                        std::string(getName(target)) + "'"});
  Invocation invocation(function->signature->getPrototype(), *unwrap(context));
  Entry entry = nullptr;
  if (Error error =
          prepare(*function, {arguments, numArguments}, invocation, entry))
    return publish(error);
  return publish(invocation.measure(entry, *size));
}
