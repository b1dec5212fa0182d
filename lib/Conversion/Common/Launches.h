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
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Matchers.h"

namespace mlir::idx {

/// Starts the name of each module of idx's kernels. Unlike an attribute, a name
/// is kept by `gpu-module-to-binary`. All other modules are left to the user.
inline constexpr StringLiteral kKernelModuleName = "idx_kernels";

/// Starts the name of each function that `idx_rt.run_tasks` calls.
inline constexpr StringLiteral kTaskPrefix = "idx_task_";

inline bool isOwnLaunch(gpu::LaunchFuncOp launch) {
  return launch.getKernelModuleName().strref().starts_with(kKernelModuleName);
}

/// Returns those `gpu.module` or `gpu.binary` ops that hold idx's kernels.
template <typename Op>
SmallVector<Op> getOwnKernels(ModuleOp parent) {
  return llvm::filter_to_vector(parent.getOps<Op>(), [](Op op) {
    return op.getName().starts_with(kKernelModuleName);
  });
}

/// To be called once idx's kernels are gone from `parent`.
inline void dropUnusedContainerAttr(ModuleOp parent) {
  if (llvm::none_of(*parent.getBody(),
                    llvm::IsaPred<gpu::GPUModuleOp, gpu::BinaryOp>))
    parent->removeAttr(gpu::GPUDialect::getContainerModuleAttrName());
}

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
