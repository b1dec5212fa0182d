//===- Overlap.cpp - Whether strided arrays share memory ------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime/Core/Overlap.h"

#include "Runtime/Core/Arguments.h"

#include <algorithm>
#include <numeric>

using namespace idxrt;

namespace {
/// Holds the sum of two spans and an address.
__extension__ using Wide = __int128;

/// The sums of `stride * i`, where each term's `i` runs from 0 to its `most`.
class Offsets {
public:
  void add(uint64_t stride, Wide most) {
    if (stride == 0 || most == 0)
      return;
    Term *end = terms.data() + numTerms;
    Term *place = std::find_if(terms.data(), end, [&](const Term &term) {
      return term.stride <= stride;
    });
    if (place == end || place->stride != stride) {
      std::move_backward(place, end, end + 1);
      *place = {stride, 0};
      ++numTerms;
    }
    place->most += most;
  }

  /// Returns whether one of the sums lies in `[low, high]`.
  bool mayReach(Wide low, Wide high) const {
    int64_t stepsLeft = 1 << 16;
    return search(0, low, high, stepsLeft);
  }

private:
  struct Term {
    uint64_t stride;
    Wide most;
  };

  /// Tries each multiple of the term `first` from which the rest could get
  /// there.
  bool search(size_t first, Wide low, Wide high, int64_t &stepsLeft) const {
    if (high < 0)
      return false;
    if (low <= 0 || --stepsLeft < 0)
      return true;
    Wide reach = 0;
    for (size_t position = first; position < numTerms; ++position)
      reach += terms[position].stride * terms[position].most;
    if (reach < low)
      return false;
    uint64_t divisor = 0;
    for (size_t position = first; position < numTerms; ++position)
      divisor = std::gcd(divisor, terms[position].stride);
    if (high - high % divisor < low)
      return false;

    auto [stride, most] = terms[first];
    Wide shortfall = std::max<Wide>(low - (reach - stride * most), 0);
    Wide fewest = (shortfall + stride - 1) / stride;
    for (Wide i = std::min(most, high / stride); i >= fewest; --i)
      if (search(first + 1, low - stride * i, high - stride * i, stepsLeft))
        return true;
    return false;
  }

  /// By descending stride, so that each leaves the later ones few choices.
  std::array<Term, 2 * IDX_MAX_RANK> terms;
  size_t numTerms = 0;
};
} // namespace

/// Adds the byte offsets of the elements of `buffer` from the lowest one, and
/// returns the addresses of the lowest and the highest.
static std::pair<Wide, Wide> addAxes(Offsets &offsets,
                                     const IdxBuffer &buffer) {
  auto size = static_cast<int64_t>(idxElementTypeGetSize(buffer.elementType));
  Wide lowest = reinterpret_cast<uintptr_t>(buffer.data), highest = lowest;
  for (int axis = 0; axis < buffer.rank; ++axis) {
    if (buffer.shape[axis] == 1)
      continue;
    int64_t stride = buffer.strides[axis] * size, most = buffer.shape[axis] - 1;
    (stride < 0 ? lowest : highest) += stride * most;
    offsets.add(std::abs(stride), most);
  }
  return {lowest, highest};
}

bool idxrt::mayOverlap(const IdxBuffer &first, const IdxBuffer &second) {
  if (isEmpty(first) || isEmpty(second))
    return false;
  // Walk up from the lowest element of one, and down from the other's highest.
  Offsets offsets;
  Wide lowest = addAxes(offsets, first).first;
  Wide gap = addAxes(offsets, second).second - lowest;
  return offsets.mayReach(gap - (idxElementTypeGetSize(first.elementType) - 1),
                          gap +
                              (idxElementTypeGetSize(second.elementType) - 1));
}

bool idxrt::mayOverlapItself(const IdxBuffer &buffer) {
  if (isDense(buffer))
    return false;
  // Two points differ on some last axis, and by any amount on those before it.
  Offsets differences;
  Wide reach = 0;
  for (int axis = 0; axis < buffer.rank; ++axis) {
    if (!strideMatters(buffer, axis))
      continue;
    uint64_t stride = std::abs(buffer.strides[axis]);
    Wide most = buffer.shape[axis] - 1;
    Offsets withAxis = differences;
    withAxis.add(stride, most - 1);
    if (withAxis.mayReach(reach - stride, reach - stride))
      return true;
    differences.add(stride, 2 * most);
    reach += stride * most;
  }
  return false;
}
