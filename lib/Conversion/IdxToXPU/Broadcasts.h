//===- Broadcasts.h - Broadcasting, and the sums that undo it -------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOXPU_BROADCASTS_H
#define IDX_LIB_CONVERSION_IDXTOXPU_BROADCASTS_H

#include "Conversion/IdxToXPU/Library.h"

namespace mlir::idx::xpu {

/// Broadcasts a non-empty array of bools or i64 to a shape of the same rank.
Array broadcast(Library &library, const Array &array, ArrayRef<Int> from,
                ArrayRef<Int> to);

/// Sums `terms` over the axes on which `to` is 1 and `from` is not. There must
/// be such an axis. Either array may be empty.
void sumDown(Library &library, const Array &terms, ArrayRef<Int> from,
             ArrayRef<Int> to, const Array &result);

} // namespace mlir::idx::xpu

#endif // IDX_LIB_CONVERSION_IDXTOXPU_BROADCASTS_H
