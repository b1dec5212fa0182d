//===- Key.h - What tells calls apart -------------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_PYTHON_NATIVE_KEY_H
#define IDX_PYTHON_NATIVE_KEY_H

#include "Errors.h"

#include <vector>

namespace idxpy {

/// It differs for any two calls that could have different plans.
struct Key {
  Key() { kind.reserve(1024); }

  void add(char tag, int64_t number = 0);
  void addText(std::string_view text);
  void addOption(nb::handle value, int depth = 0);

  /// Adds an option that is a size, or a sequence of them.
  void addSizes(nb::handle value);

  /// Returns the bytes of `kind`, `extents` and `sizes`.
  std::string join() const;

  /// All but the extents of the arrays, and the sizes among the options.
  std::string kind;
  std::vector<int64_t> extents;
  std::vector<int64_t> sizes;
  /// False if an option is of a type whose value could change or hide.
  bool isComplete = true;

private:
  int64_t getInteger(nb::handle value);
};

} // namespace idxpy

#endif // IDX_PYTHON_NATIVE_KEY_H
