//===- main.cpp - A small compiler that embeds idx ------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// It builds a function that sums the features of each node's neighbours, lowers
// it with a pipeline of idx, and runs it with MLIR's execution engine.
//
//   tiny-compiler [cpu | cuda | cuda-sim]
//
//===----------------------------------------------------------------------===//

#include "idx-c/Runtime.h"
#include "idx/Dialect/IR/Idx.h"
#include "idx/Pipelines.h"
#include "idx/Registration.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/ExecutionEngine/CRunnerUtils.h"
#include "mlir/ExecutionEngine/ExecutionEngine.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/TargetSelect.h"

using namespace mlir;

static constexpr int64_t kNodes = 3, kEdges = 4, kFeatures = 2;

/// Builds `sums[targets[e]] += features[sources[e]]`, starting from zeros.
static OwningOpRef<ModuleOp> buildModule(MLIRContext &context) {
  context.loadDialect<func::FuncDialect, idx::IdxDialect>();
  ImplicitLocOpBuilder b(UnknownLoc::get(&context), &context);
  OwningOpRef<ModuleOp> module = ModuleOp::create(b);
  b.setInsertionPointToEnd(module->getBody());

  Type f32 = b.getF32Type();
  auto nodes = RankedTensorType::get({kNodes, kFeatures}, f32);
  auto edges = RankedTensorType::get({kEdges}, b.getI64Type());
  auto function = func::FuncOp::create(
      b, "neighbours", b.getFunctionType({nodes, edges, edges}, nodes));
  function->setAttr("llvm.emit_c_interface", b.getUnitAttr());
  b.setInsertionPointToStart(function.addEntryBlock());
  Value features = function.getArgument(0);
  Value sources = function.getArgument(1), targets = function.getArgument(2);

  Value rows = tensor::EmptyOp::create(b, ArrayRef{kEdges, kFeatures}, f32);
  auto messages = idx::GatherOp::create(b, features, sources, rows);
  Value init = tensor::EmptyOp::create(b, nodes.getShape(), f32);
  auto sums = idx::ScatterAddOp::create(b, messages.getResult(), targets,
                                        /*order=*/Value(), init);
  sums.setZeroInit(true);
  func::ReturnOp::create(b, sums.getResult());
  return module;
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
  using Nodes = StridedMemRefType<float, 2>;
  using Edges = StridedMemRefType<int64_t, 1>;
  auto uploadEdges = [&](ArrayRef<int64_t> nodes) {
    return Edges{nullptr, upload(context, nodes), 0, {kEdges}, {1}};
  };
  Nodes features{nullptr,
                 upload<float>(context, {1, 2, 10, 20, 100, 200}),
                 0,
                 {kNodes, kFeatures},
                 {kFeatures, 1}};
  Edges sources = uploadEdges({0, 1, 2, 0}),
        targets = uploadEdges({1, 0, 0, 0});
  Nodes sums{};

  auto *function =
      reinterpret_cast<void (*)(Nodes *, Nodes *, Edges *, Edges *)>(
          llvm::cantFail(engine.lookup("_mlir_ciface_neighbours")));
  auto call = [&] { function(&sums, &features, &sources, &targets); };
  // Lowered code takes its device, stream and allocator from the context.
  check(idxContextRun(
      context, [](void *body) { (*static_cast<decltype(call) *>(body))(); },
      &call));
  check(idxContextSynchronize(context));

  float host[kNodes][kFeatures];
  check(idxContextCopyToHost(context, host, sums.data, sizeof(host)));
  check(idxContextFree(context, sums.basePtr));
  for (const float *node : host)
    llvm::outs() << llvm::format("%g %g\n", node[0], node[1]);
}

int main(int argc, char **argv) {
  const char *target = argc > 1 ? argv[1] : "cpu";
  IdxContext device = nullptr;
  check(idxContextCreate(target, /*device=*/0, &device));

  DialectRegistry registry;
  idx::registerPipelineDependencies(registry);
  MLIRContext context(registry);
  OwningOpRef<ModuleOp> module = buildModule(context);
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
