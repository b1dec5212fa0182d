//===- Streams.h - Orders idx's work with the host's own ------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOGPU_STANDALONE_STREAMS_H
#define IDX_LIB_CONVERSION_IDXTOGPU_STANDALONE_STREAMS_H

#include "mlir/IR/PatternMatch.h"

namespace mlir::idx::kernels {

/// Where the work that replaces an op goes, among the `gpu` ops around it.
class Stream {
public:
  /// Looks at the tokens and launches ahead of `op`.
  explicit Stream(Operation *op);

  /// Chains the `gpu` ops within `ops`, which stand just before the op. The
  /// last must be one of them, as only its token stands for all the work.
  void enqueue(ArrayRef<Operation *> ops, RewriterBase &rewriter) const;

private:
  Operation *op;
  /// Those of work that may still be running.
  SmallVector<Value> openTokens;
  /// The only one of those, if it is in the op's block.
  Value hostToken;
  /// The handle on which the host launches, if it has no tokens.
  Value handle;
};

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_IDXTOGPU_STANDALONE_STREAMS_H
