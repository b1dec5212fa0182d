//===- Fuse.cpp - Group ops that can run as one kernel --------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A fusion is a tree. Its root is a reduction or an element-wise op, and each
// other op's result is read only by its parent.
//
//===----------------------------------------------------------------------===//

#include "Dialect/IR/Extents.h"
#include "Dialect/RT/RT.h"
#include "Dialect/Transforms/Fusion/Fusable.h"
#include "idx/Dialect/IR/Idx.h"
#include "idx/Dialect/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tensor/Utils/Utils.h"

namespace mlir::idx {
#define GEN_PASS_DEF_IDXFUSEPASS
#include "idx/Dialect/Transforms/Passes.h.inc"
} // namespace mlir::idx

using namespace mlir;
using namespace mlir::idx;

//===----------------------------------------------------------------------===//
// Uses
//===----------------------------------------------------------------------===//

static bool needsOnlyShape(OpOperand &use) {
  auto linalg = dyn_cast<linalg::LinalgOp>(use.getOwner());
  if (linalg)
    return linalg.isDpsInit(&use) && isElementwise(linalg) &&
           !linalg.payloadUsesValueFromOperand(&use);
  return isa<tensor::DimOp>(use.getOwner());
}

/// A tensor can be a view of memory, so a read of it cannot pass such an op.
static bool mayWriteMemory(Operation &op) {
  auto effects = getEffectsRecursively(&op);
  return !effects || llvm::any_of(*effects, [](const auto &effect) {
    return isa<MemoryEffects::Write, MemoryEffects::Free>(effect.getEffect()) &&
           effect.getValue() &&
           isa<BaseMemRefType>(effect.getValue().getType());
  });
}

/// Returns the one use that reads `value`, if it could compute it instead.
static OpOperand *getSoleConsumer(Value value) {
  auto reads =
      llvm::make_filter_range(value.getUses(), std::not_fn(needsOnlyShape));
  if (!llvm::hasSingleElement(reads))
    return nullptr;
  OpOperand &use = *reads.begin();
  if (use.getOwner()->getBlock() != value.getParentBlock() || !canConsume(use))
    return nullptr;
  auto between = llvm::make_range(value.getDefiningOp()->getIterator(),
                                  use.getOwner()->getIterator());
  return llvm::none_of(between, mayWriteMemory) ? &use : nullptr;
}

/// Leaves `value` only the uses that read it.
static void detachShapeUses(Value value) {
  value.replaceUsesWithIf(getInit(value), needsOnlyShape);
}

//===----------------------------------------------------------------------===//
// Gradients with two results
//===----------------------------------------------------------------------===//

/// Gives each gradient an op of its own, if either can then be fused.
static void splitGradients(SelectGradOp op) {
  auto gains = [&](Value result) {
    return getSoleConsumer(result) && haveSameShape(result, op.getOutGrad());
  };
  if (op->getNumResults() != 2 || llvm::none_of(op.getResults(), gains))
    return;
  ImplicitLocOpBuilder b(op.getLoc(), op);
  auto create = [&](Value xGrad, Value yGrad) {
    return SelectGradOp::create(b, op.getCond(), op.getOutGrad(), xGrad, yGrad,
                                op.getRelaxed())
        .getResult(0);
  };
  op->replaceAllUsesWith(
      ValueRange{create(op.getXGrad(), {}), create({}, op.getYGrad())});
  op.erase();
}

/// Restates a `value_grad` that sums nothing as a gather, if that can be fused.
static void splitGradients(IndexPutGradOp op) {
  if (!op.getValueGrad() || op->getNumResults() == 0 ||
      llvm::any_of(op.getIndices(), isMask))
    return;
  Value valueGrad = op.getResults().back();
  auto type = cast<RankedTensorType>(valueGrad.getType());
  auto indexed = cast<IndexedOpInterface>(*op);
  if (!getSoleConsumer(valueGrad) || !type.hasStaticShape() ||
      type.getShape() != ArrayRef(indexed.getAddressedShape()))
    return;

  ImplicitLocOpBuilder b(op.getLoc(), op);
  auto gather = GatherOp::create(
      b, op.getOutGrad(), op.getIndices(), op.getValueGrad(), op.getAxis(),
      op.getBatchDims(), op.getPacked(), op.getNoWrap(), op.getOutOfBounds());
  gather->setDiscardableAttr(rt::kOriginAttrName,
                             op->getName().getIdentifier());
  valueGrad.replaceAllUsesWith(gather.getResult());
  if (op.getXGrad()) {
    op.getValueGradMutable().clear();
    op.getResult(0).replaceAllUsesWith(
        IndexPutGradOp::create(b, op.getXGrad().getType(), op->getOperands(),
                               op.getProperties())
            .getResult(0));
  }
  op.erase();
}

//===----------------------------------------------------------------------===//
// A scatter into zeros, added to a tensor
//===----------------------------------------------------------------------===//

/// Returns the other operand, if the owner of `use` only adds the two.
static Value getOtherAddend(OpOperand &use) {
  auto op = dyn_cast<linalg::LinalgOp>(use.getOwner());
  if (!op || op.getNumDpsInputs() != 2)
    return nullptr;
  Block &body = *op.getBlock();
  Operation *add = body.getTerminator()->getOperand(0).getDefiningOp();
  OpOperand &other = op->getOpOperand(1 - use.getOperandNumber());
  if (!isa_and_present<arith::AddFOp, arith::AddIOp>(add) ||
      !canConsume(other) || other.get().getType() != use.get().getType() ||
      op->getResult(0).getType() != use.get().getType() ||
      !llvm::is_contained(add->getOperands(), body.getArgument(0)) ||
      !llvm::is_contained(add->getOperands(), body.getArgument(1)))
    return nullptr;
  return other.get();
}

/// Stands in for the add's own check of its operands.
static void assertSameShape(ImplicitLocOpBuilder &b, Value lhs, Value rhs) {
  for (int64_t axis : llvm::seq(cast<ShapedType>(lhs.getType()).getRank())) {
    if (haveSameExtent(lhs, axis, rhs, axis))
      continue;
    Value isEqual = arith::CmpIOp::create(b, arith::CmpIPredicate::eq,
                                          tensor::DimOp::create(b, lhs, axis),
                                          tensor::DimOp::create(b, rhs, axis));
    cf::AssertOp::create(b, isEqual,
                         "the operands of the add after 'idx.scatter_add' must "
                         "have one extent on axis " +
                             std::to_string(axis));
  }
}

static void foldIntoAddend(ScatterAddOp op) {
  Value sums = op.getResult();
  OpOperand *use = sums && op.getZeroInit() ? getSoleConsumer(sums) : nullptr;
  Value addend = use ? getOtherAddend(*use) : nullptr;
  if (!addend)
    return;
  detachShapeUses(sums);
  auto add = cast<linalg::LinalgOp>(use->getOwner());
  Value init = add.getDpsInits()[0];
  ImplicitLocOpBuilder b(add.getLoc(), add);
  assertSameShape(b, addend, op.getDest());
  assertSameShape(b, addend, init);
  // The result should land where the program put it.
  if (init != addend && !init.getDefiningOp<tensor::EmptyOp>())
    addend = linalg::CopyOp::create(b, addend, init).getResult(0);

  op->moveBefore(add);
  op.getDestMutable().assign(addend);
  op.setZeroInit(false);
  op->setDiscardableAttr(rt::kRoundsSumAttrName, b.getUnitAttr());
  add->replaceAllUsesWith(op);
  add.erase();
}

//===----------------------------------------------------------------------===//
// Fusions
//===----------------------------------------------------------------------===//

/// Each op adds parameters to a kernel, and values to its registers.
static constexpr size_t kMostProducers = 15;

/// Returns the op that computes what `use` reads, if it can do so on demand.
static Operation *getProducer(OpOperand &use) {
  Value value = use.get();
  Operation *op = value.getDefiningOp();
  if (!op || !canProduce(op) || getSoleConsumer(value) != &use)
    return nullptr;
  auto select = dyn_cast<SelectGradOp>(op);
  return !select || haveSameShape(value, select.getOutGrad()) ? op : nullptr;
}

/// Gives `producer` a destination that is never stored.
static Operation *makeTransient(Operation *producer) {
  detachShapeUses(producer->getResult(0));
  OpOperand &init =
      *cast<DestinationStyleOpInterface>(producer).getDpsInitOperand(0);
  auto type = cast<RankedTensorType>(init.get().getType());
  ImplicitLocOpBuilder b(producer->getLoc(), producer);
  SmallVector<Value> sizes =
      tensor::createDynamicDimValues(b, b.getLoc(), init.get());
  init.set(rt::TransientOp::create(b, type, sizes));
  return init.get().getDefiningOp();
}

static void fuseInto(DestinationStyleOpInterface root) {
  // Consumers come before their producers.
  SmallVector<Operation *> ops{root};
  SmallVector<Operation *> transients;
  for (size_t next = 0; next < ops.size(); ++next) {
    for (OpOperand &use : ops[next]->getOpOperands()) {
      Operation *producer = getProducer(use);
      if (!producer || transients.size() == kMostProducers)
        continue;
      ops.push_back(producer);
      transients.push_back(makeTransient(producer));
    }
  }
  if (transients.empty())
    return;
  llvm::append_range(ops, transients);

  OpOperand &dest = *root.getDpsInitOperand(0);
  SmallVector<OpOperand *> inputUses;
  llvm::SetVector<Value> inputs;
  for (Operation *op : llvm::reverse(ops)) {
    for (OpOperand &use : op->getOpOperands()) {
      if (&use != &dest && isa<TensorType>(use.get().getType()) &&
          !llvm::is_contained(ops, use.get().getDefiningOp())) {
        inputUses.push_back(&use);
        inputs.insert(use.get());
      }
    }
  }

  ImplicitLocOpBuilder b(root.getLoc(), root);
  auto fusion = rt::FusionOp::create(b, dest.get().getType(),
                                     inputs.getArrayRef(), dest.get());
  root->replaceAllUsesWith(fusion);
  Block &body = *b.createBlock(
      &fusion.getBody(), {}, fusion->getOperandTypes(),
      SmallVector<Location>(fusion->getNumOperands(), root.getLoc()));
  for (OpOperand *use : inputUses)
    use->set(body.getArgument(llvm::find(inputs, use->get()) - inputs.begin()));
  dest.set(body.getArguments().back());
  for (Operation *op : llvm::reverse(ops))
    op->moveBefore(&body, body.end());
  rt::YieldOp::create(b, root->getResult(0));
}

template <typename Op>
static void forEach(Operation *parent, void (*action)(Op)) {
  SmallVector<Op> ops;
  parent->walk([&](Op op) { ops.push_back(op); });
  // From last to first, so that a fusion is as large as can be.
  for (Op op : llvm::reverse(ops))
    if (op.hasPureTensorSemantics() && !isa<rt::FusionOp>(op->getParentOp()))
      action(op);
}

namespace {
struct IdxFusePass : idx::impl::IdxFusePassBase<IdxFusePass> {
  void runOnOperation() override {
    forEach<ScatterAddOp>(getOperation(), foldIntoAddend);
    forEach<SelectGradOp>(getOperation(), splitGradients);
    forEach<IndexPutGradOp>(getOperation(), splitGradients);
    forEach<DestinationStyleOpInterface>(
        getOperation(), [](DestinationStyleOpInterface op) {
          if (isReduction(op) || isElementwise(op))
            fuseInto(op);
        });
  }
};
} // namespace
