//===- Invocation.h - One call of a compiled function ---------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Compiled code takes and returns *words* of 8 bytes: one for a scalar, and for
// an array the fields of its memref descriptor.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_RUNTIME_CORE_INVOCATION_H
#define IDX_LIB_RUNTIME_CORE_INVOCATION_H

#include "Runtime/Core/Arguments.h"
#include "Runtime/Core/Context.h"

namespace idxrt {

using Entry = void (*)(const int64_t *arguments, int64_t *results);

/// What an object file knows of one of its functions. Each field is one word.
struct CompiledFunction {
  int64_t abiVersion;
  /// A `Target`.
  int64_t target;
  Prototype prototype;
  Entry entry;
};

class Invocation {
public:
  Invocation(const Prototype &prototype, Context &context)
      : prototype(prototype), context(context) {}

  /// Checks the arguments and the context, and takes the former.
  Error bind(Target target, const IdxBuffer *arguments, size_t numArguments);

  /// Returns the positions of the tensors that are not dense, which the entry
  /// must have been compiled for.
  const std::vector<unsigned> &getStridedTensors() const { return strided; }

  /// `results` has room for all of them.
  Error call(Entry function, IdxBuffer *results);

  /// Gets the most scratch that the call would hold.
  Error measure(Entry function, size_t &peak);

private:
  static void run(void *self);

  Prototype prototype;
  Context &context;
  Entry entry = nullptr;
  /// Those of the arguments, and from `firstResult` on those of the results.
  std::vector<int64_t> words;
  size_t firstResult = 0;
  std::vector<unsigned> strided;
};

} // namespace idxrt

#endif // IDX_LIB_RUNTIME_CORE_INVOCATION_H
