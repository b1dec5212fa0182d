//===- Control.h - What the model offers beyond the vendor's API ----------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_RUNTIME_XPU_MODEL_CONTROL_H
#define IDX_LIB_RUNTIME_XPU_MODEL_CONTROL_H

#include "ABI/XpuSupport.h"
#include "idx-c/Runtime.h"
#include "xpu/xdnn.h"

#include <string>

namespace idxrt::xpu::model {

/// Chooses the architecture that `context` imitates. A new one is KL3.
void setArch(baidu::xpu::api::Context *context, Arch arch);

/// Returns and clears the reason for the calling thread's latest failure.
std::string takeComplaint();

} // namespace idxrt::xpu::model

// Hooks for tests, which act on all threads together. The fallible calls are
// the runtime's functions but `xpu_strerror`, `create_context`, the allocations
// of guards, and the operators.
extern "C" {

/// Makes the fallible call `n` from now fail once; 0 is the next. A negative
/// `n` disarms. A failed `xpu_wait` drops its work, and a failed `xpu_free`
/// still releases the memory.
IDX_CAPI_EXPORTED void idxXpuModelFailCall(int64_t n);

/// Returns the name of the call that the last arming made fail, or "".
IDX_CAPI_EXPORTED const char *idxXpuModelGetFailedCall(void);

/// Starts to record the names of the fallible calls.
IDX_CAPI_EXPORTED void idxXpuModelStartTrace(void);

/// Stops recording, and returns the names with spaces between. The text lasts
/// until this is called again.
IDX_CAPI_EXPORTED const char *idxXpuModelTakeTrace(void);

/// Returns how many allocations, guards and contexts are alive.
IDX_CAPI_EXPORTED int64_t idxXpuModelCountLive(void);
}

#endif // IDX_LIB_RUNTIME_XPU_MODEL_CONTROL_H
