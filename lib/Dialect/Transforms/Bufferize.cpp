//===- Bufferize.cpp - Tensors to buffers, with deallocation --------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/RT/RT.h"
#include "idx/Dialect/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotModuleBufferize.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::idx {
#define GEN_PASS_DEF_IDXBUFFERIZEPASS
#include "idx/Dialect/Transforms/Passes.h.inc"
} // namespace mlir::idx

using namespace mlir;
using namespace mlir::bufferization;

/// The functions that use tensors, each with the arguments that it may write
/// and hand back as results.
using TensorFunctions = llvm::MapVector<func::FuncOp, llvm::BitVector>;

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

/// Leaves the buffers that the author frees out of automatic deallocation.
static void markManualBuffers(func::FuncOp function) {
  auto mark = [](Operation *op) {
    op->setAttr(BufferizationDialect::kManualDeallocation,
                UnitAttr::get(op->getContext()));
  };
  function.walk([&](memref::DeallocOp dealloc) {
    mark(dealloc);
    if (auto alloc = dealloc.getMemref().getDefiningOp<memref::AllocOp>())
      mark(alloc);
  });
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

static LogicalResult runOneShot(ModuleOp module) {
  module.walk([](tensor::EmptyOp empty) {
    ImplicitLocOpBuilder b(empty.getLoc(), empty);
    empty->replaceAllUsesWith(
        AllocTensorOp::create(b, empty.getType(), empty.getDynamicSizes()));
    empty.erase();
  });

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
  LogicalResult result = runOneShotModuleBufferize(module, options, state);
  for (auto function : module.getOps<func::FuncOp>())
    function->removeAttr(kStridedResultsAttrName);
  return result;
}

/// Deallocation copies an argument that is returned, so that the caller owns
/// every result. For a writable one, being returned in place is the point.
static void returnInPlace(func::FuncOp function,
                          const llvm::BitVector &writable) {
  function.walk([&](CloneOp clone) {
    Value source = clone.getInput();
    if (auto cast = source.getDefiningOp<memref::CastOp>())
      source = cast.getSource();
    auto argument = dyn_cast<BlockArgument>(source);
    if (!argument || argument.getOwner() != &function.front() ||
        !writable.test(argument.getArgNumber()) ||
        !llvm::all_of(clone->getUsers(), llvm::IsaPred<func::ReturnOp>))
      return;
    ImplicitLocOpBuilder b(clone.getLoc(), clone);
    clone.replaceAllUsesWith(
        b.createOrFold<memref::CastOp>(clone.getType(), argument));
    clone.erase();
  });
}

static void expandClone(CloneOp clone) {
  ImplicitLocOpBuilder b(clone.getLoc(), clone);
  auto type = dyn_cast<MemRefType>(clone.getType());
  if (!type)
    return;
  Value copy = memref::AllocOp::create(
      b, memref::getMixedSizes(b, b.getLoc(), clone.getInput()),
      type.getElementType(), type.getMemorySpace());
  if (!memref::CastOp::areCastCompatible(copy.getType(), type)) {
    copy.getDefiningOp()->erase();
    return;
  }
  memref::CopyOp::create(b, clone.getInput(), copy);
  clone.replaceAllUsesWith(b.createOrFold<memref::CastOp>(type, copy));
  clone.erase();
}

namespace {
struct IdxBufferizePass : idx::impl::IdxBufferizePassBase<IdxBufferizePass> {
  void runOnOperation() override {
    TensorFunctions functions;
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (!usesTensors(function))
        continue;
      functions[function] = protectArguments(function);
      // A caller in this module would expect to own the results.
      if (functions[function].any() &&
          !function.symbolKnownUseEmpty(getOperation()))
        functions[function].reset();
      allowStridedResults(function, functions[function]);
      markManualBuffers(function);
      convertSplatsToFills(function);
    }
    if (functions.empty())
      return;
    if (failed(runOneShot(getOperation())) || failed(deallocate(functions)) ||
        failed(lowerDeallocations()))
      signalPassFailure();
  }

  LogicalResult deallocate(const TensorFunctions &functions) {
    OpPassManager cleanUp;
    cleanUp.addPass(createCanonicalizerPass());
    cleanUp.addPass(createCSEPass());
    if (failed(runPipeline(cleanUp, getOperation())))
      return failure();

    SymbolTableCollection symbols;
    for (func::FuncOp function : functions.keys()) {
      if (function.isExternal())
        continue;
      if (failed(deallocateBuffersOwnershipBased(function, {}, symbols)))
        return failure();
    }

    OpPassManager simplify;
    simplify.addPass(createCanonicalizerPass());
    simplify.addPass(createBufferDeallocationSimplificationPass());
    if (failed(runPipeline(simplify, getOperation())))
      return failure();
    for (const auto &[function, writable] : functions)
      returnInPlace(function, writable);
    getOperation().walk(expandClone);
    return success();
  }

  /// Lowers `bufferization.dealloc`, and marks the arrays with which the result
  /// compares addresses: unlike all other memrefs, they are the host's.
  LogicalResult lowerDeallocations() {
    StringRef known = "idx_rt.known";
    UnitAttr unit = UnitAttr::get(&getContext());
    getOperation().walk([&](Operation *op) {
      if (isa<memref::AllocOp, memref::LoadOp, memref::StoreOp>(op))
        op->setDiscardableAttr(known, unit);
    });

    OpPassManager lower;
    lower.addPass(createLowerDeallocationsPass());
    if (failed(runPipeline(lower, getOperation())))
      return failure();

    getOperation().walk([&](Operation *op) {
      auto dealloc = dyn_cast<memref::DeallocOp>(op);
      Operation *alloc =
          dealloc ? dealloc.getMemref().getDefiningOp() : nullptr;
      bool isNew = isa<memref::AllocOp, memref::LoadOp, memref::StoreOp>(op) &&
                   !op->removeDiscardableAttr(known);
      if (isNew || (alloc && alloc->hasAttr(idx::rt::kHostAttrName)))
        op->setDiscardableAttr(idx::rt::kHostAttrName, unit);
    });
    return success();
  }
};
} // namespace
