//===- RTOps.td - All ops of idx_rt, by role ---------------*- tablegen -*-===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_DIALECT_RT_RTOPS_TD
#define IDX_LIB_DIALECT_RT_RTOPS_TD

include "FusionOps.td"
include "HostOps.td"
include "KernelOps.td"
include "SimOps.td"
include "XpuOps.td"

#endif // IDX_LIB_DIALECT_RT_RTOPS_TD
