//===- DeviceInfo.h - The GPU that kernels are planned for ----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_COMMON_DEVICEINFO_H
#define IDX_LIB_CONVERSION_COMMON_DEVICEINFO_H

#include "mlir/IR/Location.h"
#include "mlir/IR/Types.h"

namespace mlir::idx {

/// Launch shapes and instructions follow this. The order of a reproducible sum
/// does not, so that all GPUs give the same bits.
struct DeviceInfo {
  /// Returns a typical GPU for each chip of CUDA 13, in ascending order.
  static ArrayRef<DeviceInfo> getChips();

  /// Returns that of the chip `name`, or fails with a diagnostic at `loc`.
  static FailureOr<DeviceInfo> get(StringRef name, Location loc);

  std::string getChipName() const { return "sm_" + std::to_string(chip); }

  /// Returns how many such blocks a multiprocessor holds at once.
  int64_t getResidentBlocks(int64_t threads, int64_t blockBytes = 0) const;

  /// Returns a grid of such blocks that fills the device at most `waves` times.
  /// It is a power of two, so similar GPUs get the same kernels.
  int64_t getGrid(int64_t waves, int64_t threads, int64_t blockBytes = 0) const;

  /// Returns how many scalars one atomic instruction adds.
  int64_t getAtomicWidth(Type scalarType) const;

  /// Returns whether such an add is native, and no compare-and-swap loop.
  bool hasNativeAtomics(Type scalarType) const {
    return !scalarType.isBF16() || chip >= 90;
  }

  /// Returns whether a kernel can start before the one ahead of it has ended.
  bool startsKernelsEarly() const { return chip >= 90; }

  /// Such as 90 for sm_90.
  int chip;
  /// The PTX version to emit, such as 83 for 8.3. LLVM aborts if it is too old
  /// for the chip.
  int ptxVersion;
  /// What one multiprocessor holds.
  int64_t residentThreads;
  int64_t sharedBytes;
  /// These differ between the GPUs of one chip.
  int64_t multiprocessors;
  int64_t l2Bytes;
};

} // namespace mlir::idx

#endif // IDX_LIB_CONVERSION_COMMON_DEVICEINFO_H
