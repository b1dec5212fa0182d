//===- Kernels.cpp - Kernels that are compiled one at a time --------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Compiler/Kernels.h"

#include "Conversion/Common/DeviceInfo.h"
#include "Conversion/Common/Launches.h"
#include "Dialect/RT/RT.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::idx;

/// A user's element-wise code may compute in types that GPUs lack.
static bool isNative(Type type) {
  type = getElementTypeOrSelf(type);
  return isa<FloatType>(type)
             ? isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(type)
             : !type.isInteger() || type.getIntOrFloatBitWidth() <= 64;
}

bool idx::canDeferKernels(ModuleOp module, const NVVMPipelineOptions &options) {
  auto kernels = llvm::to_vector(module.getOps<gpu::GPUModuleOp>());
  // Any other module or binary is the user's own, and `ptxas` may be missing.
  if (kernels.size() != 1 || kernels.front().getName() != kKernelModuleName ||
      !module.getOps<gpu::BinaryOp>().empty() ||
      options.format != KernelFormat::ISA ||
      !llvm::all_of(*kernels.front().getBody(), llvm::IsaPred<gpu::GPUFuncOp>))
    return false;
  auto visit = [](Operation *op) -> WalkResult {
    return success(llvm::all_of(op->getOperandTypes(), isNative) &&
                   llvm::all_of(op->getResultTypes(), isNative));
  };
  return !kernels.front().walk(visit).wasInterrupted();
}

static DeferredKernel takeKernel(gpu::GPUFuncOp function) {
  OwningOpRef<ModuleOp> module = ModuleOp::create(function.getLoc());
  auto builder = OpBuilder::atBlockBegin(module->getBody());
  Block *body =
      gpu::GPUModuleOp::create(builder, function.getLoc(), kKernelModuleName)
          .getBody();
  function->moveBefore(body, body->end());

  DeferredKernel kernel{function.getName().str(), ""};
  llvm::raw_string_ostream os(kernel.bytecode);
  [[maybe_unused]] LogicalResult written = writeBytecodeToFile(*module, os);
  assert(succeeded(written) && "only an old version can fail");
  return kernel;
}

std::vector<DeferredKernel>
idx::deferKernels(ModuleOp module, const NVVMPipelineOptions &options) {
  gpu::GPUModuleOp original = *module.getOps<gpu::GPUModuleOp>().begin();
  std::vector<DeferredKernel> kernels;
  for (auto function :
       llvm::make_early_inc_range(original.getOps<gpu::GPUFuncOp>()))
    kernels.push_back(takeKernel(function));

  OpBuilder builder(original);
  module.getContext()->loadDialect<NVVM::NVVMDialect>();
  Attribute image = gpu::ObjectAttr::get(
      builder.getAttr<NVVM::NVVMTargetAttr>(), gpu::CompilationTarget::Assembly,
      builder.getStringAttr(""));
  gpu::BinaryOp::create(builder, original.getLoc(), kKernelModuleName,
                        /*offloadingHandler=*/nullptr, ArrayRef(image));
  original.erase();

  // `idx-gpu-to-nvvm` will give each kernel its wait, but see no launch.
  if (DeviceInfo::get(options.chip.getValue(), module.getLoc())
          ->startsKernelsEarly())
    module.walk([&](gpu::LaunchFuncOp launch) {
      launch->setAttr(rt::kStartsEarlyAttrName, builder.getUnitAttr());
    });
  return kernels;
}

std::string idx::getPTX(ModuleOp module) {
  std::string ptx;
  for (auto binary : module.getOps<gpu::BinaryOp>())
    for (auto object : binary.getObjects().getAsRange<gpu::ObjectAttr>())
      if (object.getFormat() == gpu::CompilationTarget::Assembly)
        ptx += object.getObject().getValue().rtrim('\0');
  return ptx;
}
