//===- Npy.h - NumPy's .npy files -----------------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_TOOLS_IDX_RUN_NPY_H
#define IDX_TOOLS_IDX_RUN_NPY_H

#include "HostArray.h"

namespace idxrun {

/// Parses a file whose elements must be of `elementType`. The types that NumPy
/// lacks are stored as raw bytes, as `ml_dtypes` does.
llvm::Expected<HostArray> parseNpy(llvm::StringRef contents,
                                   int32_t elementType);

llvm::Expected<HostArray> readNpy(llvm::StringRef path, int32_t elementType);

void writeNpy(llvm::raw_ostream &os, const HostArray &array);

} // namespace idxrun

#endif // IDX_TOOLS_IDX_RUN_NPY_H
