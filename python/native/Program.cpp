//===- Program.cpp - A compiled function, and calls of it -----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Program.h"

#include "Running.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

using namespace idxpy;

//===----------------------------------------------------------------------===//
// Placement
//===----------------------------------------------------------------------===//

static std::string getDeviceName(int device) {
  return device == kOnHost ? "the host" : "cuda:" + std::to_string(device);
}

void Placement::add(const Array &array, nb::handle name) {
  if (!framework) {
    *this = {array.framework, array.device, nb::borrow(name)};
    return;
  }
  auto reject = [&](nb::handle type, const std::string &wanted,
                    const std::string &found) {
    raise(type, std::string(nb::str(name).c_str()) + " must be " + wanted +
                    ", as " + nb::str(firstName).c_str() + " is, but is " +
                    found);
  };
  if (array.device != device)
    reject(PyExc_ValueError, "on " + getDeviceName(device),
           "on " + getDeviceName(array.device));
  // Another library would neither wait for the stream nor keep the memory.
  if (device != kOnHost && array.framework != framework)
    reject(PyExc_TypeError, "from " + framework->getName(),
           "from " + array.framework->getName());
}

void Placement::checkTarget(std::string_view target) const {
  if (device != kOnHost && target != "cuda")
    raise(PyExc_ValueError, std::string(nb::str(firstName).c_str()) +
                                " is on " + getDeviceName(device) +
                                ", so the target must be 'cuda', but is '" +
                                std::string(target) + "'");
}

int Placement::chooseDevice(std::string_view target) const {
  int chosen = device;
  if (device == kOnHost && target == "cuda")
    check(idxCudaGetCurrentDevice(&chosen));
  return chosen;
}

//===----------------------------------------------------------------------===//
// Compiling
//===----------------------------------------------------------------------===//

Program::Program(const nb::bytes &text, const std::string &name,
                 std::string targetName, const std::string &options,
                 const std::optional<std::string> &entry,
                 const std::optional<nb::bytes> &cacheDirectory)
    : program(nullptr, idxProgramDestroy), target(std::move(targetName)) {
  std::string_view source(text.c_str(), text.size());
  const char *directory = cacheDirectory ? cacheDirectory->c_str() : nullptr;
  IdxProgram compiled = nullptr;
  check(withoutGIL([&] {
    return idxProgramCompileWithCache(source.data(), source.size(),
                                      name.c_str(), target.c_str(),
                                      options.c_str(), directory, &compiled);
  }));
  program.reset(compiled);
  check(idxProgramLookupFunction(program.get(),
                                 entry ? entry->c_str() : nullptr, &function));
  for (size_t position = 0; position < idxFunctionGetNumArguments(function);
       ++position)
    names.push_back(decode("argument #" + std::to_string(position)));
  for (size_t position = 0; position < idxFunctionGetNumResults(function);
       ++position) {
    const IdxValueType &type = *idxFunctionGetResultType(function, position);
    const int64_t *end = type.shape + type.rank;
    if (std::find(type.shape, end, IDX_DYNAMIC) != end)
      continue;
    size_t size = std::accumulate(type.shape, end,
                                  idxElementTypeGetSize(type.elementType),
                                  std::multiplies<>());
    IdxBuffer form{nullptr, type.elementType, type.rank, {}, {}, nullptr};
    std::copy(type.shape, end, form.shape);
    resultForms.try_emplace(size, form);
  }
}

//===----------------------------------------------------------------------===//
// Calling
//===----------------------------------------------------------------------===//

std::vector<Array> Program::import(const nb::tuple &arguments,
                                   Placement &placement) const {
  if (arguments.size() != names.size())
    raise(PyExc_TypeError,
          "the function takes " + std::to_string(names.size()) +
              " arguments, but got " + std::to_string(arguments.size()));
  std::vector<Array> arrays(names.size());
  for (size_t position = 0; position < names.size(); ++position) {
    const IdxValueType &type = *idxFunctionGetArgumentType(function, position);
    nb::object argument = arguments[position];
    nb::handle name = names[position];
    Array &array = arrays[position];
    if (type.kind == IdxValueScalar) {
      auto bytes = nb::cast<nb::bytes>(argument);
      if (bytes.size() != idxElementTypeGetSize(type.elementType))
        raise(PyExc_TypeError, "a scalar has the wrong number of bytes");
      array.buffer.data = const_cast<void *>(bytes.data());
      array.buffer.elementType = type.elementType;
      continue;
    }
    array =
        Framework::of(argument, name).import(argument, name, type.isWritten);
    placement.add(array, name);
  }
  placement.checkTarget(target);
  return arrays;
}

namespace {
/// The results of a call, whose memory goes back to the context with this.
struct Results {
  Results(IdxFunction function, IdxContext context)
      : function(function), context(context),
        buffers(idxFunctionGetNumResults(function)) {}
  Results(const Results &) = delete;
  Results &operator=(const Results &) = delete;

  ~Results() { release(); }

  Outcome release() {
    std::set<void *> allocations;
    for (IdxBuffer &buffer : buffers)
      if (buffer.allocation)
        allocations.insert(std::exchange(buffer.allocation, nullptr));
    Outcome first;
    for (void *allocation : allocations)
      first.add(idxContextFree(context, allocation));
    return first;
  }

  Outcome compute(const std::vector<IdxBuffer> &arguments) {
    return idxFunctionCall(function, context, arguments.data(),
                           arguments.size(), buffers.data(), buffers.size());
  }

  /// Returns the array that `convert` makes of each.
  template <typename Convert>
  nb::list deliver(Framework &framework, int device, Convert convert) const {
    nb::list list;
    for (const IdxBuffer &buffer : buffers)
      list.append(Span(buffer).size() != 0
                      ? convert(buffer)
                      : framework.allocate(buffer, device).object);
    return list;
  }

  IdxFunction function;
  IdxContext context;
  std::vector<IdxBuffer> buffers;
};
} // namespace

nb::list Program::callOnHostArrays(const std::vector<Array> &arguments,
                                   const Placement &placement) const {
  Framework &framework =
      placement.framework ? *placement.framework : Framework::getNumPy();
  bool sharesMemory = target == "cpu";
  Lease lease(target, placement.chooseDevice(target),
              sharesMemory ? &framework : nullptr);
  Staging staging(lease->handle);
  Results results(function, lease->handle);
  runOnHostArrays(arguments, lease, target, staging, [&](const auto &buffers) {
    return results.compute(buffers);
  });

  std::set<void *> delivered;
  nb::list list =
      results.deliver(framework, kOnHost, [&](const IdxBuffer &result) {
        if (sharesMemory && result.allocation &&
            delivered.insert(result.allocation).second)
          return framework.view(lease->blocks.at(result.allocation), result);
        for (const Array &argument : arguments)
          if (sharesMemory && argument.isWritten &&
              argument.framework == &framework &&
              Span(argument.buffer).contains(result.data))
            return framework.view(argument, result);
        Span span(result);
        Array block = framework.allocateBytes(span.size(), kOnHost);
        IdxBuffer copy = result;
        copy.data = static_cast<char *>(block.buffer.data) +
                    (static_cast<char *>(result.data) - span.begin);
        withoutGIL([&] { return staging.download(copy, result); }).check();
        return framework.view(block, copy);
      });
  results.release().check();
  staging.release().check();
  return list;
}

nb::list Program::callOnDeviceArrays(const std::vector<Array> &arguments,
                                     const Placement &placement) const {
  Framework &framework = *placement.framework;
  Lease lease(framework, placement.device);
  lease->resultForms = &resultForms;
  Results results(function, lease->handle);
  runOnDeviceArrays(arguments, lease, framework, [&](const auto &buffers) {
    return results.compute(buffers);
  });

  return results.deliver(
      framework, placement.device, [&](const IdxBuffer &result) {
        if (result.allocation)
          return framework.view(lease->blocks.at(result.allocation), result);
        for (const Array &argument : arguments)
          if (argument.framework && Span(argument.buffer).contains(result.data))
            return framework.view(argument, result);
        raise(PyExc_RuntimeError, "a result lies in no argument");
      });
}

nb::list Program::call(const nb::tuple &arguments) const {
  Placement placement;
  std::vector<Array> arrays = import(arguments, placement);
  return placement.device == kOnHost ? callOnHostArrays(arrays, placement)
                                     : callOnDeviceArrays(arrays, placement);
}

size_t Program::getScratchSize(const nb::tuple &arguments) const {
  Placement placement;
  std::vector<Array> arrays = import(arguments, placement);
  // The query reads no array, so those on the host can stay there.
  std::vector<IdxBuffer> buffers = getBuffers(arrays);
  Lease lease(target, placement.chooseDevice(target));
  size_t size = 0;
  check(withoutGIL([&] {
    return idxFunctionGetScratchSize(function, lease->handle, buffers.data(),
                                     buffers.size(), &size);
  }));
  return size;
}
