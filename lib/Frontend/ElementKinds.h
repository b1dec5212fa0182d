//===- ElementKinds.h - The element types of arrays -----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_FRONTEND_ELEMENTKINDS_H
#define IDX_LIB_FRONTEND_ELEMENTKINDS_H

#include "idx-c/Buffer.h"

namespace mlir {
class MLIRContext;
class Type;
} // namespace mlir

namespace mlir::idx::frontend {

/// Returns a name such as "uint8", or null if `element` is no type.
const char *getNumPyName(int32_t element);

Type getElementType(IdxElementType element, MLIRContext *context);

inline bool isInteger(IdxElementType element) {
  return element >= IdxElementI8 && element <= IdxElementU64;
}

/// Leaves out the 8-bit floats, in which nothing is computed.
inline bool isRealFloat(IdxElementType element) {
  return element >= IdxElementF16 && element <= IdxElementF64;
}

inline bool isComplex(IdxElementType element) {
  return element == IdxElementComplexF32 || element == IdxElementComplexF64;
}

/// Returns f32 for a 16-bit float, and otherwise `element`.
inline IdxElementType getComputedElement(IdxElementType element) {
  bool isHalf = element == IdxElementF16 || element == IdxElementBF16;
  return isHalf ? IdxElementF32 : element;
}

} // namespace mlir::idx::frontend

#endif // IDX_LIB_FRONTEND_ELEMENTKINDS_H
