//===- LowerUpstreamOps.cpp - Copies, fills and element-wise ops ----------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Bufferization puts copies and fills between the idx ops, and programs put
// arithmetic there. They get kernels too.
//
//===----------------------------------------------------------------------===//

#include "Codegen/Diagnostics.h"
#include "Conversion/Common/DeviceOps.h"
#include "Conversion/Common/Transients.h"
#include "Conversion/Kernels/Lower/Lower.h"
#include "Conversion/Kernels/Lower/Sources.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

//===----------------------------------------------------------------------===//
// What can be lowered
//===----------------------------------------------------------------------===//

/// Such a cast is the only way for `arith` to reach an unsigned element.
static bool changesOnlySignedness(Operation *op) {
  if (!isa<UnrealizedConversionCastOp>(op) || op->getNumOperands() != 1 ||
      op->getNumResults() != 1)
    return false;
  auto from = dyn_cast<IntegerType>(op->getOperand(0).getType());
  return from && op->getResult(0).getType().isInteger(from.getWidth());
}

bool kernels::canRunInKernel(Operation *op) {
  // LLVM has neither these ops nor integers without bits.
  if (isa<arith::ScalingExtFOp, arith::ScalingTruncFOp>(op) ||
      llvm::any_of(op->getResultTypes(),
                   [](Type type) { return type.isInteger(0); }))
    return false;
  return isa_and_present<arith::ArithDialect>(op->getDialect()) ||
         isa<linalg::IndexOp>(op) || changesOnlySignedness(op) || isCheck(op) ||
         isa<complex::AddOp, complex::ConstantOp, complex::CreateOp,
             complex::ImOp, complex::MulOp, complex::ReOp, complex::SubOp>(op);
}

bool kernels::isKernelOperand(Operation *op, Value operand) {
  Type type = operand.getType();
  return isElement(getElementTypeOrSelf(type)) &&
         (!isa<ComplexType>(type) || onlyMovesData(op));
}

//===----------------------------------------------------------------------===//
// Lowering
//===----------------------------------------------------------------------===//

static void lowerCopyOrFill(Emitter &emitter, Value source, Value memref) {
  ImplicitLocOpBuilder &b = emitter.b;
  Array dest = Array::get(b, memref, getShape(b, memref));
  emitter.emitMap("dest", dest, [&](Space &space) {
    if (isa<MemRefType>(source.getType())) {
      checkShape(b, emitter.op, "the source", source, dest.shape);
      return readArray(space, Array::get(b, source, dest.shape));
    }
    if (dest.numParts == 1)
      return readElement(space, toScalar(b, source));
    return readElement(space, {b.createOrFold<complex::ReOp>(source),
                               b.createOrFold<complex::ImOp>(source)});
  });
}

static void lowerElementwise(Emitter &emitter, linalg::LinalgOp op) {
  ImplicitLocOpBuilder &b = emitter.b;
  Shape loops = checkLoops(b, op);

  auto sources = Source::get(emitter, op, loops, Reports::OnRead);
  SmallVector<MapResult, 1> results;
  for (auto [dest, source] : llvm::zip_equal(op.getDpsInitsMutable(), sources))
    results.push_back({getLoopArray(b, op, dest, loops), source.makeReader});
  emitter.emitMap("outputs",
                  MapDescription(results, sources.front().widestScalarBytes));
}

/// Returns whether each point of the loops has its own real results.
static bool isMap(linalg::LinalgOp op) {
  return llvm::all_of(op->getOpOperands(), [&](OpOperand &operand) {
    AffineMap map = op.getMatchingIndexingMap(&operand);
    return !isa<ComplexType>(getElementTypeOrSelf(operand.get())) &&
           (op.isDpsInit(&operand)
                ? map.isPermutation()
                : map.isProjectedPermutation(/*allowZeroInResults=*/true));
  });
}

void kernels::lowerUpstreamOp(Emitter &emitter) {
  Operation *op = emitter.op;
  if (onlyMovesData(op) && !getProducer(op->getOperand(0)))
    lowerCopyOrFill(emitter, op->getOperand(0), op->getOperand(1));
  else if (auto linalg = cast<linalg::LinalgOp>(op); isMap(linalg))
    lowerElementwise(emitter, linalg);
  else
    lowerToLoops(emitter);
}
