//===- RenumberSwitches.cpp - Switches that fit in 32 bits ----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "idx/Dialect/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::idx {
#define GEN_PASS_DEF_IDXRENUMBERSWITCHESPASS
#include "idx/Dialect/Transforms/Passes.h.inc"
} // namespace mlir::idx

using namespace mlir;

static void renumber(scf::IndexSwitchOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  int64_t count = op.getNumCases();
  Value taken = arith::ConstantIndexOp::create(b, count);
  for (int64_t position : llvm::seq(count)) {
    Value number = arith::ConstantIndexOp::create(b, op.getCases()[position]);
    Value matches =
        arith::CmpIOp::create(b, arith::CmpIPredicate::eq, op.getArg(), number);
    taken = arith::SelectOp::create(
        b, matches, arith::ConstantIndexOp::create(b, position), taken);
  }
  op.getArgMutable().set(taken);
  op.setCases(llvm::to_vector(llvm::seq(count)));
}

namespace {
struct IdxRenumberSwitchesPass
    : idx::impl::IdxRenumberSwitchesPassBase<IdxRenumberSwitchesPass> {
  void runOnOperation() override { getOperation()->walk(renumber); }
};
} // namespace
