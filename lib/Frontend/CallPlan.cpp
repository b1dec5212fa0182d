//===- CallPlan.cpp - A checked call, before it is IR ---------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Frontend/CallPlan.h"

#include "idx-c/Program.h"

using namespace mlir;
using namespace mlir::idx::frontend;

SmallVector<int64_t> CallPlan::getSizes() const {
  SmallVector<int64_t> sizes;
  for (const Array &array : arrays)
    sizes.append(array.shape);
  sizes.append(numbers);
  return sizes;
}

SmallVector<int64_t>
CallPlan::getScalarArguments(ArrayRef<int64_t> known) const {
  SmallVector<int64_t> arguments;
  auto take = [&](ArrayRef<int64_t> sizes, bool areArguments) {
    for (int64_t size : sizes)
      if (known.consume_front() == IDX_DYNAMIC && areArguments)
        arguments.push_back(size);
  };
  for (const Array &array : arrays)
    take(array.shape, array.role == Array::Role::Temporary);
  take(numbers, /*areArguments=*/true);
  return arguments;
}
