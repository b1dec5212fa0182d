//===- ElementTypes.cpp - The element types of buffers --------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "idx-c/Buffer.h"

#include <iterator>

namespace {
struct ElementInfo {
  const char *name;
  size_t size;
};
} // namespace

/// In the order of `IdxElementType`.
static constexpr ElementInfo kElements[] = {
    {"i1", 1},         {"i8", 1},           {"i16", 2},
    {"i32", 4},        {"i64", 8},          {"ui8", 1},
    {"ui16", 2},       {"ui32", 4},         {"ui64", 8},
    {"f16", 2},        {"bf16", 2},         {"f32", 4},
    {"f64", 8},        {"complex<f32>", 8}, {"complex<f64>", 16},
    {"f8E5M2", 1},     {"f8E4M3", 1},       {"f8E4M3FN", 1},
    {"f8E5M2FNUZ", 1}, {"f8E4M3FNUZ", 1},   {"f8E4M3B11FNUZ", 1},
    {"f8E3M4", 1},     {"f8E8M0FNU", 1}};
static_assert(std::size(kElements) == IdxElementF8E8M0FNU + 1);

static ElementInfo getInfo(int32_t elementType) {
  if (static_cast<uint32_t>(elementType) < std::size(kElements))
    return kElements[elementType];
  return {nullptr, 0};
}

const char *idxElementTypeGetName(int32_t elementType) {
  return getInfo(elementType).name;
}

size_t idxElementTypeGetSize(int32_t elementType) {
  return getInfo(elementType).size;
}
