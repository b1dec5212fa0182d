//===- Binding.cpp - A dispatcher under another signature -----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Binding.h"

using namespace idxpy;

nb::object Binding::run(const nb::args &arguments, const Manner &manner) const {
  if (arguments.size() != numArguments)
    raise(PyExc_TypeError,
          "the operator takes " + std::to_string(numArguments) +
              " arguments, but got " + std::to_string(arguments.size()));
  auto get = [&](size_t source) -> nb::object {
    return source < numArguments ? arguments[source]
                                 : constants[source - numArguments];
  };
  nb::list operands, options;
  for (size_t source : operandSources) {
    nb::object operand = get(source);
    operands.append(nb::isinstance<nb::list>(operand) ? nb::tuple(operand)
                                                      : operand);
  }
  for (size_t source : optionSources)
    options.append(get(source));

  nb::list results =
      dispatcher.call(nb::tuple(operands), nb::tuple(options), manner);
  if (results.size() > 1)
    return nb::tuple(results);
  return results.size() == 1 ? nb::object(results[0]) : nb::none();
}
