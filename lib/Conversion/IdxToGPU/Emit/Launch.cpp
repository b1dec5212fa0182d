//===- Launch.cpp - Choosing a variant and launching it -------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToGPU/Emit/Launch.h"

#include "Codegen/ControlFlow.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

KernelModule::KernelModule(ModuleOp parent, StringRef name)
    : parent(parent), moduleName(name) {
  if (auto module = parent.lookupSymbol<gpu::GPUModuleOp>(name))
    symbols.emplace(module);
}

void KernelModule::insert(Operation *kernel) {
  if (!symbols) {
    OpBuilder builder(parent.getContext());
    parent->setAttr(gpu::GPUDialect::getContainerModuleAttrName(),
                    builder.getUnitAttr());
    auto module =
        gpu::GPUModuleOp::create(builder, parent.getLoc(), moduleName);
    SymbolTable(parent).insert(module, parent.getBody()->begin());
    symbols.emplace(module);
  }
  // Counting here keeps the table from trying every suffix in turn.
  StringRef name = SymbolTable::getSymbolName(kernel);
  if (unsigned count = nameCounts[name]++)
    SymbolTable::setSymbolName(kernel, (name + "_" + Twine(count)).str());
  symbols->insert(kernel);
}

void Lowering::launch(StringRef name, const LaunchShape &general,
                      Variant variant, Int amount,
                      function_ref<void(Kernel &)> body) {
  LaunchShape shape = general.specialize(variant);
  Int numItems = shape.itemsAreTiles ? amount : udiv(amount, variant.lanes);
  Int blocks =
      umin(ceilDiv(numItems, shape.getItemsPerTile()), shape.maxBlocks);

  OpBuilder::InsertPoint host = b.saveInsertionPoint();
  b.clearInsertionPoint();
  std::string fullName =
      (op->getName().stripDialect() + "_" + name + "_x" + Twine(variant.lanes) +
       "_i" + Twine(variant.indexBits))
          .str();
  auto function =
      gpu::GPUFuncOp::create(b, fullName, b.getFunctionType({}, {}));
  function->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), b.getUnitAttr());
  function.setKnownBlockSize(
      ArrayRef<int32_t>{static_cast<int32_t>(shape.threads), 1, 1});
  if (shape.minResidentBlocks)
    function->setAttr("nvvm.minctasm",
                      b.getI32IntegerAttr(*shape.minResidentBlocks));
  module.insert(function);

  b.setInsertionPointToStart(&function.front());
  Kernel kernel(b, host, shape, variant, numItems);
  body(kernel);
  gpu::ReturnOp::create(b);

  b.restoreInsertionPoint(host);
  Int sharedBytes = kernel.getSharedBytes();
  Value one = Int(1).asIndex(b);
  gpu::KernelDim3 grid{blocks.asIndex(b), one, one};
  gpu::KernelDim3 block{Int(shape.threads).asIndex(b), one, one};
  gpu::LaunchFuncOp::create(
      b, function, grid, block,
      sharedBytes.is(0) ? nullptr : sharedBytes.materialize(b, b.getI32Type()),
      captureHostValues(function));
}

void Lowering::launchScalar(StringRef name, unsigned indexBits, Int amount,
                            unsigned batchSize,
                            function_ref<void(Kernel &)> body) {
  LaunchShape shape;
  shape.batchSize = batchSize;
  shape.maxBlocks = options.maxBlocks;
  launch(name, shape, {indexBits, /*lanes=*/1}, amount, body);
}

/// Emits `body` for the first of `variants` that applies; the last one does.
static void emitFirstThatApplies(ArrayRef<Variant> variants,
                                 const VectorRules &rules,
                                 function_ref<void(Variant)> body) {
  if (variants.size() == 1)
    return body(variants.front());
  emitIf(
      rules.test(variants.front().lanes), [&] { body(variants.front()); },
      [&] { emitFirstThatApplies(variants.drop_front(), rules, body); });
}

void Lowering::launchWidest(StringRef name, const Plan &plan,
                            unsigned indexBits, Int amount,
                            function_ref<void(Kernel &)> body) {
  auto variants = llvm::filter_to_vector(plan.variants, [&](Variant variant) {
    return variant.indexBits == indexBits;
  });
  emitFirstThatApplies(variants, *plan.vectorRules, [&](Variant variant) {
    launch(name, plan, variant, amount, body);
  });
}

void Lowering::launchBest(StringRef name, const Plan &plan, Int amount,
                          function_ref<void(Kernel &)> body) {
  forEachIndexWidth(plan, [&](unsigned indexBits) {
    launchWidest(name, plan, indexBits, amount, body);
  });
}

void kernels::forEachIndexWidth(const Plan &plan,
                                function_ref<void(unsigned)> body) {
  unsigned narrowest = plan.variants.front().indexBits;
  unsigned widest = plan.variants.back().indexBits;
  if (narrowest == widest)
    return body(widest);
  emitIf(
      fitIn32Bits(plan.bounds), [&] { body(narrowest); },
      [&] { body(widest); });
}
