//===- XpuABI.h - What XPU code calls -------------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Like those of `ABI/RuntimeABI.h`, these functions act on the running context.
// A failure stops the run, after which they do nothing and return 0.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_ABI_XPUABI_H
#define IDX_LIB_ABI_XPUABI_H

#include "ABI/XpuSupport.h"
#include "idx-c/Runtime.h"

namespace idxrt::xpu {

/// The device's addresses mean nothing to the host, so they are numbers.
using Address = int64_t;
using List = const int64_t *;

extern "C" {
#define IDX_XPU_FUNCTION(Result, Name, parameters, arguments)                  \
  IDX_CAPI_EXPORTED Result idxrtXpu##Name parameters;
#include "ABI/XpuFunctions.def"
}

} // namespace idxrt::xpu

#endif // IDX_LIB_ABI_XPUABI_H
