//===- Foreign.h - Ops of dialects that idx has no headers of -------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Such an op is known by its name, and its attributes by their text. That is
// the same whether or not its dialect is loaded. If it is not, nothing has
// verified the op.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IMPORT_COMMON_FOREIGN_H
#define IDX_LIB_CONVERSION_IMPORT_COMMON_FOREIGN_H

#include "Conversion/Import/Common/Domain.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::idx {

/// Returns the name of `op` within StableHLO, or else an empty one.
StringRef getStablehloName(Operation *op);

/// Returns whether `op` is that op of StableHLO, with one result and
/// `numOperands` operands, all of which are ranked tensors. It may be null.
bool isStablehlo(Operation *op, StringRef name, unsigned numOperands);

/// Returns whether `op` calls a function that only selects among its three
/// arguments, which is how JAX emits `where`.
bool isSelectCall(Operation *op);

/// Returns the integers of a list in any of its forms, or none for a null one.
std::optional<Axes> getIntegers(Attribute list);

/// Returns the fields of an attribute such as `#dialect.name<a = [1], b = 2>`,
/// or null.
DictionaryAttr getFields(Attribute attribute);

/// Returns the case of an attribute such as `#dialect<direction LT>`.
std::string getCase(Attribute attribute);

/// Returns the attribute `name` if it is an axis below `rank`.
std::optional<int64_t> getAxisAttr(Operation *op, StringRef name, int64_t rank);

/// Returns whether the attribute `name` is there and true.
bool isSet(Operation *op, StringRef name);

/// Returns whether `axes` are below `rank`, and none is negative or repeated.
bool areDistinctAxes(ArrayRef<int64_t> axes, int64_t rank);

/// Replaces `op` with `results`, which may state other extents. Erases the ops
/// that only it used.
void replaceAndPrune(RewriterBase &rewriter, Operation *op, ValueRange results);

using Rewrite = std::function<LogicalResult(Operation *, PatternRewriter &)>;

/// Adds a pattern for the ops called `name`.
void addPattern(RewritePatternSet &patterns, const Twine &name,
                Rewrite rewrite);

/// Fails, with the reason, unless idx takes all operands and results of `op`.
LogicalResult checkIsData(Operation *op, PatternRewriter &rewriter);

/// Tries `patterns` once on each of `ops`, in turn, and touches nothing else.
/// `onLeft` gets each op that a pattern refused, with the reason.
void applyOnce(ArrayRef<Operation *> ops, RewritePatternSet patterns,
               function_ref<void(Operation *, StringRef reason)> onLeft);

/// Says why `op` is left: in an error if `isError`, and else in a remark.
void reportLeft(Operation *op, StringRef reason, bool isError);

/// Parses the option `out-of-bounds` of a pass on `op`.
FailureOr<OutOfBounds> parseOutOfBounds(Operation *op, StringRef option);

} // namespace mlir::idx

#endif // IDX_LIB_CONVERSION_IMPORT_COMMON_FOREIGN_H
