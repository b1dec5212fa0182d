//===- Dialect.cpp - Registration for MLIR's C API ------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "idx-c/Dialect.h"

#include "idx/Dialect/IR/Idx.h"
#include "idx/Registration.h"
#include "mlir/CAPI/Registration.h"

MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(Idx, idx, mlir::idx::IdxDialect)

void idxRegisterPipelineDependencies(MlirDialectRegistry registry) {
  mlir::idx::registerPipelineDependencies(*unwrap(registry));
}

void idxRegisterPassesAndPipelines() {
  mlir::idx::registerPassesAndPipelines();
}
