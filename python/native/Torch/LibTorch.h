//===- LibTorch.h - The functions of a loaded PyTorch ---------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// They are looked up, so that one build serves every release and needs none.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_PYTHON_NATIVE_TORCH_LIBTORCH_H
#define IDX_PYTHON_NATIVE_TORCH_LIBTORCH_H

#include "Torch/Boxed.h"

#include <memory>
#include <string>

namespace idxpy::libtorch {

/// What a filter may know of a tensor.
struct Tensor {
  /// Returns whether `value` is a tensor, and not the undefined one.
  static bool isIn(const boxed::Value &value);

  explicit Tensor(const boxed::Value &value);

  int64_t countElements() const;
  int64_t getElementSize() const;

  /// The number of its `ScalarType`.
  int32_t dtype = 0;
  int64_t rank = 0;
  const int64_t *shape = nullptr;
  const int64_t *strides = nullptr;
};

/// An overload of one of ATen's operators, and one of its dispatch keys.
struct Slot {
  /// Returns the kernel that was last registered here.
  boxed::Kernel getKernel() const;

  /// Registers `function` until the result is destroyed.
  std::shared_ptr<void> registerKernel(boxed::Kernel::Function function) const;

  std::string name;
  std::string overload;
  std::string keyName;
  uint16_t key;
};

} // namespace idxpy::libtorch

#endif // IDX_PYTHON_NATIVE_TORCH_LIBTORCH_H
