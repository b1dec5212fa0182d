//===- TilingInterfaceImpl.h - Tiling of the idx ops ----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_DIALECT_TRANSFORMS_TILINGINTERFACEIMPL_H
#define IDX_DIALECT_TRANSFORMS_TILINGINTERFACEIMPL_H

namespace mlir {
class DialectRegistry;

namespace idx {

/// Attaches `TilingInterface` to every op but `idx.sort_indices`.
void registerTilingInterfaceExternalModels(DialectRegistry &registry);

} // namespace idx
} // namespace mlir

#endif // IDX_DIALECT_TRANSFORMS_TILINGINTERFACEIMPL_H
