//===- Invocation.cpp - One call of a compiled function -------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime/Core/Invocation.h"

#include "ABI/RuntimeABI.h"

#include <algorithm>
#include <cstring>

using namespace idxrt;

/// The fields of a memref descriptor.
enum DescriptorWord { kAllocated, kAligned, kOffset, kFirstExtent };

static size_t countWords(const IdxValueType &type) {
  return type.kind == IdxValueScalar ? 1 : kFirstExtent + 2 * type.rank;
}

static void writeArgument(const Parameter &parameter, const IdxBuffer &argument,
                          int64_t *words) {
  size_t size = idxElementTypeGetSize(argument.elementType);
  if (parameter.type.kind == IdxValueScalar) {
    std::memcpy(words, argument.data, size);
    if (argument.elementType == IdxElementI1)
      *words = *static_cast<const uint8_t *>(argument.data) != 0;
    return;
  }

  // The callee does not own an argument, so it gets no allocation to free.
  words[kAllocated] = 0;
  words[kAligned] =
      reinterpret_cast<uintptr_t>(argument.data) - parameter.offset * size;
  words[kOffset] = parameter.offset;
  int64_t *strides =
      std::copy_n(argument.shape, argument.rank, words + kFirstExtent);
  // A stride that does not matter may be anything, which would hide alignment.
  auto dense = getDenseStrides(argument);
  for (int axis = 0; axis < argument.rank; ++axis) {
    int64_t fixed = parameter.type.strides[axis];
    if (strideMatters(argument, axis))
      strides[axis] = argument.strides[axis];
    else
      strides[axis] = fixed == IDX_DYNAMIC ? dense[axis] : fixed;
  }
}

static IdxBuffer readResult(const IdxValueType &type, const int64_t *words) {
  IdxBuffer result{};
  result.elementType = type.elementType;
  result.rank = type.rank;
  int64_t data = words[kAligned] +
                 words[kOffset] * idxElementTypeGetSize(type.elementType);
  std::memcpy(static_cast<void *>(&result.data), &data, sizeof(data));
  std::memcpy(static_cast<void *>(&result.allocation), words + kAllocated,
              sizeof(data));
  std::copy_n(words + kFirstExtent, type.rank, result.shape);
  std::copy_n(words + kFirstExtent + type.rank, type.rank, result.strides);
  return result;
}

Error Invocation::bind(Target target, const IdxBuffer *arguments,
                       size_t numArguments) {
  if (context.getTarget() != target)
    return {IdxStatusInvalidArgument, "'" + std::string(prototype.name) +
                                          "' was compiled for the target '" +
                                          getName(target) +
                                          "', but the context is for '" +
                                          getName(context.getTarget()) + "'"};
  if (Error error = checkArguments(prototype, arguments, numArguments))
    return error;

  words.resize((numArguments + prototype.numResults) *
               (kFirstExtent + 2 * IDX_MAX_RANK));
  for (unsigned position = 0; position < numArguments; ++position) {
    const Parameter &parameter = prototype.parameters[position];
    writeArgument(parameter, arguments[position], &words[firstResult]);
    firstResult += countWords(parameter.type);
    if (parameter.type.kind == IdxValueTensor && !isDense(arguments[position]))
      strided.push_back(position);
  }
  return {};
}

void Invocation::run(void *self) {
  auto &invocation = *static_cast<Invocation *>(self);
  int64_t *words = invocation.words.data();
  invocation.entry(words, words + invocation.firstResult);
}

Error Invocation::call(Entry function, IdxBuffer *results) {
  entry = function;
  if (Error error = context.run(run, this))
    return error;
  const int64_t *next = words.data() + firstResult;
  for (size_t position = 0; position < prototype.numResults; ++position) {
    IdxBuffer &result = results[position];
    result = readResult(prototype.results[position], next);
    if (!context.owns(result.allocation))
      result.allocation = nullptr;
    next += countWords(prototype.results[position]);
  }
  return {};
}

Error Invocation::measure(Entry function, size_t &peak) {
  entry = function;
  return context.measure(run, this, peak);
}

//===----------------------------------------------------------------------===//
// Calls from object files
//===----------------------------------------------------------------------===//

static_assert(kABIVersion == 3 && sizeof(CompiledFunction) == 64 &&
                  sizeof(Parameter) == 216 && sizeof(StatusRecord) == 40,
              "object files hold these layouts: raise the version with them");

static Error callCompiled(const CompiledFunction &function, Context &context,
                          void *const *operands) {
  const Prototype &prototype = function.prototype;
  size_t numArguments = prototype.numParameters;
  std::vector<IdxBuffer> buffers(numArguments + prototype.numResults);
  for (size_t position = 0; position < buffers.size(); ++position) {
    if (!operands[position])
      return {IdxStatusInvalidArgument,
              (position < numArguments
                   ? "argument #" + std::to_string(position)
                   : "result #" + std::to_string(position - numArguments)) +
                  " of '" + prototype.name + "' must not be null"};
    if (position >= numArguments)
      continue;
    const IdxValueType &type = prototype.parameters[position].type;
    if (type.kind == IdxValueScalar)
      buffers[position] = {
          operands[position], type.elementType, 0, {}, {}, nullptr};
    else
      buffers[position] = *static_cast<const IdxBuffer *>(operands[position]);
  }

  Invocation invocation(prototype, context);
  if (Error error = invocation.bind(static_cast<Target>(function.target),
                                    buffers.data(), numArguments))
    return error;
  if (!invocation.getStridedTensors().empty())
    return blameArgument(
        prototype, invocation.getStridedTensors().front(),
        {IdxStatusInvalidArgument,
         "must be dense, as a tensor that was compiled ahead of time; a memref "
         "can have other strides"});
  if (Error error =
          invocation.call(function.entry, buffers.data() + numArguments))
    return error;
  for (size_t position = numArguments; position < buffers.size(); ++position)
    *static_cast<IdxBuffer *>(operands[position]) = buffers[position];
  return {};
}

IdxStatus idxrtCall(const CompiledFunction *function, IdxContext context,
                    void *const *operands) {
  if (function->abiVersion != kABIVersion)
    return publish(
        {IdxStatusInvalidArgument,
         "the object file is for version " +
             std::to_string(function->abiVersion) +
             " of the runtime's interface, but this runtime has version " +
             std::to_string(kABIVersion) + "; compile it again"});
  if (!context)
    return publishNull("context");
  return publish(callCompiled(*function, *unwrap(context), operands));
}
