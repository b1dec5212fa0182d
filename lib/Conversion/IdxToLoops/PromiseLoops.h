//===- PromiseLoops.h - Checking what a scatter is told -------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOLOOPS_PROMISELOOPS_H
#define IDX_LIB_CONVERSION_IDXTOLOOPS_PROMISELOOPS_H

#include "Conversion/Reference/Indexer.h"

namespace mlir::idx::loops {

/// Reports a false `sorted`, `unique` or `order` of the scatter `op`, if it has
/// elements to write. `order` may be null.
void reportFalsePromises(ImplicitLocOpBuilder &b, IndexedOpInterface op,
                         Indexer &indexer, Value order);

} // namespace mlir::idx::loops

#endif // IDX_LIB_CONVERSION_IDXTOLOOPS_PROMISELOOPS_H
