//===- Launches.h - The launches that the runtime can make ----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_COMMON_LAUNCHES_H
#define IDX_LIB_CONVERSION_COMMON_LAUNCHES_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/Matchers.h"

namespace mlir::idx {

/// Fails with a diagnostic unless `launch` is of the kind that idx emits.
inline LogicalResult checkIsPlainLaunch(gpu::LaunchFuncOp launch) {
  Value otherSizes[] = {launch.getGridSizeY(), launch.getGridSizeZ(),
                        launch.getBlockSizeY(), launch.getBlockSizeZ()};
  if (llvm::all_of(otherSizes,
                   [](Value size) { return matchPattern(size, m_One()); }) &&
      launch.getGridSizeX().getType().isIndex() && !launch.hasClusterSize() &&
      !launch.getAsyncToken() && !launch.getAsyncObject() &&
      launch.getAsyncDependencies().empty())
    return success();
  return launch.emitOpError("must be one-dimensional, with index sizes and no "
                            "clusters or tokens");
}

} // namespace mlir::idx

#endif // IDX_LIB_CONVERSION_COMMON_LAUNCHES_H
