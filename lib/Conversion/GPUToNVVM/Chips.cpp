//===- Chips.cpp - The NVIDIA chips that idx compiles for -----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/GPUToNVVM/Chips.h"

using namespace mlir::idx;

llvm::ArrayRef<Chip> mlir::idx::getChips() {
  static constexpr Chip kChips[] = {{75, 83},  {80, 83},  {86, 83},  {87, 83},
                                    {88, 90},  {89, 83},  {90, 83},  {100, 86},
                                    {103, 88}, {110, 90}, {120, 87}, {121, 88}};
  return kChips;
}
