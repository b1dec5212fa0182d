//===- DeviceInfo.cpp - The GPU that kernels are planned for --------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Common/DeviceInfo.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::idx;

ArrayRef<DeviceInfo> DeviceInfo::getChips() {
  static constexpr DeviceInfo kChips[] = {
      {75, 83, 1024, 64 << 10, 40, 4 << 20},      // T4
      {80, 83, 2048, 164 << 10, 108, 40 << 20},   // A100
      {86, 83, 1536, 100 << 10, 72, 6 << 20},     // A10
      {87, 83, 1536, 164 << 10, 16, 4 << 20},     // Jetson AGX Orin
      {88, 90, 1536, 100 << 10, 72, 6 << 20},     // As sm_86
      {89, 83, 1536, 100 << 10, 142, 96 << 20},   // L40S
      {90, 83, 2048, 228 << 10, 132, 50 << 20},   // H100
      {100, 86, 2048, 228 << 10, 148, 126 << 20}, // B200
      {103, 88, 2048, 228 << 10, 148, 126 << 20}, // As sm_100
      {110, 90, 1536, 228 << 10, 20, 32 << 20},   // Jetson Thor
      {120, 87, 1536, 100 << 10, 170, 96 << 20},  // RTX 5090
      {121, 88, 1536, 100 << 10, 48, 24 << 20},   // GB10
  };
  return kChips;
}

FailureOr<DeviceInfo> DeviceInfo::get(StringRef name, Location loc) {
  SmallVector<std::string> names;
  for (const DeviceInfo &device : getChips())
    if (names.emplace_back(device.getChipName()) == name)
      return device;
  return emitError(loc) << "chip must be one of " << llvm::join(names, ", ")
                        << ", but is '" << name << "'";
}

int64_t DeviceInfo::getResidentBlocks(int64_t threads,
                                      int64_t blockBytes) const {
  return std::min(residentThreads / std::max<int64_t>(threads, 1),
                  sharedBytes / std::max<int64_t>(blockBytes, 1));
}

int64_t DeviceInfo::getGrid(int64_t waves, int64_t threads,
                            int64_t blockBytes) const {
  return llvm::bit_floor<uint64_t>(waves * multiprocessors *
                                   getResidentBlocks(threads, blockBytes));
}

int64_t DeviceInfo::getAtomicWidth(Type scalarType) const {
  if (scalarType.isFloat(16))
    return chip >= 90 ? 8 : 2;
  return scalarType.isF32() && chip >= 90 ? 4 : 1;
}
