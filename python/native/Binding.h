//===- Binding.h - A dispatcher under another signature -------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_PYTHON_NATIVE_BINDING_H
#define IDX_PYTHON_NATIVE_BINDING_H

#include "Dispatcher.h"

namespace idxpy {

/// Takes the arguments of a framework's operator as they come, so that no
/// Python code need put them in order.
class Binding {
public:
  /// A source is the position of one of `numArguments` arguments, or of one of
  /// the `constants`, which follow them.
  Binding(Dispatcher &dispatcher, size_t numArguments, nb::tuple constants,
          std::vector<size_t> operandSources, std::vector<size_t> optionSources)
      : dispatcher(dispatcher), numArguments(numArguments),
        constants(std::move(constants)),
        operandSources(std::move(operandSources)),
        optionSources(std::move(optionSources)) {}

  /// Returns None, the one new array, or a tuple of them.
  nb::object call(const nb::args &arguments) const {
    return run(arguments, {});
  }

  /// Like `call`, for arrays that come from a compiled graph or a kernel.
  nb::object launch(const nb::args &arguments) const {
    return run(arguments, {nb::none(), /*isTrusted=*/true, assertsOnDevice});
  }

  /// That of the `Manner` of every launch.
  static inline bool assertsOnDevice = false;

private:
  nb::object run(const nb::args &arguments, const Manner &manner) const;

  Dispatcher &dispatcher;
  size_t numArguments;
  nb::tuple constants;
  std::vector<size_t> operandSources;
  std::vector<size_t> optionSources;
};

} // namespace idxpy

#endif // IDX_PYTHON_NATIVE_BINDING_H
