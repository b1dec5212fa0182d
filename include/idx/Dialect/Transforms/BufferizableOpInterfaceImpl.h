//===- BufferizableOpInterfaceImpl.h - Bufferization of idx ops -----------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_DIALECT_TRANSFORMS_BUFFERIZABLEOPINTERFACEIMPL_H
#define IDX_DIALECT_TRANSFORMS_BUFFERIZABLEOPINTERFACEIMPL_H

namespace mlir {
class DialectRegistry;

namespace idx {
/// Lets one-shot bufferization handle the idx ops.
void registerBufferizableOpInterfaceExternalModels(DialectRegistry &registry);

/// Adds those models, and the ones of upstream's ops that `idx-bufferize`
/// needs.
void registerBufferizationDependencies(DialectRegistry &registry);
} // namespace idx
} // namespace mlir

#endif // IDX_DIALECT_TRANSFORMS_BUFFERIZABLEOPINTERFACEIMPL_H
