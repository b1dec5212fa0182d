//===- FusionOp.cpp - The ops that fusion makes ---------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/RT/RT.h"

using namespace mlir;
using namespace mlir::idx::rt;

LogicalResult FusionOp::verifyRegions() {
  Block &body = getBody().front();
  if (!llvm::equal(body.getArgumentTypes(), getOperandTypes()))
    return emitOpError("must have a block argument for each operand, of its "
                       "type");
  auto yield = dyn_cast<YieldOp>(body.back());
  if (!yield || yield.getValue().getType() != getDest().getType())
    return emitOpError("must yield a value of the type ")
           << getDest().getType();
  return success();
}

LogicalResult TransientOp::verify() {
  if (getType().getNumDynamicDims() == getSizes().size())
    return success();
  return emitOpError("must have a size for each dynamic extent of ")
         << getType() << ", but has " << getSizes().size();
}
