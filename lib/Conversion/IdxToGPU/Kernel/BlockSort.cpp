//===- BlockSort.cpp - Sorts words in shared memory -----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A merge sort in which each word finds its own place: its place in its list,
// plus the number of lesser words in the other.
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToGPU/Kernel/BlockSort.h"

#include "Codegen/ControlFlow.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

/// Comparing all pairs of this many words takes less time than merging them.
static constexpr int64_t kGroupBits = 5;

/// Returns the power of two up to which `count` words are padded with the
/// greatest. That spares the searches all tests of their bounds.
static Int pad(Int count) {
  return 1 << getBitsBelow(umax(count, 1 << kGroupBits));
}

static Int loadWord(Kernel &kernel, const Buffer &words, Int offset) {
  return {kernel.getBuilder(), kernel.load(words, offset)};
}

static void sortGroups(Kernel &kernel, const Buffer &words, Int count, Int to) {
  constexpr unsigned kWordsPerLoad = 4;
  kernel.forEachInBlock(count, [&](Int own) {
    Int word = loadWord(kernel, words, own);
    Int first = lshr(own, kGroupBits) << kGroupBits, place = first;
    for (int64_t other = 0; other < 1 << kGroupBits; other += kWordsPerLoad) {
      Value loaded = kernel.load(words, first + other, kWordsPerLoad);
      for (unsigned lane : llvm::seq(kWordsPerLoad)) {
        Int theirs(kernel.getBuilder(), kernel.getLane(loaded, lane));
        place = select(ult(theirs, word), place + 1, place);
      }
    }
    kernel.storeInt(words, to + place, word);
  });
}

/// Merges each two lists of `size` words.
static void mergeLists(Kernel &kernel, const Buffer &words, Int count,
                       int64_t size, Int from, Int to) {
  kernel.forEachInBlock(count, [&](Int own) {
    Int word = loadWord(kernel, words, from + own);
    Int other = from + ((own & -size) ^ size), at = other;
    auto skipLesser = [&](int64_t step) {
      Bool isLess = ult(loadWord(kernel, words, at + (step - 1)), word);
      at = select(isLess, at + step, at);
    };
    for (int64_t step = size / 2; step != 0; step /= 2)
      skipLesser(step);
    skipLesser(1);
    kernel.storeInt(words, to + (own & ~size) + (at - other), word);
  });
}

Int kernels::getSortRoom(Int most) { return pad(most) * 2; }

Int kernels::sortInBlock(Kernel &kernel, const Buffer &words, Int count,
                         int64_t most) {
  Int half = kernel.onHost([&] { return udiv(words.size, 2); });
  kernel.forEachInBlock(pad(count) - count, [&](Int number) {
    for (Int start : {Int(0), half})
      kernel.storeInt(words, start + count + number, UINT32_MAX);
  });
  kernel.barrier();
  sortGroups(kernel, words, count, half);
  kernel.barrier();

  Int from = half, to = 0, sorted = half;
  for (int64_t size = 1 << kGroupBits; size < most; size *= 2) {
    Bool isDue = ult(size, count);
    emitIf(isDue, [&] {
      mergeLists(kernel, words, count, size, from, to);
      kernel.barrier();
    });
    sorted = select(isDue, to, sorted);
    std::swap(from, to);
  }
  return sorted;
}
