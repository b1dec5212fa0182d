//===- RT.cpp - The internal idx_rt dialect -------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/RT/RT.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"

using namespace mlir;
using namespace mlir::idx::rt;

#include "Dialect/RT/RTDialect.cpp.inc"

#define GET_OP_CLASSES
#include "Dialect/RT/RTOps.cpp.inc"

void RTDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/RT/RTOps.cpp.inc"
      >();
}
