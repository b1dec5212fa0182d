//===- Summation.cpp - How one thread adds --------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToGPU/Kernel/Summation.h"

#include "Codegen/ControlFlow.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

Type kernels::getAccumulatorType(Type scalarType) {
  return scalarType.isFloat(16) ? Float32Type::get(scalarType.getContext())
                                : scalarType;
}

Value kernels::convertScalars(ImplicitLocOpBuilder &b, Value data,
                              Type scalarType) {
  Type from = getElementTypeOrSelf(data);
  if (from == scalarType)
    return data;
  auto vector = dyn_cast<VectorType>(data.getType());
  Type type = vector ? vector.clone(scalarType) : scalarType;
  if (from.getIntOrFloatBitWidth() < scalarType.getIntOrFloatBitWidth())
    return arith::ExtFOp::create(b, type, data);
  return arith::TruncFOp::create(b, type, data);
}

Value kernels::add(ImplicitLocOpBuilder &b, Value lhs, Value rhs) {
  if (isa<FloatType>(getElementTypeOrSelf(lhs)))
    return arith::AddFOp::create(b, lhs, rhs);
  return arith::AddIOp::create(b, lhs, rhs);
}

Value kernels::getNeutral(ImplicitLocOpBuilder &b, Type type) {
  Value zero = arith::ConstantOp::create(b, b.getZeroAttr(type));
  if (!isa<FloatType>(getElementTypeOrSelf(type)))
    return zero;
  return b.createOrFold<arith::NegFOp>(zero);
}

Value kernels::addTerms(Kernel &kernel, Value total, Int first, Int step,
                        Int end, TermReader read, int64_t batchSize) {
  ImplicitLocOpBuilder &b = kernel.getBuilder();
  Type wide = getElementTypeOrSelf(total);
  Value neutral = getNeutral(b, total.getType());
  auto addBatch = [&](Int start, Value sum) {
    // A term past the end is read as the first, which hits the cache.
    SmallVector<Bool> exists{true};
    SmallVector<Int> terms{start};
    for (int64_t ahead = 1; ahead < batchSize; ++ahead) {
      Int term = start + step * ahead;
      exists.push_back(ult(term, end));
      terms.push_back(select(exists.back(), term, start));
    }
    for (auto [data, counts] : llvm::zip_equal(read(terms), exists))
      sum = add(b, sum,
                selectValue(counts, convertScalars(b, data, wide), neutral));
    return sum;
  };
  return emitFold(b, kernel.getIndexType(), first, end, step * batchSize, total,
                  addBatch);
}

Value kernels::sumInBlocks(Kernel &kernel, Type type, Int first, Int end,
                           TermReader read) {
  constexpr int64_t kBlockSize = 128;
  ImplicitLocOpBuilder &b = kernel.getBuilder();
  Value neutral = getNeutral(b, type);
  return emitFold(b, kernel.getIndexType(), first, end, kBlockSize, neutral,
                  [&](Int start, Value total) {
                    Int stop = umin(start + kBlockSize, end);
                    return add(b, total,
                               addTerms(kernel, neutral, start, 1, stop, read));
                  });
}
