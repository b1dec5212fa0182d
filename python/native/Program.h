//===- Program.h - A compiled function, and calls of it -------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_PYTHON_NATIVE_PROGRAM_H
#define IDX_PYTHON_NATIVE_PROGRAM_H

#include "Contexts.h"

#include <memory>
#include <optional>
#include <vector>

namespace idxpy {

/// Where the arrays of a call are, and whose kind its results take.
struct Placement {
  /// Notes `array`, or raises if it does not go with those before it.
  void add(const Array &array, nb::handle name);

  /// Raises unless `target` can take the arrays.
  void checkTarget(std::string_view target) const;

  /// Returns the GPU on which `target` runs the call, or `kOnHost`. For arrays
  /// on the host, that is the thread's current one.
  int chooseDevice(std::string_view target) const;

  Framework *framework = nullptr;
  int device = kOnHost;
  nb::object firstName;
};

class Program {
public:
  Program(const nb::bytes &text, const std::string &name, std::string target,
          const std::string &options, const std::optional<std::string> &entry,
          const std::optional<nb::bytes> &cacheDirectory);

  IdxProgram getHandle() const { return program.get(); }
  IdxFunction getFunction() const { return function; }

  /// Calls the function on arrays and, for scalars, on their bytes.
  nb::list call(const nb::tuple &arguments) const;
  size_t getScratchSize(const nb::tuple &arguments) const;

private:
  std::vector<Array> import(const nb::tuple &arguments,
                            Placement &placement) const;
  nb::list callOnHostArrays(const std::vector<Array> &arguments,
                            const Placement &placement) const;
  nb::list callOnDeviceArrays(const std::vector<Array> &arguments,
                              const Placement &placement) const;

  std::unique_ptr<IdxOpaqueProgram, void (*)(IdxProgram)> program;
  IdxFunction function = nullptr;
  std::string target;
  /// What messages call each argument.
  std::vector<nb::object> names;
  /// Of the results whose extents are static.
  ResultForms resultForms;
};

} // namespace idxpy

#endif // IDX_PYTHON_NATIVE_PROGRAM_H
