//===- Arrays.cpp - Tensors and memrefs alike -----------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Arrays.h"

#include "Codegen/Scalars.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::idx;

static bool isTensor(Value array) { return isa<TensorType>(array.getType()); }

Value idx::createArray(ImplicitLocOpBuilder &b, Value like, Type elementType,
                       ArrayRef<Int> shape) {
  if (isTensor(like))
    return tensor::EmptyOp::create(b, asFoldResults(b, shape), elementType);
  return memref::AllocOp::create(b, asFoldResults(b, shape), elementType);
}

void idx::releaseArray(ImplicitLocOpBuilder &b, Value array) {
  if (!isTensor(array))
    memref::DeallocOp::create(b, array);
}

Value idx::load(ImplicitLocOpBuilder &b, Value array, ArrayRef<Int> point) {
  if (isTensor(array))
    return tensor::ExtractOp::create(b, array, asIndices(b, point));
  return memref::LoadOp::create(b, array, asIndices(b, point));
}

Value idx::store(ImplicitLocOpBuilder &b, Value element, Value array,
                 ArrayRef<Int> point) {
  if (isTensor(array))
    return tensor::InsertOp::create(b, element, array, asIndices(b, point));
  memref::StoreOp::create(b, element, array, asIndices(b, point));
  return array;
}

SmallVector<OpFoldResult> idx::getOffsets(ImplicitLocOpBuilder &b, Value array,
                                          const Box &box) {
  SmallVector<OpFoldResult> offsets;
  // Upstream's verifiers refuse any static offset on an empty axis.
  for (auto [offset, extent] : llvm::zip_equal(
           box.offsets, cast<ShapedType>(array.getType()).getShape()))
    offsets.push_back(extent == 0 ? offset.asIndex(b) : offset.asFoldResult(b));
  return offsets;
}

static SmallVector<OpFoldResult> getStrides(ImplicitLocOpBuilder &b,
                                            const Box &box) {
  return SmallVector<OpFoldResult>(box.sizes.size(), b.getIndexAttr(1));
}

Value idx::getSlice(ImplicitLocOpBuilder &b, Value array, const Box &box) {
  auto offsets = getOffsets(b, array, box), sizes = asFoldResults(b, box.sizes);
  if (isTensor(array))
    return tensor::ExtractSliceOp::create(b, array, offsets, sizes,
                                          getStrides(b, box));
  return memref::SubViewOp::create(b, array, offsets, sizes,
                                   getStrides(b, box));
}

Value idx::putSlice(ImplicitLocOpBuilder &b, Value slice, Value array,
                    const Box &box) {
  if (!isTensor(array))
    return array;
  auto offsets = getOffsets(b, array, box), sizes = asFoldResults(b, box.sizes);
  return tensor::InsertSliceOp::create(b, slice, array, offsets, sizes,
                                       getStrides(b, box));
}

Value idx::getUpdated(DestinationStyleOpInterface op, unsigned position) {
  return op->getNumResults() ? op->getResult(position)
                             : op.getDpsInits()[position];
}

Value idx::clear(ImplicitLocOpBuilder &b, Value array) {
  return getUpdated(linalg::FillOp::create(
      b, getZero(b, getElementTypeOrSelf(array)), array));
}

Value idx::copyArray(ImplicitLocOpBuilder &b, Value source, Value dest) {
  return getUpdated(linalg::CopyOp::create(b, source, dest));
}
