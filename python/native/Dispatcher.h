//===- Dispatcher.h - The fast path of the array API ----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Python code describes a call of an op, and the library checks and compiles
// it. That depends only on the arrays' types and shapes and on the other
// arguments, so its outcome is remembered, and a call like an earlier one runs
// next to no Python.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_PYTHON_NATIVE_DISPATCHER_H
#define IDX_PYTHON_NATIVE_DISPATCHER_H

#include "Descriptions.h"
#include "Program.h"

#include <unordered_map>

namespace idxpy {

/// What an op's parameter takes. An output, which must come last, holds the
/// result in place of a new array.
enum class Role { Input, Inputs, OptionalInput, OptionalOutput };

/// How a call runs.
struct Manner {
  /// The name of a target, or None for where the arrays are.
  nb::handle target = nb::none();
  /// Whether the arrays need none of their adapter's checks.
  bool isTrusted = false;
  /// Whether an error that a GPU finds fails an assertion there.
  bool assertsOnDevice = false;
};

class Dispatcher {
public:
  /// `parameters` are in the order of the op's operands. `describe` takes the
  /// call's views and its options, and returns an `Op`. The views are a number
  /// by the name of each optional array that is present, which is equal for
  /// those that are the same view of the same memory. `areSizes` says of each
  /// option whether it has the next of the op's sizes.
  Dispatcher(nb::callable describe,
             const std::vector<std::pair<std::string, Role>> &parameters,
             std::vector<bool> areSizes);

  /// Runs the op, and returns the arrays that it allocated for results.
  nb::list call(const nb::tuple &operands, const nb::tuple &options,
                const Manner &manner);

private:
  struct Parameter {
    std::string bareName;
    nb::object name;
    Role role;
    /// Those of its parts, as far as they were needed.
    std::vector<nb::object> partNames;
  };
  struct Description {
    Op op;
    nb::object cacheDirectory;
  };
  struct Call;
  using Plan = std::shared_ptr<IdxOpaqueCall>;

  static void import(Parameter &parameter, nb::handle value, Call &call);
  nb::dict getViews(const Call &call, const nb::tuple &operands) const;
  Description askPython(const Call &call, const nb::tuple &operands,
                        const nb::tuple &options) const;
  Plan makePlan(const Call &call, const nb::tuple &operands,
                const nb::tuple &options, const std::string &target);

  nb::callable describe;
  std::vector<bool> areSizes;
  std::vector<Parameter> parameters;
  /// By the kind of a call, and by its whole key.
  std::unordered_map<std::string, Description> descriptions;
  std::unordered_map<std::string, Plan> plans;
};

} // namespace idxpy

#endif // IDX_PYTHON_NATIVE_DISPATCHER_H
