//===- LowerUpstreamOps.cpp - Copies, fills and element-wise ops ----------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Bufferization puts copies and fills between the idx ops, and programs put
// arithmetic there. Their memory is the device's, so they need kernels too.
//
//===----------------------------------------------------------------------===//

#include "Conversion/Common/DeviceOps.h"
#include "Conversion/Common/Diagnostics.h"
#include "Emitters.h"
#include "Lower.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

/// Converts between a real element and the scalar that holds its bits.
static Value reinterpret(ImplicitLocOpBuilder &b, Value value, Type type) {
  Type from = value.getType();
  if (from == type)
    return value;
  if (isa<FloatType>(from) || isa<FloatType>(type))
    return arith::BitcastOp::create(b, type, value);
  if (!from.isSignlessIntOrIndex() || !type.isSignlessIntOrIndex())
    return UnrealizedConversionCastOp::create(b, type, value).getResult(0);
  if (type.isInteger(1))
    return arith::TruncIOp::create(b, type, value);
  return Int(b, value).materialize(b, type);
}

static Value toScalar(ImplicitLocOpBuilder &b, Value element) {
  return reinterpret(b, element, getScalarType(element.getType()));
}

namespace {
/// Evaluates the body of a `linalg` op for one of its results, lane by lane.
class BodyReader final : public Reader {
public:
  /// `operands` has a reader for each argument that the body uses.
  BodyReader(Block &body, SmallVector<ReaderPtr> operands, size_t result)
      : body(body), operands(std::move(operands)), result(result) {}

  SmallVector<Value> read(Kernel &kernel,
                          ArrayRef<Point> points) const override {
    auto loaded = llvm::map_to_vector(operands, [&](const ReaderPtr &operand) {
      return operand ? operand->read(kernel, points) : SmallVector<Value>();
    });
    return llvm::map_to_vector(llvm::seq(points.size()), [&](size_t slot) {
      SmallVector<Value> lanes;
      for (unsigned lane : llvm::seq(kernel.getLanes()))
        lanes.push_back(evaluate(kernel, loaded, slot, lane));
      return kernel.fromLanes(lanes);
    });
  }

private:
  Value evaluate(Kernel &kernel, ArrayRef<SmallVector<Value>> loaded,
                 size_t slot, unsigned lane) const {
    ImplicitLocOpBuilder &b = kernel.getBuilder();
    IRMapping mapping;
    for (auto [argument, data] : llvm::zip_equal(body.getArguments(), loaded))
      if (!data.empty())
        mapping.map(argument, reinterpret(b, kernel.getLane(data[slot], lane),
                                          argument.getType()));
    for (Operation &op : body.without_terminator())
      b.clone(op, mapping);
    return toScalar(
        b, mapping.lookupOrDefault(body.getTerminator()->getOperand(result)));
  }

  Block &body;
  SmallVector<ReaderPtr> operands;
  size_t result;
};
} // namespace

//===----------------------------------------------------------------------===//
// What can be lowered
//===----------------------------------------------------------------------===//

LogicalResult kernels::checkUpstreamOp(Operation *op) {
  for (Value operand : op->getOperands()) {
    Type type = getElementTypeOrSelf(operand);
    if (!isDeviceElement(type) ||
        (isa<ComplexType>(type) && !onlyMovesData(op)))
      return op->emitOpError("cannot run on a GPU with elements of type ")
             << type;
  }
  if (onlyMovesData(op))
    return success();

  auto linalg = cast<linalg::LinalgOp>(op);
  for (OpOperand &operand : op->getOpOperands()) {
    AffineMap map = linalg.getMatchingIndexingMap(&operand);
    if (linalg.isDpsInit(&operand)
            ? !map.isPermutation()
            : !map.isProjectedPermutation(/*allowZeroInResults=*/true))
      return op->emitOpError("must be element-wise to run on a GPU, but "
                             "operand #")
             << operand.getOperandNumber() << " has the indexing map "
             << AffineMapAttr::get(map);
  }
  for (Operation &inner : linalg.getBlock()->without_terminator())
    if (!isa_and_present<arith::ArithDialect>(inner.getDialect()))
      return op->emitOpError("may hold only 'arith' ops to run on a GPU, but "
                             "holds '")
             << inner.getName() << "'";
  return success();
}

//===----------------------------------------------------------------------===//
// Lowering
//===----------------------------------------------------------------------===//

static void lowerCopyOrFill(Lowering &lowering, Value source, Value memref) {
  ImplicitLocOpBuilder &b = lowering.b;
  Array dest = Array::get(b, memref, getShape(b, memref));
  emitMap(lowering, "dest", dest, [&](Space &space) {
    if (isa<MemRefType>(source.getType())) {
      checkShape(b, lowering.op, "the source", source, dest.shape);
      return readArray(space, Array::get(b, source, dest.shape));
    }
    if (dest.numParts == 1)
      return readElement(space, toScalar(b, source));
    return readElement(space, {b.createOrFold<complex::ReOp>(source),
                               b.createOrFold<complex::ImOp>(source)});
  });
}

/// Returns a shaped operand of `op` with one axis for each loop.
static Array getLoopArray(ImplicitLocOpBuilder &b, linalg::LinalgOp op,
                          OpOperand &operand, ArrayRef<Int> loops) {
  ArrayRef<AffineExpr> axes = op.getMatchingIndexingMap(&operand).getResults();
  Shape shape = getShape(b, operand.get());
  for (auto [extent, axis] : llvm::zip_equal(shape, axes))
    if (auto loop = dyn_cast<AffineDimExpr>(axis))
      extent = loops[loop.getPosition()];

  Array array = Array::get(b, operand.get(), shape);
  Shape strides(loops.size());
  for (auto [stride, axis] : llvm::zip_equal(array.strides, axes))
    if (auto loop = dyn_cast<AffineDimExpr>(axis))
      strides[loop.getPosition()] = stride;
  array.shape = Shape(loops);
  array.strides = strides;
  return array;
}

static void lowerElementwise(Lowering &lowering, linalg::LinalgOp op) {
  ImplicitLocOpBuilder &b = lowering.b;
  Shape loops = checkLoops(b, op);

  SmallVector<Array, 0> arrays(op->getNumOperands());
  unsigned widest = 1;
  for (auto [array, operand] : llvm::zip_equal(arrays, op->getOpOperands())) {
    if (op.isScalar(&operand))
      continue;
    array = getLoopArray(b, op, operand, loops);
    widest = std::max(widest, array.buffer.getScalarBytes());
  }

  // Sources are made in the order of the results.
  size_t nextResult = 0;
  auto makeSource = [&](Space &space) -> ReaderPtr {
    SmallVector<ReaderPtr> readers;
    for (OpOperand *operand : op.getOpOperandsMatchingBBargs()) {
      if (!op.payloadUsesValueFromOperand(operand))
        readers.emplace_back();
      else if (op.isScalar(operand))
        readers.push_back(readElement(space, toScalar(b, operand->get())));
      else
        readers.push_back(
            readArray(space, arrays[operand->getOperandNumber()]));
    }
    return std::make_unique<BodyReader>(*op.getBlock(), std::move(readers),
                                        nextResult++);
  };
  SmallVector<MapDescription::Result, 1> results;
  for (OpOperand &dest : op.getDpsInitsMutable())
    results.push_back({arrays[dest.getOperandNumber()], makeSource});
  emitMap(lowering, "outputs", MapDescription(results, widest));
}

void kernels::lowerUpstreamOp(Lowering &lowering) {
  Operation *op = lowering.op;
  if (onlyMovesData(op))
    lowerCopyOrFill(lowering, op->getOperand(0), op->getOperand(1));
  else
    lowerElementwise(lowering, cast<linalg::LinalgOp>(op));
}
