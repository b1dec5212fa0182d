//===- Fork.h - A choice between two of PyTorch's kernels -----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A kernel in Python costs several microseconds, even if it only declines. So a
// *fork* stands in front of it, and sends the calls that it has no use for
// straight to PyTorch's own, without the GIL.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_PYTHON_NATIVE_TORCH_FORK_H
#define IDX_PYTHON_NATIVE_TORCH_FORK_H

#include <nanobind/nanobind.h>

namespace idxpy {

/// Adds `Filter` and `Fork` to `module`.
void bindForks(nanobind::module_ &module);

} // namespace idxpy

#endif // IDX_PYTHON_NATIVE_TORCH_FORK_H
