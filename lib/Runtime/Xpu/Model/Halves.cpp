//===- Halves.cpp - The model's 16-bit floats -----------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "xpu/xdnn.h"

#include <cstring>

static constexpr uint32_t kInfinity = 0x7f800000;
static constexpr uint32_t kQuiet = 0x00400000;
/// The difference between the biases of float and float16, in float's place.
static constexpr uint32_t kRebias = uint32_t{127 - 15} << 23;

static uint32_t toBits(float value) {
  uint32_t bits;
  std::memcpy(&bits, &value, sizeof(bits));
  return bits;
}

static uint32_t getMagnitude(uint32_t bits) { return bits & 0x7fffffff; }

static float fromBitsQuietly(uint32_t bits) {
  if (getMagnitude(bits) > kInfinity)
    bits |= kQuiet;
  float value;
  std::memcpy(&value, &bits, sizeof(value));
  return value;
}

/// Drops the low `count` bits, rounding to nearest even.
static uint32_t roundOff(uint32_t bits, int count) {
  return (bits + (1u << (count - 1)) - 1 + (bits >> count & 1)) >> count;
}

float16::float16(float value) : bits(toBits(value) >> 16 & 0x8000) {
  constexpr uint32_t kSmallestNormal = kRebias + (1u << 23);
  constexpr uint32_t kOverflow = kRebias + (31u << 23);
  uint32_t magnitude = getMagnitude(toBits(value));
  if (magnitude > kInfinity)
    bits |= 0x7e00 | (magnitude >> 13 & 0x3ff);
  else if (magnitude >= kOverflow)
    bits |= 0x7c00;
  else if (magnitude >= kSmallestNormal)
    bits |= roundOff(magnitude - kRebias, 13);
}

float16::operator float() const {
  uint32_t result = (bits & 0x8000u) << 16;
  uint32_t magnitude = bits & 0x7fff;
  if (magnitude >= 0x7c00)
    result |= kInfinity | magnitude << 13;
  else if (magnitude >= 0x400)
    result |= (magnitude << 13) + kRebias;
  return fromBitsQuietly(result);
}

bfloat16::bfloat16(float value) {
  uint32_t wide = toBits(value);
  bits = getMagnitude(wide) > kInfinity ? (wide | kQuiet) >> 16
                                        : roundOff(wide, 16);
}

bfloat16::operator float() const {
  return fromBitsQuietly(uint32_t{bits} << 16);
}
