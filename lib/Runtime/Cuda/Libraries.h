//===- Libraries.h - The loaded kernels of programs -----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// CUDA does not say when a graph is destroyed, so what one may refer to is kept
// for the life of the process.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_RUNTIME_CUDA_LIBRARIES_H
#define IDX_LIB_RUNTIME_CUDA_LIBRARIES_H

#include "Runtime/Core/Device.h"

namespace idxrt::cuda {

/// Gets the kernel of `launch`, loading it on its first use by any thread.
Error loadKernel(const Launch &launch, void *&kernel);

/// Keeps `library` loaded after its program is gone.
void keepForGraphs(void *library);

/// Returns a copy of a program's constant that outlasts the program.
const void *keepForGraphs(const void *constant, size_t size);

} // namespace idxrt::cuda

#endif // IDX_LIB_RUNTIME_CUDA_LIBRARIES_H
