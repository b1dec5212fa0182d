//===- Targets.cpp - From the name of a target to its device --------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime/Targets.h"

#include "Runtime/Cpu/CpuDevice.h"
#include "Runtime/Cuda/CudaDevice.h"
#include "Runtime/Sim/SimDevice.h"
#include "Runtime/Xpu/XpuDevice.h"

using namespace idxrt;

const char *idxrt::getName(Target target) {
  switch (target) {
  case Target::Cpu:
    return "cpu";
  case Target::Cuda:
    return "cuda";
  case Target::CudaSim:
    return "cuda-sim";
  case Target::Xpu:
    return "xpu";
  case Target::XpuSim:
    return "xpu-sim";
  case Target::Reference:
    return "reference";
  }
  __builtin_unreachable();
}

Error idxrt::parseTarget(std::string_view name, Target &target) {
  for (Target candidate : {Target::Cpu, Target::Cuda, Target::CudaSim,
                           Target::Xpu, Target::XpuSim, Target::Reference}) {
    if (name == getName(candidate)) {
      target = candidate;
      return {};
    }
  }
  return {IdxStatusInvalidArgument, "the target must be cpu, cuda, cuda-sim, "
                                    "reference, xpu or xpu-sim, but is '" +
                                        std::string(name) + "'"};
}

Error idxrt::createDevice(Target target, int ordinal,
                          std::unique_ptr<Device> &device) {
  if (target == Target::Cuda)
    return createCudaDevice(ordinal, device);
  if (target == Target::Xpu)
    return xpu::createSdkDevice(ordinal, device);
  if (target == Target::XpuSim)
    return xpu::createModelDevice(ordinal, device);
  if (ordinal != 0)
    return {IdxStatusInvalidArgument,
            "the device ordinal of '" + std::string(getName(target)) +
                "' must be 0, but is " + std::to_string(ordinal)};
  if (target == Target::Cpu)
    device = std::make_unique<CpuDevice>();
  else if (target == Target::Reference)
    device = std::make_unique<HostDevice>();
  else
    device = createSimDevice();
  return {};
}
