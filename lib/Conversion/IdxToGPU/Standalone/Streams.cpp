//===- Streams.cpp - Orders idx's work with the host's own ----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Upstream's lowering runs an op with one dependency on the stream of that
// token, and cannot follow a token out of a region. So what follows a branch or
// a loop depends on the token before it, and is ordered by the stream.
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToGPU/Standalone/Streams.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Dominance.h"

using namespace mlir;
using namespace mlir::idx::kernels;

Stream::Stream(Operation *op) : op(op) {
  DominanceInfo dominance;
  auto isEarlier = [&](Operation *other) {
    return dominance.properlyDominates(other, op, /*enclosingOpOk=*/false);
  };
  auto noteIfOpen = [&](Value value) {
    auto isPast = [&](Operation *user) {
      return isEarlier(user) ||
             isEarlier(value.getParentRegion()->findAncestorOpInRegion(*user));
    };
    if (isa<gpu::AsyncTokenType>(value.getType()) &&
        dominance.properlyDominates(value, op) &&
        (value.use_empty() || !llvm::all_of(value.getUsers(), isPast)))
      openTokens.push_back(value);
  };
  for (Operation *inner = op; !inner->hasTrait<OpTrait::IsIsolatedFromAbove>();
       inner = inner->getParentOp()) {
    Value latest;
    for (Block &block : *inner->getParentRegion()) {
      llvm::for_each(block.getArguments(), noteIfOpen);
      for (Operation &other : block) {
        llvm::for_each(other.getResults(), noteIfOpen);
        auto launch = dyn_cast<gpu::LaunchFuncOp>(other);
        if (launch && launch.getAsyncObject() && isEarlier(launch))
          latest = launch.getAsyncObject();
      }
    }
    handle = handle ? handle : latest;
  }
  // idx's own work on a handle leaves tokens that nothing uses.
  if (handle && isa<LLVM::LLVMPointerType>(handle.getType()) &&
      llvm::all_of(openTokens, std::mem_fn(&Value::use_empty)))
    return;
  handle = nullptr;
  if (openTokens.size() == 1 &&
      openTokens[0].getParentBlock() == op->getBlock())
    hostToken = openTokens[0];
}

/// Makes `op` wait for `token`, and returns its own.
static Value makeAsync(gpu::AsyncOpInterface op, Value token) {
  op.addAsyncDependency(token);
  OperationState state(op.getLoc(), op->getName(), op->getOperands(),
                       op->getResultTypes(), op->getAttrs());
  state.addTypes(token.getType());
  Operation *async = OpBuilder(op).create(state);
  op->replaceAllUsesWith(async->getResults().drop_back());
  op->erase();
  return async->getResults().back();
}

/// Returns the last token that `ops` themselves have.
static Value chain(ArrayRef<Operation *> ops, Value token) {
  for (Operation *op : ops) {
    if (auto async = dyn_cast<gpu::AsyncOpInterface>(op)) {
      token = makeAsync(async, token);
      continue;
    }
    for (Region &region : op->getRegions())
      for (Block &block : region)
        chain(llvm::to_vector(llvm::make_pointer_range(block)), token);
  }
  return token;
}

void Stream::enqueue(ArrayRef<Operation *> ops, RewriterBase &rewriter) const {
  if (hostToken) {
    SmallVector<OpOperand *> laterUses;
    for (OpOperand &use : hostToken.getUses()) {
      Operation *user = op->getBlock()->findAncestorOpInBlock(*use.getOwner());
      if (!user || op->isBeforeInBlock(user))
        laterUses.push_back(&use);
    }
    Value last = chain(ops, hostToken);
    for (OpOperand *use : laterUses)
      rewriter.modifyOpInPlace(use->getOwner(), [&] { use->set(last); });
    return;
  }

  ImplicitLocOpBuilder b(op->getLoc(), ops.front());
  Type type = b.getType<gpu::AsyncTokenType>();
  if (handle) {
    chain(ops,
          UnrealizedConversionCastOp::create(b, type, handle).getResult(0));
    return;
  }
  Value last =
      chain(ops, gpu::WaitOp::create(b, type, openTokens).getAsyncToken());
  b.setInsertionPoint(op);
  gpu::WaitOp::create(b, Type(), last);
}
