//===- Pipelines.cpp - Lowering pipelines ---------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "idx/Pipelines.h"

#include "Pipelines/KernelPipeline.h"
#include "idx/Conversion/Passes.h"
#include "idx/Dialect/Transforms/Passes.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ComplexToStandard/ComplexToStandard.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

static void addBufferization(OpPassManager &pm, bool fuse) {
  pm.addPass(idx::createConvertStablehloToIdxPass({/*allOps=*/true}));
  idx::ConvertTorchToIdxPassOptions torch;
  torch.allOps = true;
  pm.addPass(idx::createConvertTorchToIdxPass(torch));
  // The gradients' upstream forms run as they are.
  idx::ConvertTensorToIdxPassOptions importing;
  importing.raiseGradients = false;
  pm.addPass(idx::createConvertTensorToIdxPass(importing));
  pm.addPass(createConvertElementwiseToLinalgPass());
  pm.addPass(idx::createIdxFoldZeroInitPass());
  // Equal ops, such as two sorts of one set of indices, merge only on tensors.
  pm.addPass(createCSEPass());
  if (fuse)
    pm.addPass(idx::createIdxFusePass());
  pm.addPass(idx::createIdxSeparateOperandsPass());
  pm.addPass(idx::createIdxBufferizePass());
  pm.addPass(idx::createIdxInsertChecksPass());
}

static void addLoops(OpPassManager &pm) {
  pm.addPass(idx::createConvertIdxToLoopsPass());
  pm.addPass(createConvertLinalgToLoopsPass());
  pm.addPass(createCSEPass());
}

void idx::buildLowerToCPUPipeline(OpPassManager &pm,
                                  const CPUPipelineOptions &options) {
  addBufferization(pm, options.fuse);
  pm.addPass(createConvertIdxToCPUPass());
  addLoops(pm);
  buildLowerHostPipeline(pm);
}

void idx::buildLowerToReferencePipeline(OpPassManager &pm,
                                        const CPUPipelineOptions &options) {
  addBufferization(pm, options.fuse);
  addLoops(pm);
  buildLowerHostPipeline(pm);
}

void idx::buildLowerToXPUPipeline(OpPassManager &pm,
                                  const XPUPipelineOptions &options) {
  addBufferization(pm, /*fuse=*/false);
  pm.addPass(createConvertIdxToXPUPass({options.arch}));
  addLoops(pm);
  buildLowerHostPipeline(pm);
}

static void addKernels(OpPassManager &pm,
                       const idx::GPUPipelineOptions &options,
                       bool isSimulated) {
  idx::ConvertIdxToGPUPassOptions passOptions;
  passOptions.checkUnique = isSimulated;
  passOptions.printPlan = options.printPlan;
  passOptions.scatterStrategy = options.scatterStrategy;
  passOptions.reuseSorts = options.reuseSorts;
  passOptions.generateSorts = options.generateSorts;
  passOptions.maxVectorBytes = options.maxVectorBytes;
  passOptions.indexBits = options.indexBits;
  passOptions.maxBlocks = options.maxBlocks;
  passOptions.chip = options.chip;
  passOptions.multiprocessors = options.multiprocessors;
  passOptions.l2Bytes = options.l2Bytes;

  addBufferization(pm, options.fuse);
  pm.addPass(idx::createConvertIdxToGPUPass(passOptions));
}

void idx::buildRawKernelsPipeline(OpPassManager &pm,
                                  const GPUPipelineOptions &options) {
  addKernels(pm, options, /*isSimulated=*/false);
}

void idx::buildCleanupPipeline(OpPassManager &pm) {
  pm.addPass(createCSEPass());
  pm.addPass(createCanonicalizerPass());
}

void idx::buildLowerToGPUPipeline(OpPassManager &pm,
                                  const GPUPipelineOptions &options) {
  buildRawKernelsPipeline(pm, options);
  buildCleanupPipeline(pm);
}

void idx::buildLowerToNVVMPipeline(OpPassManager &pm,
                                   const NVVMPipelineOptions &options) {
  buildLowerToGPUPipeline(pm, options);
  buildKernelPipeline(pm, options);
}

void idx::buildKernelPipeline(OpPassManager &pm,
                              const NVVMPipelineOptions &options) {
  pm.addPass(createIdxGPUToNVVMPass({options.chip}));
  pm.addNestedPass<gpu::GPUModuleOp>(createReconcileUnrealizedCastsPass());
  if (options.format == KernelFormat::NVVM)
    return;
  GpuModuleToBinaryPassOptions binary;
  binary.compilationTarget =
      options.format == KernelFormat::ISA ? "isa" : "bin";
  pm.addPass(createGpuModuleToBinaryPass(binary));
}

void idx::buildLowerToSimPipeline(OpPassManager &pm,
                                  const GPUPipelineOptions &options) {
  addKernels(pm, options, /*isSimulated=*/true);
  buildCleanupPipeline(pm);
  pm.addPass(createIdxGPUToSimPass());
  buildLowerHostPipeline(pm);
}

void idx::buildLowerHostPipeline(OpPassManager &pm) {
  pm.addPass(createIdxExpandReshapesPass());
  pm.addPass(memref::createExpandStridedMetadataPass());
  pm.addPass(createLowerAffinePass());
  pm.addPass(createConvertComplexToStandardPass());

  // Some processors' own conversion to bf16 flushes subnormals to zero.
  arith::ArithExpandOpsPassOptions expansion;
  expansion.includeBf16 = true;
  pm.addPass(arith::createArithExpandOpsPass(expansion));

  pm.addPass(createIdxHostToLLVMPass());
  pm.addPass(createReconcileUnrealizedCastsPass());
}
