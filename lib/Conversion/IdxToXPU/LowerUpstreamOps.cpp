//===- LowerUpstreamOps.cpp - Copies, fills and host work on XPU ----------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Common/DeviceOps.h"
#include "Dialect/RT/RT.h"
#include "Lower.h"
#include "Operands.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::xpu;

bool xpu::isCopyOrFill(Operation *op) {
  // `constant` takes one scalar.
  return onlyMovesData(op) && !isa<ComplexType>(op->getOperand(0).getType());
}

static Int getBits(ImplicitLocOpBuilder &b, Value scalar) {
  Type type = scalar.getType();
  if (!type.isSignlessIntOrIndex()) {
    Type bits = b.getIntegerType(type.getIntOrFloatBitWidth());
    scalar =
        isa<FloatType>(type)
            ? b.createOrFold<arith::BitcastOp>(bits, scalar)
            : UnrealizedConversionCastOp::create(b, bits, scalar).getResult(0);
  }
  if (!type.isIndex())
    scalar = b.createOrFold<arith::IndexCastUIOp>(b.getIndexType(), scalar);
  return {b, scalar};
}

void xpu::lowerCopyOrFill(Library &library, Operation *op) {
  Value source = op->getOperand(0), dest = op->getOperand(1);
  bool isCopy = isa<MemRefType>(source.getType());
  if (isCopy)
    checkShape(library.b, op, "the source", source, getShape(library.b, dest));
  if (source == dest)
    return;
  write(library, dest, [&](const Array &result) {
    if (isCopy)
      library.copy(read(library, source), result);
    else
      library.fill(result, getBits(library.b, source));
  });
}

void xpu::runOnHost(Library &library, Operation *op) {
  ImplicitLocOpBuilder &b = library.b;
  if (auto linalg = dyn_cast<linalg::LinalgOp>(op))
    checkLoops(b, linalg);
  auto markAsHost = [&](auto each) {
    each->setAttr(rt::kHostAttrName, b.getUnitAttr());
    return each;
  };

  IRMapping copies;
  SmallVector<Value> allocations;
  for (Value operand : op->getOperands()) {
    if (!isa<MemRefType>(operand.getType()) || copies.contains(operand))
      continue;
    Value host = markAsHost(memref::AllocOp::create(
        b, memref::getMixedSizes(b, b.getLoc(), operand),
        getElementTypeOrSelf(operand)));
    Array array = read(library, operand);
    library.call("download", {},
                 {getBaseAddress(b, host), array,
                  array.size * array.element.getBytes()});
    copies.map(operand, host);
    allocations.push_back(host);
  }
  markAsHost(b.clone(*op, copies));

  for (Value dest : cast<DestinationStyleOpInterface>(op).getDpsInits()) {
    write(library, dest, [&](const Array &array) {
      library.call("upload", {},
                   {array, getBaseAddress(b, copies.lookup(dest)),
                    array.size * array.element.getBytes()});
    });
  }
  for (Value host : allocations)
    markAsHost(memref::DeallocOp::create(b, host));
}
