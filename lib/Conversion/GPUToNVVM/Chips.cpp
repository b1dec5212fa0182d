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
  static constexpr Chip kChips[] = {
      {75, 83, 1024},  {80, 83, 2048},  {86, 83, 1536},  {87, 83, 1536},
      {88, 90, 1536},  {89, 83, 1536},  {90, 83, 2048},  {100, 86, 2048},
      {103, 88, 2048}, {110, 90, 1536}, {120, 87, 1536}, {121, 88, 1536}};
  return kChips;
}
