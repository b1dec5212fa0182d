//===- IdxDialect.cpp - The idx dialect and its attributes ----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "idx/Dialect/IR/Idx.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::idx;

#include "idx/Dialect/IR/IdxDialect.cpp.inc"
#include "idx/Dialect/IR/IdxEnums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "idx/Dialect/IR/IdxAttrs.cpp.inc"

void IdxDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "idx/Dialect/IR/IdxAttrs.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "idx/Dialect/IR/IdxOps.cpp.inc"
      >();
}

bool idx::isSummable(Type elementType) {
  return !elementType.isInteger(1) && !elementType.isFloat(8);
}
