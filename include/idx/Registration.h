//===- Registration.h - Making idx known to a tool ------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_REGISTRATION_H
#define IDX_REGISTRATION_H

namespace mlir {
class DialectRegistry;

namespace idx {

/// Adds the idx dialect, and the upstream dialects and interface models that
/// the pipelines use.
void registerPipelineDependencies(DialectRegistry &registry);

/// Lets the ops of StableHLO, torch-mlir and IREE be parsed in generic form.
/// It skips a dialect that `registry` has, so add the real ones first.
void registerStandInDialects(DialectRegistry &registry);

/// Makes the passes and pipelines available by name. Later calls do nothing.
void registerPassesAndPipelines();

} // namespace idx
} // namespace mlir

#endif // IDX_REGISTRATION_H
