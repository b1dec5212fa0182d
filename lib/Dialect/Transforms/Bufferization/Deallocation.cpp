//===- Deallocation.cpp - Freeing what bufferization allocates ------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Transforms/Bufferization/Deallocation.h"

#include "Dialect/RT/RT.h"
#include "Dialect/Transforms/Bufferization/Lifetimes.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::bufferization;
using namespace mlir::idx;

void idx::markManualBuffers(func::FuncOp function) {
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

/// Lowers `bufferization.dealloc`, and marks the arrays with which the result
/// compares addresses: unlike all other memrefs, they are the host's.
static LogicalResult lowerDeallocations(ModuleOp module, PipelineRunner run) {
  StringRef known = "idx_rt.known";
  UnitAttr unit = UnitAttr::get(module.getContext());
  module.walk([&](Operation *op) {
    if (isa<memref::AllocOp, memref::LoadOp, memref::StoreOp>(op))
      op->setDiscardableAttr(known, unit);
  });

  OpPassManager lower;
  lower.addPass(createLowerDeallocationsPass());
  if (failed(run(lower)))
    return failure();

  module.walk([&](Operation *op) {
    auto dealloc = dyn_cast<memref::DeallocOp>(op);
    Operation *alloc = dealloc ? dealloc.getMemref().getDefiningOp() : nullptr;
    bool isNew = isa<memref::AllocOp, memref::LoadOp, memref::StoreOp>(op) &&
                 !op->removeDiscardableAttr(known);
    if (isNew || (alloc && alloc->hasAttr(rt::kHostAttrName)))
      op->setDiscardableAttr(rt::kHostAttrName, unit);
  });
  return success();
}

LogicalResult idx::deallocate(ModuleOp module, const TensorFunctions &functions,
                              PipelineRunner run) {
  OpPassManager cleanUp;
  cleanUp.addPass(createCanonicalizerPass());
  cleanUp.addPass(createCSEPass());
  if (failed(run(cleanUp)))
    return failure();

  SymbolTableCollection symbols;
  auto givesNewBuffers = [&](func::CallOp call) {
    auto callee = cast<func::FuncOp>(call.resolveCallableInTable(&symbols));
    return functions.contains(callee) && !callee.isExternal();
  };
  for (func::FuncOp function : functions.keys()) {
    if (function.isExternal())
      continue;
    if (failed(deallocateBuffersOwnershipBased(function, {}, symbols)))
      return failure();
    function.walk([&](DeallocOp op) { freeAfterLastUse(op, givesNewBuffers); });
  }

  OpPassManager simplify;
  simplify.addPass(createCanonicalizerPass());
  simplify.addPass(createBufferDeallocationSimplificationPass());
  if (failed(run(simplify)))
    return failure();
  for (const auto &[function, writable] : functions)
    returnInPlace(function, writable);
  module.walk(expandClone);
  return lowerDeallocations(module, run);
}
