//===- Domain.h - Arrays that are laid over a space of points -------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IMPORT_COMMON_DOMAIN_H
#define IDX_LIB_CONVERSION_IMPORT_COMMON_DOMAIN_H

#include "Codegen/Arrays.h"
#include "idx/Dialect/IR/Idx.h"
#include "mlir/Dialect/Utils/ReshapeOpsUtils.h"

namespace mlir::idx {

/// Returns whether an idx op can take data of `type`.
bool isDataTensor(Type type);

inline RankedTensorType getTensorType(Value tensor) {
  return cast<RankedTensorType>(tensor.getType());
}

/// Each is an axis of a domain, or a constant.
using Subscripts = SmallVector<AffineExpr, 4>;
using Axes = SmallVector<int64_t>;

/// Returns the subscripts of an array that has the shape of its domain.
Subscripts getWholePoint(MLIRContext *context, int64_t rank);

/// Returns the axis that `subscript` is, if it is one. It may be null.
std::optional<int64_t> getAxis(AffineExpr subscript);

/// A value for each point of a domain: `array[subscripts]` or, without an
/// array, the one subscript itself as an `index`.
struct Spread {
  static Spread count(AffineExpr subscript) { return {Value(), {subscript}}; }
  static Spread whole(Value array);

  bool operator==(const Spread &other) const {
    return array == other.array && subscripts == other.subscripts;
  }

  Value array;
  Subscripts subscripts;
};

/// Returns the axes along which any of `spreads` varies, in ascending order.
Axes getUsedAxes(ArrayRef<Spread> spreads);

/// The points that an imported op walks. An array may be larger than they are.
struct Domain {
  using Body = function_ref<Value(ValueRange elements)>;

  /// Emits `body` for each point along `axes`, which ascend and include those
  /// of the inputs.
  Spread compute(ArrayRef<int64_t> axes, Type type, ArrayRef<Spread> inputs,
                 Body body) const;

  /// Likewise, along the axes of the inputs alone.
  Spread compute(Type type, ArrayRef<Spread> inputs, Body body) const {
    return compute(getUsedAxes(inputs), type, inputs, body);
  }

  /// Returns `spread` with its elements repeated along `axes`.
  Spread broadcast(const Spread &spread, ArrayRef<int64_t> axes) const;

  /// Returns a tensor with one axis for each of `axes`, which ascend. Its
  /// extent is 1 where `spread` does not vary.
  Value align(const Spread &spread, ArrayRef<int64_t> axes) const;

  /// Returns whether `subscript` is known to stay within an axis of `array`.
  bool staysWithin(AffineExpr subscript, Value array, int64_t axis) const;

  /// Returns `spread` with no more of its array than is read.
  Spread trim(const Spread &spread) const;

  Value createEmpty(ArrayRef<int64_t> axes, Type elementType) const;

  Axes getAxes() const {
    return llvm::to_vector(llvm::seq<int64_t>(extents.size()));
  }

  ImplicitLocOpBuilder &b;
  Shape extents;
};

/// Returns whether `extent` is known to be that of an axis of `array`.
bool isExtentOf(Int extent, Value array, int64_t axis);

/// Returns whether `box` is known to be all of `array`.
bool isAllOf(const Box &box, Value array);

/// Returns the one group that has all of `rank` axes, which is not 0.
SmallVector<ReassociationIndices> groupAllAxes(int64_t rank);

/// Returns the elements of `tensor` along one axis.
Value flatten(ImplicitLocOpBuilder &b, Value tensor);

/// Gives `tensor` an extent of 1 at each of `unitAxes`, which ascend.
Value insertUnitAxes(ImplicitLocOpBuilder &b, Value tensor,
                     ArrayRef<int64_t> unitAxes);

/// Undoes `insertUnitAxes`.
Value dropUnitAxes(ImplicitLocOpBuilder &b, Value tensor,
                   ArrayRef<int64_t> unitAxes);

} // namespace mlir::idx

#endif // IDX_LIB_CONVERSION_IMPORT_COMMON_DOMAIN_H
