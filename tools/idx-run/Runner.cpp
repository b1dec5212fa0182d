//===- Runner.cpp - One function on one target ----------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runner.h"

#include "llvm/ADT/SmallPtrSet.h"

#include <chrono>

using namespace idxrun;
using namespace llvm;

static Error check(IdxStatus status) {
  if (status == IdxStatusOk)
    return Error::success();
  return createStringError(Twine(idxGetLastError()));
}

Expected<Runner> Runner::compile(MemoryBufferRef source,
                                 const std::string &target,
                                 const std::string &options,
                                 const std::string &function) {
  Runner runner;
  runner.target = target;
  IdxProgram program = nullptr;
  if (Error error = check(
          idxProgramCompile(source.getBufferStart(), source.getBufferSize(),
                            source.getBufferIdentifier().str().c_str(),
                            target.c_str(), options.c_str(), &program)))
    return error;
  runner.program.reset(program);
  if (Error error = check(idxProgramLookupFunction(
          program, function.empty() ? nullptr : function.c_str(),
          &runner.function)))
    return error;
  return runner;
}

//===----------------------------------------------------------------------===//
// Copies
//===----------------------------------------------------------------------===//

namespace {
/// Host memory with the layout of a buffer on the device.
struct Staging {
  static Expected<Staging> create(const IdxBuffer &buffer) {
    ArrayRef<int64_t> shape(buffer.shape, buffer.rank);
    int64_t lowest = 0, highest = 0;
    for (auto [extent, stride] : zip(shape, buffer.strides))
      (stride < 0 ? lowest : highest) += (extent - 1) * stride;
    bool isEmpty = is_contained(shape, 0);
    Expected<HostArray> span = HostArray::create(
        buffer.elementType, isEmpty ? 0 : highest - lowest + 1);
    if (!span)
      return span.takeError();
    size_t origin = isEmpty ? 0 : -lowest * span->getElementSize();
    return Staging{std::move(*span), origin};
  }

  HostArray span;
  /// The byte at which the first element lies.
  size_t origin;
};
} // namespace

Expected<IdxBuffer> Runner::upload(const HostArray &array,
                                   const IdxValueType &type) {
  IdxBuffer buffer{};
  buffer.elementType = array.getElementType();
  buffer.rank = array.getShape().size();
  buffer.data = array.getBytes().data();
  if (type.kind == IdxValueScalar)
    return buffer;

  // An open stride steps over the axes after it.
  int64_t reach = 1;
  for (int axis = buffer.rank; axis-- > 0;) {
    int64_t fixed = type.strides[axis];
    buffer.shape[axis] = array.getShape()[axis];
    buffer.strides[axis] = fixed == IDX_DYNAMIC ? reach : fixed;
    reach =
        std::max(reach, std::abs(buffer.strides[axis]) * buffer.shape[axis]);
  }

  Expected<Staging> staging = Staging::create(buffer);
  if (!staging)
    return staging.takeError();
  MutableArrayRef<char> bytes = staging->span.getBytes();
  copyStrided(array.getShape(), array.getElementSize(), array.getBytes().data(),
              getDenseStrides(array.getShape()), bytes.data() + staging->origin,
              buffer.strides);
  void *memory = nullptr;
  if (Error error =
          check(idxContextAllocate(context.get(), bytes.size(), &memory)))
    return error;
  if (Error error = check(idxContextCopyToDevice(context.get(), memory,
                                                 bytes.data(), bytes.size())))
    return error;
  buffer.data = static_cast<char *>(memory) + staging->origin;
  return buffer;
}

Expected<HostArray> Runner::download(const IdxBuffer &buffer) {
  Expected<Staging> staging = Staging::create(buffer);
  if (!staging)
    return staging.takeError();
  MutableArrayRef<char> bytes = staging->span.getBytes();
  if (Error error = check(idxContextCopyToHost(
          context.get(), bytes.data(),
          static_cast<char *>(buffer.data) - staging->origin, bytes.size())))
    return error;

  ArrayRef<int64_t> shape(buffer.shape, buffer.rank);
  Expected<HostArray> array = HostArray::create(buffer.elementType, shape);
  if (array)
    copyStrided(shape, array->getElementSize(), bytes.data() + staging->origin,
                buffer.strides, array->getBytes().data(),
                getDenseStrides(shape));
  return array;
}

//===----------------------------------------------------------------------===//
// Calls
//===----------------------------------------------------------------------===//

bool Runner::isOutput(size_t argument) const {
  const IdxValueType &type = *idxFunctionGetArgumentType(function, argument);
  return type.kind == IdxValueMemRef && type.isWritten;
}

size_t Runner::getNumOutputs() const {
  return idxFunctionGetNumResults(function) +
         count_if(seq(idxFunctionGetNumArguments(function)),
                  [&](size_t argument) { return isOutput(argument); });
}

Error Runner::call(std::vector<IdxBuffer> &results) {
  results.resize(idxFunctionGetNumResults(function));
  return check(idxFunctionCall(function, context.get(), arguments.data(),
                               arguments.size(), results.data(),
                               results.size()));
}

Expected<std::vector<HostArray>> Runner::run(ArrayRef<HostArray> inputs) {
  IdxContext created = nullptr;
  if (Error error = check(idxContextCreate(target.c_str(), 0, &created)))
    return error;
  context.reset(created);

  arguments.resize(inputs.size());
  for (auto [position, input] : enumerate(inputs))
    if (Error error =
            upload(input, *idxFunctionGetArgumentType(function, position))
                .moveInto(arguments[position]))
      return error;

  std::vector<IdxBuffer> buffers;
  if (Error error = call(buffers))
    return error;
  if (Error error = check(idxContextSynchronize(context.get())))
    return error;
  for (auto [position, argument] : enumerate(arguments))
    if (isOutput(position))
      buffers.push_back(argument);

  std::vector<HostArray> outputs(buffers.size());
  for (auto [buffer, output] : zip_equal(buffers, outputs))
    if (Error error = download(buffer).moveInto(output))
      return error;
  return outputs;
}

/// Returns the microseconds of one call.
Expected<double> Runner::timeBatch(int64_t calls) {
  auto start = std::chrono::steady_clock::now();
  std::vector<IdxBuffer> results;
  for (int64_t i = 0; i < calls; ++i) {
    if (Error error = call(results))
      return error;
    SmallPtrSet<void *, 4> freed;
    for (const IdxBuffer &result : results)
      if (freed.insert(result.allocation).second)
        if (Error error =
                check(idxContextFree(context.get(), result.allocation)))
          return error;
  }
  if (Error error = check(idxContextSynchronize(context.get())))
    return error;
  std::chrono::duration<double, std::micro> elapsed =
      std::chrono::steady_clock::now() - start;
  return elapsed.count() / calls;
}

Expected<double> Runner::time() {
  constexpr double kBatchMicroseconds = 30000;
  // The first call grows the memory pool, and the second sizes the batches.
  double once = 0;
  for (int i = 0; i < 2; ++i)
    if (Error error = timeBatch(1).moveInto(once))
      return error;
  auto calls =
      static_cast<int64_t>(std::clamp(kBatchMicroseconds / once, 1.0, 1000.0));

  std::array<double, 5> times{};
  for (double &time : times)
    if (Error error = timeBatch(calls).moveInto(time))
      return error;
  sort(times);
  return times[times.size() / 2];
}

size_t Runner::getScratchSize() const {
  size_t size = 0;
  IdxStatus status = idxFunctionGetScratchSize(
      function, context.get(), arguments.data(), arguments.size(), &size);
  return status == IdxStatusOk ? size : 0;
}
