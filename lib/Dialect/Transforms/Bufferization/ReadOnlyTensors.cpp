//===- ReadOnlyTensors.cpp - Tensors that nothing overwrites --------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Transforms/Bufferization/ReadOnlyTensors.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "llvm/ADT/EquivalenceClasses.h"

using namespace mlir;
using namespace mlir::bufferization;

static constexpr size_t kMostUsesLeftTogether = 32;

namespace {
class Families {
public:
  Families(func::FuncOp function, const BufferizationOptions &options,
           SymbolTableCollection &symbols);

  /// Returns the tensors of the large read-only families, sources first.
  SmallVector<Value> findSeparable() const;

private:
  void add(Value value);
  bool mayOverwrite(OpOperand &use) const;

  AnalysisState analysis;
  SymbolTableCollection &symbols;
  SmallVector<Value> tensors;
  llvm::EquivalenceClasses<Value> families;
};
} // namespace

Families::Families(func::FuncOp function, const BufferizationOptions &options,
                   SymbolTableCollection &symbols)
    : analysis(options), symbols(symbols) {
  function.walk([&](Operation *op, const WalkStage &stage) {
    if (stage.isAfterAllRegions()) {
      for (Value result : op->getResults())
        add(result);
      return;
    }
    for (Block &block : op->getRegion(stage.getNextRegion()))
      for (Value argument : block.getArguments())
        add(argument);
  });
}

void Families::add(Value value) {
  if (!isa<TensorType>(value.getType()))
    return;
  tensors.push_back(value);
  families.insert(value);
  // Deallocation gives each result of a call a buffer of its own.
  if (isa<OpResult>(value) && !value.getDefiningOp<func::CallOp>())
    for (AliasingOpOperand alias : analysis.getAliasingOpOperands(value))
      families.unionSets(alias.opOperand->get(), value);
}

/// Returns whether `tensor` is new memory that one op fills in.
static bool isFreshDestination(Value tensor) {
  return tensor.getDefiningOp<AllocTensorOp>() && tensor.hasOneUse() &&
         isa<DestinationStyleOpInterface>(*tensor.user_begin());
}

bool Families::mayOverwrite(OpOperand &use) const {
  Operation *op = use.getOwner();
  if (auto call = dyn_cast<func::CallOp>(op)) {
    auto callee = cast<func::FuncOp>(call.resolveCallableInTable(&symbols));
    auto writable = callee.getArgAttrOfType<BoolAttr>(
        use.getOperandNumber(), BufferizationDialect::kWritableAttrName);
    return callee.isExternal() || !writable || writable.getValue();
  }
  // The next iteration may write what this one hands on.
  if (op->hasTrait<OpTrait::IsTerminator>() &&
      isa<LoopLikeOpInterface>(op->getParentOp()))
    return true;
  return analysis.bufferizesToMemoryWrite(use) &&
         !isFreshDestination(use.get());
}

/// Returns whether `tensor` is in a buffer that a region hands on to itself.
static bool isCarried(Value tensor) {
  if (auto argument = dyn_cast<BlockArgument>(tensor))
    return !isa<func::FuncOp>(argument.getOwner()->getParentOp()) ||
           !argument.getOwner()->isEntryBlock();
  return isa<LoopLikeOpInterface>(tensor.getDefiningOp());
}

SmallVector<Value> Families::findSeparable() const {
  DenseMap<Value, size_t> numUses;
  DenseSet<Value> overwritten;
  for (Value tensor : tensors) {
    Value family = families.getLeaderValue(tensor);
    numUses[family] += tensor.getNumUses();
    if (isCarried(tensor) ||
        llvm::any_of(tensor.getUses(),
                     [&](OpOperand &use) { return mayOverwrite(use); }))
      overwritten.insert(family);
  }
  return llvm::filter_to_vector(tensors, [&](Value tensor) {
    Value family = families.getLeaderValue(tensor);
    return numUses.at(family) > kMostUsesLeftTogether &&
           !overwritten.contains(family) && !isFreshDestination(tensor);
  });
}

void idx::separateReadOnlyUses(func::FuncOp function,
                               const BufferizationOptions &options,
                               BufferizationState &state) {
  Families families(function, options, state.getSymbolTables());
  for (Value tensor : families.findSeparable()) {
    // With the very type that the buffer will have, the new ops fold away.
    FailureOr<BufferLikeType> type = getBufferType(tensor, options, state);
    if (failed(type))
      return;
    auto uses = llvm::to_vector(llvm::make_pointer_range(tensor.getUses()));
    ImplicitLocOpBuilder b(tensor.getLoc(), tensor.getContext());
    b.setInsertionPointAfterValue(tensor);
    Value buffer = ToBufferOp::create(b, *type, tensor, /*read_only=*/true);
    for (OpOperand *use : uses)
      use->set(ToTensorOp::create(b, tensor.getType(), buffer,
                                  /*restrict=*/true, /*writeable=*/false));
  }
}
