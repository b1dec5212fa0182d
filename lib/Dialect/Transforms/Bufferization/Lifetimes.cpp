//===- Lifetimes.cpp - Freeing buffers after their last use ---------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Transforms/Bufferization/Lifetimes.h"

#include "Dialect/RT/RT.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"

using namespace mlir;
using namespace mlir::idx;

/// Of several results of a call, two may be one buffer.
static bool isNewBuffer(Value memref, CallPredicate givesNewBuffers) {
  auto call = memref.getDefiningOp<func::CallOp>();
  return memref.getDefiningOp<memref::AllocOp>() ||
         (call && call.getNumResults() == 1 && givesNewBuffers(call));
}

/// Adds the values through which `user` hands a buffer on. Returns false if
/// they are not known.
static bool addViews(Operation *user, CallPredicate givesNewBuffers,
                     SetVector<Value> &views) {
  if (auto view = dyn_cast<ViewLikeOpInterface>(user)) {
    views.insert(view.getViewDest());
    return true;
  }
  if (auto op = dyn_cast<DestinationStyleOpInterface>(user)) {
    // A fused op reads its operands when its transient is read.
    for (Value init : op.getDpsInits())
      if (init.getDefiningOp<rt::TransientOp>())
        views.insert(init);
    return true;
  }
  if (auto call = dyn_cast<func::CallOp>(user))
    return givesNewBuffers(call);
  return isa<memref::CopyOp, memref::DimOp, memref::LoadOp>(user);
}

/// Returns the last op of the block that needs the buffer of which `base` is
/// the base, or null if the buffer may leave the block.
static Operation *findLastUser(memref::ExtractStridedMetadataOp base,
                               CallPredicate givesNewBuffers) {
  Operation *last = base.getSource().getDefiningOp();
  SetVector<Value> views;
  views.insert(base.getSource());
  for (size_t next = 0; next < views.size(); ++next) {
    for (Operation *user : views[next].getUsers()) {
      if (user == base)
        continue;
      Operation *outer = last->getBlock()->findAncestorOpInBlock(*user);
      if (!outer || !addViews(user, givesNewBuffers, views))
        return nullptr;
      if (last->isBeforeInBlock(outer))
        last = outer;
    }
  }
  return last;
}

void idx::freeAfterLastUse(bufferization::DeallocOp dealloc,
                           CallPredicate givesNewBuffers) {
  SmallVector<Value> memrefs, conditions;
  SmallVector<std::pair<Value, Operation *>> lives;
  for (auto [memref, condition] :
       llvm::zip_equal(dealloc.getMemrefs(), dealloc.getConditions())) {
    auto base = memref.getDefiningOp<memref::ExtractStridedMetadataOp>();
    bool isOwned = base && base->hasOneUse() &&
                   matchPattern(condition, m_One()) &&
                   isNewBuffer(base.getSource(), givesNewBuffers);
    if (Operation *last =
            isOwned ? findLastUser(base, givesNewBuffers) : nullptr) {
      lives.emplace_back(base.getSource(), last);
      continue;
    }
    memrefs.push_back(memref);
    conditions.push_back(condition);
  }

  dealloc.getMemrefsMutable().assign(memrefs);
  dealloc.getConditionsMutable().assign(conditions);
  OpBuilder builder(dealloc.getContext());
  for (auto [buffer, last] : lives) {
    builder.setInsertionPointAfter(last);
    memref::DeallocOp::create(builder, dealloc.getLoc(), buffer);
  }
}
