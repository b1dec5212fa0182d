//===- Refinement.h - Makes dynamic extents and bounds static -------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_DIALECT_IR_REFINEMENT_H
#define IDX_LIB_DIALECT_IR_REFINEMENT_H

#include "mlir/IR/PatternMatch.h"

namespace mlir::idx {

/// Adds the patterns that fold casts, and constant bounds and extents, into the
/// op named `name`.
void populateRefinementPatterns(RewritePatternSet &patterns, StringRef name);

} // namespace mlir::idx

#endif // IDX_LIB_DIALECT_IR_REFINEMENT_H
