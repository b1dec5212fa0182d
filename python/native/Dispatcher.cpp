//===- Dispatcher.cpp - The fast path of the array API --------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dispatcher.h"

#include "Key.h"
#include "Running.h"

#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <array>

using namespace idxpy;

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
    key.add('x', buffer.rank);
    key.extents.insert(key.extents.end(), buffer.shape,
                       buffer.shape + buffer.rank);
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
    const std::vector<std::pair<std::string, Role>> &namesAndRoles,
    std::vector<bool> areSizes)
    : describe(std::move(describe)), areSizes(std::move(areSizes)) {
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

Dispatcher::Description Dispatcher::askPython(const Call &call,
                                              const nb::tuple &operands,
                                              const nb::tuple &options) const {
  Description description{
      nb::cast<Op>(describe(getViews(call, operands), *options)),
      nb::module_::import_("idx._runtime.cache").attr("get_directory")()};
  std::vector<std::string> names;
  for (nb::handle name : call.names) {
    auto quoted = nb::cast<std::string_view>(name);
    names.emplace_back(quoted.substr(1, quoted.size() - 2));
  }
  // A bad call is named as such, even where the target is absent.
  std::array<IdxBuffer, 3> results;
  size_t numResults = results.size();
  check(idxOpInferResults(description.op.withNames(std::move(names)),
                          getBuffers(call.arrays).data(), call.numOperands,
                          results.data(), &numResults));
  return description;
}

/// Keys that never repeat must not fill the memory.
template <typename Value>
static void remember(std::unordered_map<std::string, Value> &table,
                     const std::string &key, Value value) {
  constexpr size_t kMaxEntries = 4096;
  if (table.size() >= kMaxEntries)
    table.clear();
  table.insert_or_assign(key, std::move(value));
}

Dispatcher::Plan Dispatcher::makePlan(const Call &call,
                                      const nb::tuple &operands,
                                      const nb::tuple &options,
                                      const std::string &target) {
  // Sizes that are trusted need none of Python's checks. A description leaves
  // the table while it is in use, as another thread would change its sizes.
  bool isShared = call.manner.isTrusted && call.key.isComplete;
  auto known = isShared ? descriptions.extract(call.key.kind)
                        : decltype(descriptions)::node_type();
  if (known)
    known.mapped().op.resize(call.key.sizes);
  Description description =
      known ? std::move(known.mapped()) : askPython(call, operands, options);
  nb::handle cache = description.cacheDirectory;
  const char *directory =
      cache.is_none() ? nullptr : nb::cast<nb::bytes>(cache).c_str();

  Lease lease(target, call.placement.chooseDevice(target));
  IdxCall compiled = nullptr;
  check(withoutGIL([&] {
    return idxCallCreate(description.op.get(), getBuffers(call.arrays).data(),
                         call.numOperands, lease->handle, directory, &compiled);
  }));
  if (isShared)
    remember(descriptions, call.key.kind, std::move(description));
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
  for (size_t position = 0; position < parameters.size(); ++position)
    import(parameters[position], operands[position], call);
  const Placement &placement = call.placement;
  if (!placement.framework)
    raise(PyExc_ValueError, "'" + parameters.front().bareName +
                                "' must hold an array, but is empty");
  std::string target = getTarget(manner.target, placement);
  for (size_t position = 0; position < options.size(); ++position) {
    if (areSizes.at(position))
      call.key.addSizes(options[position]);
    else
      call.key.addOption(options[position]);
  }
  call.key.add('@', placement.chooseDevice(target));
  call.key.addText(target);

  // Shared, as another thread may clear the table while this one is in a call.
  Plan plan;
  std::string key = call.key.join();
  auto found = call.key.isComplete ? plans.find(key) : plans.end();
  if (found != plans.end()) {
    plan = found->second;
  } else {
    plan = makePlan(call, operands, options, target);
    if (call.key.isComplete)
      remember(plans, key, plan);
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
