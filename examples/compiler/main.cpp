//===- main.cpp - A small compiler that embeds idx ------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// It reads the layer of a graph network that export.py took from JAX, imports
// its gather and scatter, lowers them beside its matmul, and runs it with
// MLIR's execution engine.
//
//   tiny-compiler layer.mlir [cpu | cuda | cuda-sim]
//
//===----------------------------------------------------------------------===//

#include "idx-c/Runtime.h"
#include "idx/Conversion/Passes.h"
#include "idx/Pipelines.h"
#include "idx/Registration.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/ExecutionEngine/CRunnerUtils.h"
#include "mlir/ExecutionEngine/ExecutionEngine.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/TargetSelect.h"

using namespace mlir;

static constexpr int64_t kNodes = 3, kEdges = 4, kFeatures = 2;

/// Converts the indexing ops alone. The pipelines would do this too.
static LogicalResult import(ModuleOp module) {
  module.lookupSymbol<func::FuncOp>("main")->setAttr(
      "llvm.emit_c_interface", UnitAttr::get(module.getContext()));
  PassManager pm(module.getContext());
  pm.addPass(idx::createConvertStablehloToIdxPass());
  return pm.run(module);
}

static LogicalResult lower(ModuleOp module, StringRef target) {
  PassManager pm(module.getContext());
  if (target == "cuda") {
    idx::NVVMPipelineOptions options;
    options.chip = "sm_75";
    idx::buildLowerToNVVMPipeline(pm, options);
    idx::buildLowerHostPipeline(pm);
  } else if (target == "cuda-sim") {
    idx::buildLowerToSimPipeline(pm, idx::GPUPipelineOptions());
  } else {
    idx::buildLowerToCPUPipeline(pm, idx::CPUPipelineOptions());
  }
  return pm.run(module);
}

static void check(IdxStatus status) {
  if (status == IdxStatusOk)
    return;
  llvm::errs() << "error: " << idxGetLastError() << '\n';
  std::exit(1);
}

template <typename Element>
static Element *upload(IdxContext context, ArrayRef<Element> host) {
  size_t size = host.size() * sizeof(Element);
  void *device = nullptr;
  check(idxContextAllocate(context, size, &device));
  check(idxContextCopyToDevice(context, device, host.data(), size));
  return static_cast<Element *>(device);
}

static void run(ExecutionEngine &engine, IdxContext context) {
  using Matrix = StridedMemRefType<float, 2>;
  using Edges = StridedMemRefType<int32_t, 1>;
  auto uploadMatrix = [&](ArrayRef<float> elements) {
    int64_t rows = elements.size() / kFeatures;
    return Matrix{nullptr,
                  upload(context, elements),
                  0,
                  {rows, kFeatures},
                  {kFeatures, 1}};
  };
  auto uploadEdges = [&](ArrayRef<int32_t> nodes) {
    return Edges{nullptr, upload(context, nodes), 0, {kEdges}, {1}};
  };
  Matrix features = uploadMatrix({1, 2, 10, 20, 100, 200});
  Matrix weights = uploadMatrix({1, 3, 2, -1});
  Edges sources = uploadEdges({0, 1, 2, 0});
  Edges targets = uploadEdges({1, 0, 0, 0});
  Matrix result{};

  auto *layer = reinterpret_cast<void (*)(Matrix *, Matrix *, Matrix *, Edges *,
                                          Edges *)>(
      llvm::cantFail(engine.lookup("_mlir_ciface_main")));
  auto call = [&] { layer(&result, &features, &weights, &sources, &targets); };
  // Lowered code takes its device, stream and allocator from the context.
  check(idxContextRun(
      context, [](void *body) { (*static_cast<decltype(call) *>(body))(); },
      &call));
  check(idxContextSynchronize(context));

  float host[kNodes][kFeatures];
  check(idxContextCopyToHost(context, host, result.data, sizeof(host)));
  check(idxContextFree(context, result.basePtr));
  for (const float *node : host)
    llvm::outs() << llvm::format("%g %g\n", node[0], node[1]);
}

int main(int argc, char **argv) {
  const char *target = argc > 2 ? argv[2] : "cpu";
  IdxContext device = nullptr;
  check(idxContextCreate(target, /*device=*/0, &device));

  DialectRegistry registry;
  idx::registerPipelineDependencies(registry);
  // A compiler that has the real StableHLO registers that first.
  idx::registerStandInDialects(registry);
  MLIRContext context(registry);
  OwningOpRef<ModuleOp> module =
      parseSourceFile<ModuleOp>(argc > 1 ? argv[1] : "layer.mlir", &context);
  if (!module || failed(import(*module)))
    return 1;
  llvm::outs() << *module << '\n';
  if (failed(lower(*module, target)))
    return 1;

  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  // The engine finds the runtime's functions in this process.
  auto engine = llvm::ExitOnError("error: ")(ExecutionEngine::create(*module));
  run(*engine, device);
  idxContextDestroy(device);
  return 0;
}
