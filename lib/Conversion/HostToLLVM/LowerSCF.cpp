//===- LowerSCF.cpp - Loops and assertions to branches --------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Lowering one of these ops splits its block, which moves all that follows it.
// In `convert-scf-to-cf`'s order that takes quadratic time, so this goes from
// the last op to the first.
//
//===----------------------------------------------------------------------===//

#include "Conversion/HostToLLVM/LowerSCF.h"

#include "Codegen/Diagnostics.h"
#include "Dialect/RT/RT.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Rewrite/PatternApplicator.h"

using namespace mlir;
using namespace mlir::idx;

/// Numbers the cases from 0: upstream's lowering compares only the low 32 bits
/// of the argument.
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

/// Returns whether it lowered an op. Some become other `scf` ops.
static bool sweepStructuredOps(ModuleOp module, PatternApplicator &patterns) {
  SmallVector<Operation *> ops;
  module.walk<WalkOrder::PreOrder, ReverseIterator>([&](Operation *op) {
    if (!isa<scf::ExecuteRegionOp, scf::ForallOp, scf::ForOp, scf::IfOp,
             scf::IndexSwitchOp, scf::ParallelOp, scf::WhileOp>(op))
      return WalkResult::advance();
    ops.push_back(op);
    // A region may have several blocks only once its own op is gone.
    return WalkResult::skip();
  });
  PatternRewriter rewriter(module.getContext());
  bool changed = false;
  for (Operation *op : ops)
    changed |= succeeded(patterns.matchAndRewrite(op, rewriter));
  return changed;
}

static void lowerStructuredOps(ModuleOp module) {
  RewritePatternSet patterns(module.getContext());
  populateSCFToControlFlowConversionPatterns(patterns);
  FrozenRewritePatternSet frozen(std::move(patterns));
  PatternApplicator applicator(frozen);
  applicator.applyDefaultCostModel();
  while (sweepStructuredOps(module, applicator)) {
  }
}

/// Makes an assertion fail the call. Upstream's lowering aborts the process.
static void expandAssert(cf::AssertOp op) {
  Block *before = op->getBlock();
  Block *after = before->splitBlock(op);
  ImplicitLocOpBuilder b(op.getLoc(), op.getContext());
  Block *failing = b.createBlock(after);
  rt::ShapeErrorOp::create(b, escapeMessage(op.getMsg()), ValueRange());
  cf::BranchOp::create(b, after);
  b.setInsertionPointToEnd(before);
  cf::CondBranchOp::create(b, op.getArg(), after, failing);
  op.erase();
}

void idx::lowerControlFlow(ModuleOp module) {
  module.walk(renumber);
  lowerStructuredOps(module);
  SmallVector<cf::AssertOp> assertions;
  module.walk<WalkOrder::PreOrder, ReverseIterator>([&](Operation *op) {
    if (auto assertion = dyn_cast<cf::AssertOp>(op))
      assertions.push_back(assertion);
    return isa<gpu::GPUModuleOp>(op) ? WalkResult::skip()
                                     : WalkResult::advance();
  });
  llvm::for_each(assertions, expandAssert);
}
