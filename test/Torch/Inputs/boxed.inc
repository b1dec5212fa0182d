//===- boxed.inc - Compares Boxed.h with PyTorch's headers ----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Torch/Boxed.h"

#include <ATen/core/dispatch/Dispatcher.h>
#include <torch/library.h>

using namespace idxpy;

static_assert(sizeof(boxed::Value) == sizeof(c10::IValue));
static_assert(offsetof(boxed::Value, tag) == offsetof(c10::IValue, tag));
static_assert(offsetof(c10::IValue, payload) == 0);
static_assert(boxed::Value::kTensor == uint32_t(c10::IValue::Tag::Tensor));
static_assert(std::is_same_v<torch::jit::Stack, std::vector<c10::IValue>>);
static_assert(offsetof(boxed::List, elements) ==
              offsetof(c10::detail::ListImpl, list));

static_assert(sizeof(boxed::Kernel) == sizeof(c10::KernelFunction));
static_assert(offsetof(c10::KernelFunction, boxed_kernel_func_) == 0);
static_assert(offsetof(boxed::Kernel, function) ==
              offsetof(c10::BoxedKernel, boxed_kernel_func_));
static_assert(std::is_same_v<c10::BoxedKernel::InternalBoxedKernelFunction,
                             void(c10::OperatorKernel *,
                                  const c10::OperatorHandle &,
                                  c10::DispatchKeySet, torch::jit::Stack *)>);

static_assert(sizeof(boxed::Registration) >= sizeof(torch::CppFunction));
static_assert(sizeof(boxed::Operator) == sizeof(c10::OperatorHandle));
static_assert(std::is_trivially_destructible_v<boxed::Operator> ==
              std::is_trivially_destructible_v<c10::OperatorHandle>);
static_assert(offsetof(c10::OperatorHandle, operatorDef_) == 0);
static_assert(offsetof(c10::Dispatcher::OperatorDef, op) == 0);
