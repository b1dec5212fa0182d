//===- runtime_ex.h - The model of the extended XPU runtime ---------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Stands in for the vendor's header of this name, of which nothing is modelled
// beyond the plain runtime.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_RUNTIME_XPU_MODEL_INCLUDE_XPU_RUNTIME_EX_H
#define IDX_LIB_RUNTIME_XPU_MODEL_INCLUDE_XPU_RUNTIME_EX_H

#include "xpu/runtime.h"

#endif // IDX_LIB_RUNTIME_XPU_MODEL_INCLUDE_XPU_RUNTIME_EX_H
