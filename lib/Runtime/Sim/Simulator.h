//===- Simulator.h - Running kernels on the host --------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_RUNTIME_SIM_SIMULATOR_H
#define IDX_LIB_RUNTIME_SIM_SIMULATOR_H

#include "ABI/RuntimeABI.h"
#include "Runtime/Core/Error.h"

namespace idxrt {

/// The arguments of `idxrtSimulate`.
struct Simulation {
  SimulatedKernel kernel;
  const char *name;
  int64_t blocks;
  int64_t threads;
  int64_t sharedBytes;
  bool isCooperative;
  void **parameters;
};

/// Runs every thread of a launch, in an order that changes from one launch to
/// the next. Fails if a GPU would refuse the launch, or if the kernel faults.
Error simulate(const Simulation &launch);

} // namespace idxrt

#endif // IDX_LIB_RUNTIME_SIM_SIMULATOR_H
