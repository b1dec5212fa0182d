//===- Search.cpp - Binary searches in a kernel ---------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToGPU/Kernel/Search.h"

#include "Codegen/ControlFlow.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

Int kernels::findLast(Kernel &kernel, Int bits, function_ref<Bool(Int)> holds) {
  ImplicitLocOpBuilder &b = kernel.getBuilder();
  Type type = kernel.getIndexType();
  auto tryBit = [&](Int done, Value reached) {
    Int last(b, reached);
    Int next = last + (1 << (bits - 1 - done));
    return select(holds(next), next, last).getValue();
  };
  return {b,
          emitFold(b, type, 0, bits, 1, Int(0).materialize(b, type), tryBit)};
}

/// Doubles a step until it leaves the run, then halves it to find the end. So a
/// short run takes a load or two, and a long one their logarithm.
Int kernels::findEnd(Kernel &kernel, Int head,
                     function_ref<Bool(Int)> isInRun) {
  auto reaches = [&](Int distance) { return isInRun(head + distance); };
  Int bits = emitWhile(
      kernel.getBuilder(), kernel.getIndexType(), 0,
      [&](Int tried) { return reaches(1 << tried); },
      [](Int tried) { return tried + 1; });
  return head + findLast(kernel, bits, reaches) + 1;
}
