//===- LowerUpstreamOps.cpp - Copies, fills and host work on XPU ----------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Common/DeviceOps.h"
#include "Conversion/IdxToXPU/Lowerings.h"
#include "Conversion/IdxToXPU/Operands.h"
#include "Dialect/RT/RT.h"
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

namespace {
/// Copies of memrefs on the host, which last as long as this does.
class HostCopies {
public:
  HostCopies(Library &library, ValueRange values) : b(library.b) {
    for (Value value : values) {
      if (!isa<MemRefType>(value.getType()) || copies.contains(value))
        continue;
      Value host = markAsHost(memref::AllocOp::create(
          b, memref::getMixedSizes(b, b.getLoc(), value),
          getElementTypeOrSelf(value)));
      Array array = read(library, value);
      library.call("download", {},
                   {getBaseAddress(b, host), array,
                    array.size * array.element.getBytes()});
      copies.map(value, host);
      allocations.push_back(host);
    }
  }

  ~HostCopies() {
    for (Value host : allocations)
      markAsHost(memref::DeallocOp::create(b, host));
  }

  Value get(Value original) const { return copies.lookup(original); }

  /// Emits a clone of `op` that the host runs on the copies.
  Operation *clone(Operation *op) { return markAsHost(b.clone(*op, copies)); }

private:
  template <typename Op>
  Op markAsHost(Op op) {
    op->setAttr(rt::kHostAttrName, b.getUnitAttr());
    return op;
  }

  ImplicitLocOpBuilder &b;
  IRMapping copies;
  SmallVector<Value> allocations;
};
} // namespace

void xpu::runOnHost(Library &library, Operation *op) {
  ImplicitLocOpBuilder &b = library.b;
  if (auto linalg = dyn_cast<linalg::LinalgOp>(op))
    checkLoops(b, linalg);
  HostCopies copies(library, op->getOperands());
  copies.clone(op);
  for (Value dest : cast<DestinationStyleOpInterface>(op).getDpsInits()) {
    write(library, dest, [&](const Array &array) {
      library.call("upload", {},
                   {array, getBaseAddress(b, copies.get(dest)),
                    array.size * array.element.getBytes()});
    });
  }
}

void xpu::checkPromisesOnHost(Library &library, ScatterOpInterface op) {
  if (!op.getSorted() && !op.getUnique() && !op.getOrder())
    return;
  SmallVector<Value> needed(op.getIndices());
  if (op.getOrder())
    needed.push_back(op.getOrder());
  HostCopies(library, needed)
      .clone(op)
      ->setAttr(rt::kOnlyChecksAttrName, library.b.getUnitAttr());
}
