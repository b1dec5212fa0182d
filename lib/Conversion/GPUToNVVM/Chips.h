//===- Chips.h - The NVIDIA chips that idx compiles for -------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_GPUTONVVM_CHIPS_H
#define IDX_LIB_CONVERSION_GPUTONVVM_CHIPS_H

#include "llvm/ADT/ArrayRef.h"

#include <string>

namespace mlir::idx {

struct Chip {
  std::string getName() const { return "sm_" + std::to_string(number); }

  /// Such as 90 for sm_90.
  int number;
  /// The PTX version to emit, such as 83 for 8.3. LLVM aborts if it is too old
  /// for the chip.
  int ptxVersion;
  /// How many threads a multiprocessor holds.
  int maxResidentThreads;
};

/// Returns the chips that CUDA 13 supports, in ascending order.
llvm::ArrayRef<Chip> getChips();

} // namespace mlir::idx

#endif // IDX_LIB_CONVERSION_GPUTONVVM_CHIPS_H
