//===- Pipelines.h - Lowering pipelines -----------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each pipeline runs on a module, whose context needs what
// `registerPipelineDependencies` adds.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_PIPELINES_H
#define IDX_PIPELINES_H

#include "mlir/Pass/PassOptions.h"

namespace mlir::idx {

struct CPUPipelineOptions : PassPipelineOptions<CPUPipelineOptions> {
  Option<bool> fuse{*this, "fuse", llvm::cl::desc("Run idx-fuse"),
                    llvm::cl::init(true)};
};

/// Apart from `fuse`, these are the options of `convert-idx-to-gpu`.
struct GPUPipelineOptions : PassPipelineOptions<GPUPipelineOptions> {
  Option<bool> fuse{*this, "fuse", llvm::cl::desc("Run idx-fuse"),
                    llvm::cl::init(true)};
  Option<bool> printPlan{*this, "print-plan",
                         llvm::cl::desc("Emit each plan as a remark"),
                         llvm::cl::init(false)};
  Option<std::string> scatterStrategy{
      *this, "scatter-strategy",
      llvm::cl::desc("Force the strategy of the scatters"),
      llvm::cl::init("auto")};
  Option<bool> reuseSorts{
      *this, "reuse-sorts",
      llvm::cl::desc("Keep the sorts of indices that come again"),
      llvm::cl::init(true)};
  Option<bool> generateSorts{
      *this, "generate-sorts",
      llvm::cl::desc("Emit kernels in place of the runtime's sorts"),
      llvm::cl::init(false)};
  Option<unsigned> maxVectorBytes{
      *this, "max-vector-bytes",
      llvm::cl::desc("The widest access of one thread"), llvm::cl::init(16)};
  Option<unsigned> indexBits{
      *this, "index-bits",
      llvm::cl::desc("The narrowest address arithmetic to use"),
      llvm::cl::init(32)};
  Option<unsigned> maxBlocks{*this, "max-blocks",
                             llvm::cl::desc("The largest grid"),
                             llvm::cl::init(INT32_MAX)};
  Option<std::string> chip{*this, "chip",
                           llvm::cl::desc("The target chip, sm_75 or later"),
                           llvm::cl::init("sm_90")};
  Option<unsigned> multiprocessors{
      *this, "multiprocessors",
      llvm::cl::desc("How many the GPU has; 0 for a typical number"),
      llvm::cl::init(0)};
  Option<unsigned> l2Bytes{
      *this, "l2-bytes",
      llvm::cl::desc("The size of its L2 cache; 0 for a typical one"),
      llvm::cl::init(0)};
};

/// How far kernels are compiled.
enum class KernelFormat { NVVM, ISA, Binary };

struct NVVMPipelineOptions : GPUPipelineOptions {
  Option<KernelFormat> format{
      *this, "format", llvm::cl::desc("How far to compile kernels"),
      llvm::cl::init(KernelFormat::ISA),
      llvm::cl::values(
          clEnumValN(KernelFormat::NVVM, "nvvm", "Stop at the nvvm dialect"),
          clEnumValN(KernelFormat::ISA, "isa", "PTX"),
          clEnumValN(KernelFormat::Binary, "bin", "A cubin, by ptxas"))};
};

struct XPUPipelineOptions : PassPipelineOptions<XPUPipelineOptions> {
  Option<std::string> arch{*this, "arch",
                           llvm::cl::desc("The architecture: kl2 or kl3"),
                           llvm::cl::init("kl3")};
};

/// `--idx-lower-to-cpu`: vector code for threads, down to the LLVM dialect.
void buildLowerToCPUPipeline(OpPassManager &pm,
                             const CPUPipelineOptions &options);

/// `--idx-lower-to-reference`: plain loops, down to the LLVM dialect.
void buildLowerToReferencePipeline(OpPassManager &pm,
                                   const CPUPipelineOptions &options);

/// `--idx-lower-to-gpu`: `gpu` dialect kernels and their host code.
void buildLowerToGPUPipeline(OpPassManager &pm,
                             const GPUPipelineOptions &options);

/// `--idx-lower-to-nvvm`: the kernels in the `nvvm` dialect, or compiled into a
/// `gpu.binary`, beside the same host code.
void buildLowerToNVVMPipeline(OpPassManager &pm,
                              const NVVMPipelineOptions &options);

/// `--idx-lower-to-sim`: the kernels as host functions for `cuda-sim`, down to
/// the LLVM dialect.
void buildLowerToSimPipeline(OpPassManager &pm,
                             const GPUPipelineOptions &options);

/// `--idx-lower-to-xpu`: calls of the XPU bridge, down to the LLVM dialect.
void buildLowerToXPUPipeline(OpPassManager &pm,
                             const XPUPipelineOptions &options);

/// `--idx-lower-host`: host code down to the LLVM dialect. It finishes what
/// `--idx-lower-to-nvvm` leaves, and is the end of the other pipelines.
void buildLowerHostPipeline(OpPassManager &pm);

} // namespace mlir::idx

#endif // IDX_PIPELINES_H
