//===- IdxDialect.cpp - The idx dialect and its attributes ----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "idx/Dialect/IR/Idx.h"

#include "Dialect/IR/Bytecode.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/TilingInterface.h"
#include "mlir/Transforms/InliningUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::idx;

#include "idx/Dialect/IR/IdxDialect.cpp.inc"
#include "idx/Dialect/IR/IdxEnums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "idx/Dialect/IR/IdxAttrs.cpp.inc"

namespace {
struct IdxInlinerInterface final : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final {
    return true;
  }
};
} // namespace

void IdxDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "idx/Dialect/IR/IdxAttrs.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "idx/Dialect/IR/IdxOps.cpp.inc"
      >();
  addInterfaces<IdxBytecodeInterface, IdxInlinerInterface>();
  declarePromisedInterfaces<bufferization::BufferizableOpInterface,
#define GET_OP_LIST
#include "idx/Dialect/IR/IdxOps.cpp.inc"
                            >();
  declarePromisedInterfaces<TilingInterface, GatherOp, ScatterAddOp, ScatterOp,
                            ScatterReduceOp, SegmentIdsOp, SegmentOffsetsOp,
                            SumToOp, IndexPutGradOp, StridedSliceGradOp,
                            SelectGradOp>();
}

Operation *IdxDialect::materializeConstant(OpBuilder &builder, Attribute value,
                                           Type type, Location loc) {
  return arith::ConstantOp::materialize(builder, value, type, loc);
}

bool idx::isElement(Type type) {
  if (auto complex = dyn_cast<ComplexType>(type))
    return complex.getElementType().isF32() || complex.getElementType().isF64();
  return type.isIndex() || type.isInteger(1) ||
         (type.isIntOrFloat() &&
          llvm::is_contained({8U, 16U, 32U, 64U},
                             type.getIntOrFloatBitWidth()));
}

bool idx::isSummable(Type elementType) {
  return !elementType.isInteger(1) && !elementType.isFloat(8);
}

bool idx::isCombinable(CombinerKind kind, Type elementType) {
  if (!hasWinner(kind))
    return isSummable(elementType);
  return kind == CombinerKind::Last ||
         !(isa<ComplexType>(elementType) || elementType.isFloat(8));
}
