//===- Dispatcher.cpp - The fast path of the array API --------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dispatcher.h"

#include "Descriptions.h"
#include "Running.h"

#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <array>
#include <cstring>

using namespace idxpy;

//===----------------------------------------------------------------------===//
// Keys
//===----------------------------------------------------------------------===//

namespace {
/// Bytes that differ for any two calls that could have different plans.
struct Key {
  void add(char tag, int64_t number = 0) {
    bytes += tag;
    bytes.append(reinterpret_cast<const char *>(&number), sizeof(number));
  }

  void addOption(PyObject *value, int depth = 0) {
    if (value == Py_None || value == Py_Ellipsis || PyBool_Check(value)) {
      add('o', reinterpret_cast<intptr_t>(value));
    } else if (PyLong_CheckExact(value)) {
      int overflow = 0;
      add('i', PyLong_AsLongLongAndOverflow(value, &overflow));
      isComplete &= overflow == 0;
    } else if (PyFloat_CheckExact(value)) {
      // Its bits tell the zeros apart.
      double real = PyFloat_AsDouble(value);
      int64_t bits = 0;
      std::memcpy(&bits, &real, sizeof(bits));
      add('f', bits);
    } else if (std::string_view text; PyUnicode_CheckExact(value) &&
                                      nb::try_cast(nb::handle(value), text)) {
      add('s', static_cast<int64_t>(text.size()));
      bytes += text;
    } else if (PySlice_Check(value) && depth < kMaxDepth) {
      add(':');
      for (const char *bound : {"start", "stop", "step"})
        addOption(nb::getattr(value, bound).ptr(), depth + 1);
    } else if (PyTuple_Check(value) && depth < kMaxDepth) {
      addItems('(', nb::borrow<nb::tuple>(value), depth);
    } else if (PyList_CheckExact(value) && depth < kMaxDepth) {
      addItems('[', nb::borrow<nb::list>(value), depth);
    } else {
      isComplete = false;
    }
  }

  template <typename Sequence>
  void addItems(char tag, const Sequence &items, int depth) {
    add(tag, static_cast<int64_t>(items.size()));
    for (nb::handle item : items)
      addOption(item.ptr(), depth + 1);
  }

  /// Deep enough for a slice in a tuple in the options. A list can hold itself.
  static constexpr int kMaxDepth = 3;

  std::string bytes;
  /// False if an option is of a type whose value could change or hide.
  bool isComplete = true;
};
} // namespace

static bool isSameView(const IdxBuffer &lhs, const IdxBuffer &rhs) {
  return lhs.data == rhs.data && lhs.elementType == rhs.elementType &&
         lhs.rank == rhs.rank &&
         std::equal(lhs.shape, lhs.shape + lhs.rank, rhs.shape) &&
         std::equal(lhs.strides, lhs.strides + lhs.rank, rhs.strides);
}

/// The arrays of a call: its operands, and then its results.
struct Dispatcher::Call {
  explicit Call(const Manner &manner) : manner(manner) {}

  void add(nb::handle value, nb::handle name, bool isWritten) {
    Framework &framework = Framework::of(value, name);
    arrays.push_back(
        manner.isTrusted
            ? framework.describe(nb::borrow(value), name, isWritten)
            : framework.import(value, name, isWritten));
    names.push_back(nb::borrow(name));
    placement.add(arrays.back(), name);
    numOperands += isWritten ? 0 : 1;

    const IdxBuffer &buffer = arrays.back().buffer;
    key.add(static_cast<char>(buffer.elementType),
            static_cast<int64_t>(getIdentity(arrays.size() - 1)));
    for (int32_t axis = 0; axis < buffer.rank; ++axis)
      key.add('x', buffer.shape[axis]);
  }

  size_t getIdentity(size_t position) const {
    size_t first = 0;
    while (!isSameView(arrays[first].buffer, arrays[position].buffer))
      ++first;
    return first;
  }

  void run(IdxCall compiled, const std::string &target) const {
    auto runIn = [&](const Lease &lease) {
      return [&](const std::vector<IdxBuffer> &buffers) {
        IdxStatus status = idxCallRun(compiled, lease->handle, buffers.data(),
                                      numOperands, buffers.data() + numOperands,
                                      buffers.size() - numOperands);
        return status == IdxStatusOk && manner.assertsOnDevice
                   ? idxContextAssertNoError(lease->handle)
                   : status;
      };
    };
    if (placement.device != kOnHost) {
      Lease lease(*placement.framework, placement.device);
      return runOnDeviceArrays(arrays, lease, *placement.framework,
                               runIn(lease));
    }
    Lease lease(target, placement.chooseDevice(target));
    Staging staging(lease->handle);
    runOnHostArrays(arrays, lease, target, staging, runIn(lease));
    staging.release().check();
  }

  const Manner &manner;
  std::vector<Array> arrays;
  size_t numOperands = 0;
  std::vector<nb::object> names;
  Placement placement;
  Key key;
};

//===----------------------------------------------------------------------===//
// Dispatcher
//===----------------------------------------------------------------------===//

Dispatcher::Dispatcher(
    nb::callable describe,
    const std::vector<std::pair<std::string, Role>> &namesAndRoles)
    : describe(std::move(describe)) {
  for (const auto &[name, role] : namesAndRoles)
    parameters.push_back({name, decode("'" + name + "'"), role, {}});
}

static bool isOptional(Role role) {
  return role == Role::OptionalInput || role == Role::OptionalOutput;
}

static bool isAbsent(Role role, nb::handle value) {
  return value.is_none() && isOptional(role);
}

static bool isGroup(Role role, nb::handle value) {
  return role == Role::Inputs && nb::isinstance<nb::tuple>(value);
}

void Dispatcher::import(Parameter &parameter, nb::handle value, Call &call) {
  if (isGroup(parameter.role, value)) {
    std::vector<nb::object> &names = parameter.partNames;
    size_t part = 0;
    for (nb::handle array : nb::borrow<nb::tuple>(value)) {
      if (part == names.size())
        names.push_back(decode("'" + parameter.bareName + "[" +
                               std::to_string(part) + "]'"));
      call.add(array, names[part++], /*isWritten=*/false);
    }
  } else if (!isAbsent(parameter.role, value)) {
    call.add(value, parameter.name, parameter.role == Role::OptionalOutput);
  }
  call.key.add(isGroup(parameter.role, value) ? ')' : ',');
}

nb::dict Dispatcher::getViews(const Call &call,
                              const nb::tuple &operands) const {
  nb::dict views;
  size_t next = 0;
  for (size_t position = 0; position < parameters.size(); ++position) {
    nb::object value = operands[position];
    const Parameter &parameter = parameters[position];
    if (isAbsent(parameter.role, value))
      continue;
    if (isOptional(parameter.role))
      views[parameter.bareName.c_str()] = call.getIdentity(next);
    next += isGroup(parameter.role, value) ? nb::len(value) : 1;
  }
  return views;
}

Dispatcher::Plan Dispatcher::makePlan(const Call &call,
                                      const nb::tuple &operands,
                                      const nb::tuple &options,
                                      const std::string &target) const {
  nb::object described = describe(getViews(call, operands), *options);
  std::vector<std::string> names;
  for (nb::handle name : call.names) {
    auto quoted = nb::cast<std::string_view>(name);
    names.emplace_back(quoted.substr(1, quoted.size() - 2));
  }
  const IdxOp *op = nb::cast<Op &>(described).withNames(std::move(names));
  std::vector<IdxBuffer> buffers = getBuffers(call.arrays);
  static nb::handle caches =
      nb::module_::import_("idx._runtime.cache").release();
  nb::object cache = caches.attr("get_directory")();
  const char *directory =
      cache.is_none() ? nullptr : nb::cast<nb::bytes>(cache).c_str();

  // A bad call is named as such, even where the target is absent.
  std::array<IdxBuffer, 3> results;
  size_t numResults = results.size();
  check(idxOpInferResults(op, buffers.data(), call.numOperands, results.data(),
                          &numResults));

  Lease lease(target, call.placement.chooseDevice(target));
  IdxCall compiled = nullptr;
  check(withoutGIL([&] {
    return idxCallCreate(op, buffers.data(), call.numOperands, lease->handle,
                         directory, &compiled);
  }));
  return {compiled, idxCallDestroy};
}

static std::string getTarget(nb::handle target, const Placement &placement) {
  if (target.is_none())
    return placement.device == kOnHost ? "cpu" : "cuda";
  if (!nb::isinstance<nb::str>(target))
    raise(PyExc_TypeError,
          std::string("'target' must be a str or None, but is ") +
              nb::repr(target).c_str());
  nb::bytes name(target.attr("encode")("unicode_escape"));
  placement.checkTarget(name.c_str());
  return name.c_str();
}

nb::list Dispatcher::call(const nb::tuple &operands, const nb::tuple &options,
                          const Manner &manner) {
  Call call(manner);
  constexpr size_t kUsualResults = 2;
  call.arrays.reserve(parameters.size() + kUsualResults);
  call.names.reserve(parameters.size());
  call.key.bytes.reserve(1024);
  for (size_t position = 0; position < parameters.size(); ++position)
    import(parameters[position], operands[position], call);
  const Placement &placement = call.placement;
  if (!placement.framework)
    raise(PyExc_ValueError, "'" + parameters.front().bareName +
                                "' must hold an array, but is empty");
  std::string target = getTarget(manner.target, placement);
  call.key.addOption(options.ptr());
  call.key.add('@', placement.chooseDevice(target));
  call.key.bytes += target;

  // Shared, as another thread may clear the table while this one is in a call.
  Plan plan;
  auto found = call.key.isComplete ? plans.find(call.key.bytes) : plans.end();
  if (found != plans.end()) {
    plan = found->second;
  } else {
    plan = makePlan(call, operands, options, target);
    // Shapes that never repeat must not fill the memory.
    constexpr size_t kMaxPlans = 4096;
    if (plans.size() >= kMaxPlans)
      plans.clear();
    if (call.key.isComplete)
      plans[call.key.bytes] = plan;
  }

  nb::list results;
  // The caller's outputs stand for the first results.
  for (size_t next = call.arrays.size() - call.numOperands;
       const IdxBuffer *form = idxCallGetResult(plan.get(), next); ++next) {
    call.arrays.push_back(
        placement.framework->allocate(*form, placement.device));
    results.append(call.arrays.back().object);
  }
  call.run(plan.get(), target);
  return results;
}
