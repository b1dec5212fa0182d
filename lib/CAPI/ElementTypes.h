//===- ElementTypes.h - Element types of the C API ------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CAPI_ELEMENTTYPES_H
#define IDX_LIB_CAPI_ELEMENTTYPES_H

#include "idx-c/Program.h"
#include "mlir/IR/Types.h"

namespace mlir::idx {

/// Returns the C API's name for `type`, if it has one.
std::optional<IdxElementType> getElementType(Type type);

/// Returns the alignment that elements of a valid type need.
size_t getElementAlignment(int32_t elementType);

} // namespace mlir::idx

#endif // IDX_LIB_CAPI_ELEMENTTYPES_H
