//===- Registration.cpp - Making idx known to a tool ----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "idx/Registration.h"

#include "Dialect/RT/RT.h"
#include "idx/Conversion/Passes.h"
#include "idx/Dialect/IR/Idx.h"
#include "idx/Dialect/Transforms/BufferizableOpInterfaceImpl.h"
#include "idx/Dialect/Transforms/Passes.h"
#include "idx/Dialect/Transforms/TilingInterfaceImpl.h"
#include "idx/Pipelines.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Target/LLVM/NVVM/Target.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "llvm/Support/Threading.h"

using namespace mlir;

void idx::registerPipelineDependencies(DialectRegistry &registry) {
  registry.insert<IdxDialect, rt::RTDialect, affine::AffineDialect,
                  arith::ArithDialect, bufferization::BufferizationDialect,
                  cf::ControlFlowDialect, complex::ComplexDialect,
                  func::FuncDialect, index::IndexDialect, linalg::LinalgDialect,
                  math::MathDialect, memref::MemRefDialect, scf::SCFDialect,
                  tensor::TensorDialect, tosa::TosaDialect,
                  vector::VectorDialect>();
  registerBufferizationDependencies(registry);
  registerTilingInterfaceExternalModels(registry);

  NVVM::registerNVVMTargetInterfaceExternalModels(registry);
  registerBuiltinDialectTranslation(registry);
  registerGPUDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  registerNVVMDialectTranslation(registry);
}

static void registerByName() {
  using namespace mlir::idx;
  registerIdxConversionPasses();
  registerIdxTransformsPasses();

  PassPipelineRegistration<CPUPipelineOptions>(
      "idx-lower-to-cpu", "Lower idx to vector code for the host's threads",
      buildLowerToCPUPipeline);
  PassPipelineRegistration<CPUPipelineOptions>(
      "idx-lower-to-reference", "Lower idx to plain loops in the LLVM dialect",
      buildLowerToReferencePipeline);
  PassPipelineRegistration<GPUPipelineOptions>(
      "idx-lower-to-gpu", "Lower idx to vectorized gpu dialect kernels",
      buildLowerToGPUPipeline);
  PassPipelineRegistration<NVVMPipelineOptions>(
      "idx-lower-to-nvvm", "Lower idx to nvvm kernels, PTX or a cubin",
      buildLowerToNVVMPipeline);
  PassPipelineRegistration<GPUPipelineOptions>(
      "idx-lower-to-sim", "Lower idx to kernels that run on the host",
      buildLowerToSimPipeline);
  PassPipelineRegistration<XPUPipelineOptions>(
      "idx-lower-to-xpu", "Lower idx to calls of the XPU runtime library",
      buildLowerToXPUPipeline);
  PassPipelineRegistration<>("idx-lower-host",
                             "Lower host code to the LLVM dialect",
                             buildLowerHostPipeline);
}

void idx::registerPassesAndPipelines() {
  // Registering a pipeline twice is a fatal error.
  static llvm::once_flag once;
  llvm::call_once(once, registerByName);
}
