//===- Dispatcher.h - The fast path of the array API ----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Python code checks a call of an op and finds its program. That depends only
// on the arrays' types and shapes and on the other arguments, so its outcome is
// remembered, and a call like an earlier one runs next to no Python.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_PYTHON_NATIVE_DISPATCHER_H
#define IDX_PYTHON_NATIVE_DISPATCHER_H

#include "Program.h"

#include <unordered_map>

namespace idxpy {

/// What a planner sees of an array.
struct Operand {
  nb::object name;
  nb::object element;
  nb::object shape;
  /// Its number among the arrays of the call.
  size_t position;
  /// The number of the first array that is the same view of the same memory.
  size_t identity;
};

/// What an op's parameter takes.
enum class Role { Input, Inputs, OptionalInput, OptionalOutput };

class Dispatcher {
public:
  /// `planner` takes the target and device, an `Operand`, a tuple of them or
  /// None for each of `parameters`, and the options. It returns a `Plan`.
  Dispatcher(nb::callable planner,
             const std::vector<std::pair<std::string, Role>> &parameters);

  /// Runs the op, and returns the arrays that it allocated for results.
  nb::list call(const nb::tuple &operands, const nb::tuple &options,
                nb::handle target);

private:
  struct Parameter {
    std::string bareName;
    nb::object name;
    Role role;
  };
  struct Call;
  struct Plan;

  void import(const Parameter &parameter, nb::handle value, Call &call) const;
  std::shared_ptr<const Plan> makePlan(const Call &call,
                                       const nb::tuple &operands,
                                       const nb::tuple &options,
                                       const std::string &target) const;

  nb::callable planner;
  std::vector<Parameter> parameters;
  std::unordered_map<std::string, std::shared_ptr<const Plan>> plans;
};

} // namespace idxpy

#endif // IDX_PYTHON_NATIVE_DISPATCHER_H
