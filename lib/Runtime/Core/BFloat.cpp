//===- BFloat.cpp - Rounds to bf16 for compiled code ----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ABI/RuntimeABI.h"

#include <cmath>
#include <cstring>

template <typename To, typename From>
static To reinterpret(From from) {
  To to;
  std::memcpy(&to, &from, sizeof(to));
  return to;
}

float idxrtFloatToBFloat(float value) {
  auto bits = reinterpret<uint32_t>(value);
  // A value that was only moved keeps its bits, even a signaling NaN.
  constexpr uint32_t kQuietBit = 1 << 22;
  if (!std::isnan(value))
    bits += 0x7fff + (bits >> 16 & 1);
  else if (bits & 0xffff)
    bits |= kQuietBit;
  return reinterpret<float>(bits >> 16);
}

float idxrtDoubleToBFloat(double value) {
  auto nearest = static_cast<float>(value);
  auto bits = reinterpret<uint32_t>(nearest);
  // Of two neighbours, the odd one cannot be mistaken for a tie.
  if (nearest != value && !std::isnan(value) && bits % 2 == 0)
    bits += std::abs(nearest) < std::abs(value) ? 1 : -1;
  return idxrtFloatToBFloat(reinterpret<float>(bits));
}
