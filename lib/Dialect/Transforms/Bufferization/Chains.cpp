//===- Chains.cpp - Long runs of updates of one tensor --------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Transforms/Bufferization/Chains.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::bufferization;

/// The destination of each op of a chain.
using Chain = SmallVector<OpOperand *>;

static constexpr size_t kLongestPiece = 32;

/// Returns whether the owner of `init` is the last op to need that tensor's
/// buffer: all others come before it, and neither write it nor make a view.
static bool isLastUse(OpOperand &init) {
  Operation *op = init.getOwner();
  return init.get().getParentBlock() == op->getBlock() &&
         llvm::all_of(init.get().getUses(), [&](OpOperand &use) {
           if (&use == &init || isa<tensor::DimOp>(use.getOwner()))
             return true;
           auto user = dyn_cast<DestinationStyleOpInterface>(use.getOwner());
           return user && !user.isDpsInit(&use) &&
                  user->getBlock() == op->getBlock() &&
                  !op->isBeforeInBlock(user);
         });
}

static OpResult getResult(OpOperand &init) {
  return cast<DestinationStyleOpInterface>(init.getOwner())
      .getTiedOpResult(&init);
}

static SmallVector<Chain> findChains(func::FuncOp function) {
  SmallVector<Chain> chains;
  DenseMap<Value, size_t> chainEndingIn;
  function.walk([&](DestinationStyleOpInterface op) {
    for (OpOperand &init : op.getDpsInitsMutable()) {
      if (!isa<RankedTensorType>(init.get().getType()) || !op->getNumResults())
        continue;
      size_t chain = chains.size();
      if (chainEndingIn.contains(init.get()) && isLastUse(init))
        chain = chainEndingIn.at(init.get());
      else
        chains.emplace_back();
      chains[chain].push_back(&init);
      chainEndingIn[getResult(init)] = chain;
    }
  });
  return chains;
}

/// To the analysis, this reads `tensor` and does nothing else.
static Value getBuffer(ImplicitLocOpBuilder &b, Value tensor) {
  auto type = cast<TensorType>(tensor.getType());
  return ToBufferOp::create(b, getMemRefTypeWithStaticIdentityLayout(type),
                            tensor, /*read_only=*/true);
}

/// Hands the buffer of `init` on as that of a new tensor.
static void cutBefore(OpOperand &init) {
  Operation *op = init.getOwner();
  ImplicitLocOpBuilder b(op->getLoc(), op);
  Value fresh =
      ToTensorOp::create(b, init.get().getType(), getBuffer(b, init.get()),
                         /*restrict=*/true, /*writeable=*/true);
  op->replaceUsesOfWith(init.get(), fresh);
}

/// In place of `hidden`, the analysis gets to see a write before it and a read
/// and a write after it, so it keeps all others off the buffer meanwhile. Both
/// copies fold away unless there is a real conflict.
static void hide(ArrayRef<OpOperand *> hidden) {
  Operation *first = hidden.front()->getOwner();
  ImplicitLocOpBuilder b(first->getLoc(), first);
  Value start = hidden.front()->get();
  Value reserved = linalg::CopyOp::create(b, start, start).getResult(0);
  first->replaceUsesOfWith(start, reserved);

  for (size_t link = 0; link < hidden.size(); link += kLongestPiece)
    cutBefore(*hidden[link]);

  Value end = getResult(*hidden.back());
  b.setInsertionPointAfterValue(end);
  getBuffer(b, reserved);
  auto copyBack = linalg::CopyOp::create(b, end, reserved);
  end.replaceAllUsesExcept(copyBack.getResult(0), copyBack);
}

void idx::cutLongChains(func::FuncOp function,
                        const BufferizationOptions &options,
                        BufferizationState &state) {
  // A cut would copy a strided buffer.
  auto isDense = [&](Value tensor) {
    auto type = dyn_cast_if_present<MemRefType>(
        getBufferType(tensor, options, state).value_or(nullptr));
    return type && type.getLayout().isIdentity() && !type.getMemorySpace();
  };
  for (const Chain &chain : findChains(function))
    if (chain.size() > kLongestPiece && isDense(chain.front()->get()))
      hide(ArrayRef(chain).drop_front(kLongestPiece));
}
