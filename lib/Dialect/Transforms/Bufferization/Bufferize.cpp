//===- Bufferize.cpp - Tensors to buffers ---------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/RT/RT.h"
#include "Dialect/Transforms/Bufferization/Branches.h"
#include "Dialect/Transforms/Bufferization/Chains.h"
#include "Dialect/Transforms/Bufferization/Deallocation.h"
#include "Dialect/Transforms/Bufferization/ReadOnlyTensors.h"
#include "Dialect/Transforms/Bufferization/SharedResults.h"
#include "idx/Dialect/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotModuleBufferize.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/UB/IR/UBOps.h"

namespace mlir::idx {
#define GEN_PASS_DEF_IDXBUFFERIZEPASS
#include "idx/Dialect/Transforms/Passes.h.inc"
} // namespace mlir::idx

using namespace mlir;
using namespace mlir::bufferization;

static bool usesTensors(func::FuncOp function) {
  auto hasTensor = [](TypeRange types) {
    return llvm::any_of(types, llvm::IsaPred<TensorType>);
  };
  return hasTensor(function.getArgumentTypes()) ||
         function
             .walk([&](Operation *op) {
               return hasTensor(op->getResultTypes()) ? WalkResult::interrupt()
                                                      : WalkResult::advance();
             })
             .wasInterrupted();
}

/// Makes tensor arguments read-only unless they say otherwise, and returns the
/// ones that do.
static llvm::BitVector protectArguments(func::FuncOp function) {
  StringRef name = BufferizationDialect::kWritableAttrName;
  llvm::BitVector writable(function.getNumArguments());
  for (auto [position, type] : llvm::enumerate(function.getArgumentTypes())) {
    if (!isa<TensorType>(type) || function.isExternal())
      continue;
    if (auto attr = function.getArgAttrOfType<BoolAttr>(position, name))
      writable[position] = attr.getValue();
    else
      function.setArgAttr(position, name,
                          BoolAttr::get(function.getContext(), false));
  }
  return writable;
}

/// Turns each constant of one repeated number into a fill, which needs no
/// storage in the program and can be a destination without being copied.
static void convertSplatsToFills(func::FuncOp function) {
  function.walk([](arith::ConstantOp constant) {
    auto splat = dyn_cast<SplatElementsAttr>(constant.getValue());
    auto type = dyn_cast<RankedTensorType>(constant.getType());
    if (!splat || !type || !type.getElementType().isSignlessIntOrIndexOrFloat())
      return;
    ImplicitLocOpBuilder b(constant.getLoc(), constant);
    Value empty =
        tensor::EmptyOp::create(b, type.getShape(), type.getElementType());
    Value scalar =
        arith::ConstantOp::create(b, splat.getSplatValue<TypedAttr>());
    constant->replaceAllUsesWith(linalg::FillOp::create(b, scalar, empty));
    constant.erase();
  });
}

/// Marks, during bufferization, a function whose results have any strides.
static constexpr StringLiteral kStridedResultsAttrName = "idx_rt.strided";

/// A result can be a writable argument only if it can have that one's layout.
static void allowStridedResults(func::FuncOp function,
                                const llvm::BitVector &writable) {
  StringRef name = BufferizationDialect::kBufferLayoutAttrName;
  if (llvm::none_of(writable.set_bits(), [&](unsigned position) {
        return function.getArgAttr(position, name);
      }))
    return;
  MLIRContext *context = function.getContext();
  function->setAttr(kStridedResultsAttrName, UnitAttr::get(context));
  for (auto [position, type] : llvm::enumerate(function.getArgumentTypes())) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (tensor && !function.getArgAttr(position, name))
      function.setArgAttr(position, name,
                          AffineMapAttr::get(AffineMap::getMultiDimIdentityMap(
                              tensor.getRank(), context)));
  }
}

/// Gives each use an allocation of its own, as late as can be without entering
/// a loop. CSE merges equal `tensor.empty` ops, and the analysis would compare
/// each of their uses with every other.
static void allocateForEachUse(tensor::EmptyOp empty) {
  for (OpOperand &use : llvm::make_early_inc_range(empty->getUses())) {
    Operation *user = empty->getBlock()->findAncestorOpInBlock(*use.getOwner());
    ImplicitLocOpBuilder b(empty.getLoc(), user ? user : empty);
    use.set(AllocTensorOp::create(b, empty.getType(), empty.getDynamicSizes()));
  }
  empty.erase();
}

/// The type of a `concat` or a `pad` may state an extent that its operands do
/// not. As a cast, that claim is checked at run time.
static void castToStatedType(Operation *op) {
  RankedTensorType inferred;
  if (auto concat = dyn_cast<tensor::ConcatOp>(op))
    inferred = tensor::ConcatOp::inferResultType(concat.getDim(),
                                                 concat.getOperandTypes());
  else if (auto pad = dyn_cast<tensor::PadOp>(op))
    inferred = tensor::PadOp::inferResultType(
        pad.getSourceType(), pad.getStaticLow(), pad.getStaticHigh());
  if (!inferred || inferred == op->getResult(0).getType())
    return;
  Value result = op->getResult(0);
  ImplicitLocOpBuilder b(op->getLoc(), op->getNextNode());
  auto cast = tensor::CastOp::create(b, result.getType(), result);
  result.setType(inferred);
  result.replaceAllUsesExcept(cast, cast);
}

/// Nothing says which buffers an unregistered op reads, writes or keeps.
static WalkResult checkIsRegistered(Operation *op) {
  if (op->isRegistered())
    return WalkResult::advance();
  return op->emitOpError("must be registered to stand in a function with "
                         "tensors; lower it first, or load its dialect");
}

/// Returns the symbols that any op names. `SymbolUserMap` crashes on an op that
/// is unregistered and has a region, as that might be a symbol table.
static DenseSet<StringAttr> findUsedSymbols(ModuleOp module) {
  DenseSet<StringAttr> names;
  AttrTypeWalker walker;
  walker.addWalk(
      [&](SymbolRefAttr symbol) { names.insert(symbol.getRootReference()); });
  module.walk([&](Operation *op) { walker.walk(op->getAttrDictionary()); });
  return names;
}

static LogicalResult prepareBody(func::FuncOp function, bool isCalled) {
  if (function.walk<WalkOrder::PreOrder>(checkIsRegistered).wasInterrupted() ||
      failed(idx::structureBranches(function)))
    return failure();
  idx::markManualBuffers(function);
  function.walk(castToStatedType);
  convertSplatsToFills(function);
  function.walk(allocateForEachUse);
  idx::copySharedResults(function, isCalled);
  return success();
}

static LogicalResult runOneShot(ModuleOp module) {
  OneShotBufferizationOptions options;
  options.bufferizeFunctionBoundaries = true;
  options.allowReturnAllocsFromLoops = true;
  options.setFunctionBoundaryTypeConversion(LayoutMapOption::IdentityLayoutMap);
  options.functionArgTypeConverterFn =
      [dense = options.functionArgTypeConverterFn](
          TensorLikeType type, Attribute memorySpace, func::FuncOp function,
          const BufferizationOptions &current) -> BufferLikeType {
    auto tensor = dyn_cast<TensorType>(type);
    if (tensor && function->hasAttr(kStridedResultsAttrName))
      return cast<BufferLikeType>(
          getMemRefTypeWithFullyDynamicLayout(tensor, memorySpace));
    return dense(type, memorySpace, function, current);
  };
  // Alignment is the allocator's business.
  options.bufferAlignment = 0;
  BufferizationState state;
  for (auto function : module.getOps<func::FuncOp>()) {
    idx::separateReadOnlyUses(function, options, state);
    idx::cutLongChains(function, options, state);
  }
  LogicalResult result = runOneShotModuleBufferize(module, options, state);
  for (auto function : module.getOps<func::FuncOp>())
    function->removeAttr(kStridedResultsAttrName);
  return result;
}

namespace {
struct IdxBufferizePass : idx::impl::IdxBufferizePassBase<IdxBufferizePass> {
  void runOnOperation() override {
    DenseSet<StringAttr> usedSymbols = findUsedSymbols(getOperation());
    idx::TensorFunctions functions;
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (!usesTensors(function))
        continue;
      bool isCalled = usedSymbols.contains(function.getSymNameAttr());
      llvm::BitVector writable = protectArguments(function);
      // A caller in this module would expect to own the results.
      if (isCalled)
        writable.reset();
      functions[function] = writable;
      allowStridedResults(function, writable);
      if (!function.isExternal() && failed(prepareBody(function, isCalled)))
        return signalPassFailure();
    }
    if (functions.empty())
      return;
    auto run = [&](OpPassManager &pm) {
      return runPipeline(pm, getOperation());
    };
    if (failed(runOneShot(getOperation())) ||
        failed(idx::deallocate(getOperation(), functions, run)))
      signalPassFailure();
  }
};
} // namespace
