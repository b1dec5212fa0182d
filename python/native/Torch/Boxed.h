//===- Boxed.h - PyTorch's boxed calling convention -----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// PyTorch's stable C interface can register a kernel, but cannot call the one
// that it replaced, nor take an operator that has a `Scalar`. So this states
// the little of the C++ interface that is needed to choose between two kernels.
// It is the same in every supported release, whose headers a test compares it
// with.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_PYTHON_NATIVE_TORCH_BOXED_H
#define IDX_PYTHON_NATIVE_TORCH_BOXED_H

#include <cstddef>
#include <cstdint>

namespace idxpy::boxed {

/// A `c10::IValue`. If it holds a tensor, its address is that tensor's handle.
struct Value {
  static constexpr uint32_t kTensor = 1;

  union {
    int64_t integer;
    bool flag;
    const struct List *list;
  };
  uint32_t tag;
};

/// The start of a `std::vector` of them, such as the stack of a call.
struct Values {
  const Value *begin() const { return first; }
  const Value *end() const { return last; }

  const Value *first;
  const Value *last;
};

/// The start of a `c10::detail::ListImpl`.
struct List {
  void *virtualTable;
  uint64_t referenceCounts;
  Values elements;
};

/// A `c10::KernelFunction`, whose other fields may be null.
struct Kernel {
  using Function = void (*)(void *functor, const void *op, uint64_t keys,
                            Values *stack);

  void *functor;
  Function function;
  void *others[3];
};

/// A `c10::OperatorHandle`, whose destructor has it returned in memory.
struct Operator {
  ~Operator() {} // NOLINT(modernize-use-equals-default)

  void *entry;
  void *iterator;
};

/// Room for a `torch::CppFunction`.
struct alignas(std::max_align_t) Registration {
  std::byte bytes[256];
};

} // namespace idxpy::boxed

#endif // IDX_PYTHON_NATIVE_TORCH_BOXED_H
