//===- Dialect.h - Registration for MLIR's C API --------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_C_DIALECT_H
#define IDX_C_DIALECT_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Declares `mlirGetDialectHandle__idx__`.
MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Idx, idx);

/// Adds the idx dialect, and the upstream dialects and interface models that
/// the pipelines use.
MLIR_CAPI_EXPORTED void
idxRegisterPipelineDependencies(MlirDialectRegistry registry);

/// Makes the passes and pipelines available to `mlirParsePassPipeline`.
MLIR_CAPI_EXPORTED void idxRegisterPassesAndPipelines(void);

#ifdef __cplusplus
}
#endif

#endif // IDX_C_DIALECT_H
