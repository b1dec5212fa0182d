//===- Options.cpp - The options of each target ---------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Compiler/Options.h"

#include "Conversion/Common/DeviceInfo.h"
#include "Runtime/Cuda/CudaDevice.h"
#include "Runtime/Targets.h"
#include "Runtime/Xpu/XpuDevice.h"
#include "idx/Pipelines.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::idx;
using idxrt::Error;
using idxrt::Target;

Error idx::parseOptions(const Source &source, detail::PassOptions &options) {
  std::string message;
  llvm::raw_string_ostream os(message);
  if (succeeded(options.parseFromString(StringRef(source.options).trim(), os)))
    return {};
  StringRef cause = StringRef(message).trim();
  cause.consume_front("<Pass-Options-Parser>: ");
  return {IdxStatusInvalidArgument,
          ("the options '" + source.options +
           "' are not valid for the target '" + getName(source.target) + "'" +
           (cause.empty() ? "" : ": ") + cause)
              .str()};
}

static Error chooseChip(Source &source) {
  NVVMPipelineOptions options;
  if (Error error = parseOptions(source, options))
    return error;
  if (options.chip.hasValue())
    return {};

  idxrt::GpuProperties gpu;
  if (Error error = idxrt::describeCurrentGpu(gpu))
    return error;
  // A device also runs the PTX of earlier chips.
  for (const DeviceInfo &known : llvm::reverse(DeviceInfo::getChips())) {
    if (known.chip > gpu.chip)
      continue;
    // The user's options come last, and so prevail.
    source.options = llvm::formatv(
        "chip={0} multiprocessors={1} l2-bytes={2} {3}", known.getChipName(),
        gpu.multiprocessors, gpu.l2Bytes, source.options);
    return {};
  }
  return {IdxStatusUnavailable,
          "the target 'cuda' needs sm_75 or later, but the device is sm_" +
              std::to_string(gpu.chip)};
}

static Error chooseArch(Source &source) {
  XPUPipelineOptions options;
  if (Error error = parseOptions(source, options))
    return error;
  if (options.arch.hasValue())
    return {};

  std::unique_ptr<idxrt::Device> device;
  if (Error error = createDevice(source.target, /*ordinal=*/0, device))
    return error;
  auto arch = static_cast<idxrt::xpu::XpuDevice &>(*device).getArch();
  source.options =
      (Twine("arch=") + getName(arch) + " " + source.options).str();
  return {};
}

Error idx::chooseHardware(Source &source) {
  if (isXpu(source.target))
    return chooseArch(source);
  return source.target == Target::Cuda ? chooseChip(source) : Error();
}
