//===- LowerLibraryCalls.cpp - Kernels in place of the runtime's ----------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The sort is a plain radix sort. It gives what the runtime's does, but takes
// three launches for each digit, and keeps no order for a later call.
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToGPU/Lower/LowerLibraryCalls.h"

#include "Codegen/ControlFlow.h"
#include "Conversion/IdxToGPU/Kernel/BlockSort.h"
#include "Dialect/RT/RT.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

static constexpr int64_t kDigitBits = 8, kNumDigits = 1 << kDigitBits;
static constexpr int64_t kTileBits = 11, kTileSize = 1 << kTileBits;
static constexpr unsigned kIndexBits = 64;

static Buffer getBuffer(ImplicitLocOpBuilder &b, Value memref) {
  return {memref, memref ? getShape(b, memref).front() : 0, /*address=*/0};
}

static void launchForEach(Lowering &lowering, StringRef name, Int count,
                          function_ref<void(Kernel &, Int)> body) {
  emitIf(count != 0, [&] {
    lowering.launchScalar(
        name, kIndexBits, count, kBatchSize, [&](Kernel &kernel) {
          kernel.forEachItem([&](Int number) { body(kernel, number); });
        });
  });
}

/// Returns the sum of `numbers` from `begin` up to `end`.
static Int addUp(Kernel &kernel, const Buffer &numbers, Int begin, Int end) {
  ImplicitLocOpBuilder &b = kernel.getBuilder();
  Type type = kernel.getIndexType();
  auto add = [&](Int number, Value sum) {
    return (Int(b, sum) + kernel.loadInt(numbers, number)).getValue();
  };
  return {b,
          emitFold(b, type, begin, end, 1, Int(0).materialize(b, type), add)};
}

namespace {
struct Pairs {
  Buffer keys;
  Buffer values;
};

/// Sorts stably by one digit.
class DigitSort {
public:
  DigitSort(Lowering &lowering, Pairs from, Pairs to, Int shift,
            Bool numbersValues, Buffer starts, Buffer totals)
      : lowering(lowering), b(lowering.b), from(from), to(to), shift(shift),
        numbersValues(numbersValues), starts(starts), totals(totals),
        numTiles(ceilDiv(from.keys.size, kTileSize)) {}

  void emit() {
    launch("count", numTiles, &DigitSort::count);
    launch("scan", kNumDigits, &DigitSort::scan);
    launch("place", numTiles, &DigitSort::place);
  }

private:
  void launch(StringRef name, Int numBlocks,
              void (DigitSort::*body)(Kernel &, Int)) {
    LaunchShape shape;
    shape.threads = kNumDigits;
    shape.itemsAreTiles = true;
    shape.maxBlocks = lowering.options.maxBlocks;
    lowering.launch(name, shape, {kIndexBits, /*lanes=*/1}, numBlocks,
                    [&](Kernel &kernel) {
                      kernel.forEachTile([&](Int block) {
                        (this->*body)(kernel, block);
                        kernel.barrier();
                      });
                    });
  }

  Int getTileSize(Int tile) const {
    return umin(from.keys.size - tile * kTileSize, kTileSize);
  }

  Int getDigit(Kernel &kernel, Int position) const {
    return lshr(kernel.loadInt(from.keys, position), shift) & (kNumDigits - 1);
  }

  /// starts[digit, tile] = how many keys of the tile have the digit
  void count(Kernel &kernel, Int tile) {
    Buffer counts = kernel.allocateShared(b.getI32Type(), kNumDigits);
    Int digit = kernel.getThreadId();
    kernel.storeInt(counts, digit, 0);
    kernel.barrier();
    kernel.forEachInBlock(getTileSize(tile), [&](Int number) {
      kernel.fetchAndAdd(counts, getDigit(kernel, tile * kTileSize + number),
                         1);
    });
    kernel.barrier();
    kernel.storeInt(starts, digit * numTiles + tile,
                    kernel.loadInt(counts, digit));
  }

  /// starts[digit, tile] = how many keys of earlier tiles have the digit
  /// totals[digit] = how many have it in all
  void scan(Kernel &kernel, Int digit) {
    Buffer shares = kernel.allocateShared(b.getI64Type(), kNumDigits);
    Int thread = kernel.getThreadId();
    Int share = kernel.onHost([&] { return ceilDiv(numTiles, kNumDigits); });
    Int begin = digit * numTiles + umin(thread * share, numTiles);
    Int end = digit * numTiles + umin((thread + 1) * share, numTiles);
    kernel.storeInt(shares, thread, addUp(kernel, starts, begin, end));
    kernel.barrier();
    Value total = emitFold(b, kernel.getIndexType(), begin, end, 1,
                           addUp(kernel, shares, 0, thread).getValue(),
                           [&](Int entry, Value before) {
                             Int own = kernel.loadInt(starts, entry);
                             kernel.store(starts, entry, before);
                             return (Int(b, before) + own).getValue();
                           });
    emitIf(thread == kNumDigits - 1,
           [&] { kernel.store(totals, digit, total); });
  }

  /// Sorts the tile, and then moves each of its runs of one digit as a whole.
  void place(Kernel &kernel, Int tile) {
    Buffer words =
        kernel.allocateShared(b.getI32Type(), getSortRoom(kTileSize));
    Buffer moves = kernel.allocateShared(b.getI64Type(), kNumDigits);
    Int size = getTileSize(tile), first = tile * kTileSize;
    kernel.forEachInBlock(size, [&](Int number) {
      kernel.storeInt(words, number,
                      (getDigit(kernel, first + number) << kTileBits) | number);
    });
    Int sorted = sortInBlock(kernel, words, size, kTileSize);
    auto getWord = [&](Int rank) {
      return kernel.loadInt(words, sorted + rank);
    };
    kernel.forEachInBlock(size, [&](Int rank) {
      Int digit = lshr(getWord(rank), kTileBits);
      emitIf((rank == 0) |
                 (digit != lshr(getWord(umax(rank, 1) - 1), kTileBits)),
             [&] {
               kernel.storeInt(
                   moves, digit,
                   addUp(kernel, totals, 0, digit) +
                       kernel.loadInt(starts, digit * numTiles + tile) - rank);
             });
    });
    kernel.barrier();
    kernel.forEachInBlock(size, [&](Int rank) {
      Int word = getWord(rank), source = first + (word & (kTileSize - 1));
      Int target = rank + kernel.loadInt(moves, lshr(word, kTileBits));
      kernel.store(to.keys, target, kernel.load(from.keys, source));
      emitIf(
          numbersValues, [&] { kernel.storeInt(to.values, target, source); },
          [&] {
            kernel.store(to.values, target, kernel.load(from.values, source));
          });
    });
  }

  Lowering &lowering;
  ImplicitLocOpBuilder &b;
  Pairs from;
  Pairs to;
  Int shift;
  /// Whether each key's value is its position.
  Bool numbersValues;
  Buffer starts;
  Buffer totals;
  Int numTiles;
};
} // namespace

static Pairs selectPairs(Bool condition, Pairs ifTrue, Pairs ifFalse) {
  ifTrue.keys.memref =
      selectValue(condition, ifTrue.keys.memref, ifFalse.keys.memref);
  ifTrue.values.memref =
      selectValue(condition, ifTrue.values.memref, ifFalse.values.memref);
  return ifTrue;
}

/// Without values, `input` stands for the positions.
static void sortPairs(Lowering &lowering, Pairs input, Pairs sorted, Int bits) {
  ImplicitLocOpBuilder &b = lowering.b;
  Int count = input.keys.size;
  bool hasValues = input.values.memref != nullptr;
  if (!hasValues)
    input.values = sorted.values;
  Pairs spare{Buffer::allocate(b, sorted.keys.getScalarType(), count),
              Buffer::allocate(b, sorted.values.getScalarType(), count)};
  Buffer starts = Buffer::allocate(b, b.getI64Type(),
                                   ceilDiv(count, kTileSize) * kNumDigits);
  Buffer totals = Buffer::allocate(b, b.getI64Type(), kNumDigits);

  Int numPasses = ceilDiv(bits, kDigitBits);
  emitFor(b, b.getIndexType(), 0, numPasses, 1, [&](Int pass) {
    Bool endsSorted = !isMultipleOf(numPasses - pass, 2);
    Pairs from =
        selectPairs(pass == 0, input, selectPairs(endsSorted, spare, sorted));
    DigitSort(lowering, from, selectPairs(endsSorted, sorted, spare),
              pass * kDigitBits, (pass == 0) & !hasValues, starts, totals)
        .emit();
  });
  for (const Buffer &buffer : {spare.keys, spare.values, starts, totals})
    buffer.free(b);
}

static void lower(Lowering &lowering, rt::SortRowsOp op) {
  ImplicitLocOpBuilder &b = lowering.b;
  Pairs input{getBuffer(b, op.getKeys()), getBuffer(b, op.getValues())};
  Pairs sorted{getBuffer(b, op.getSortedKeys()),
               getBuffer(b, op.getSortedValues())};
  Buffer runs = getBuffer(b, op.getZeros());
  Int count = input.keys.size, numRuns(b, op.getNumRuns());
  emitIf(count != 0,
         [&] { sortPairs(lowering, input, sorted, {b, op.getBits()}); });

  launchForEach(lowering, "runs", select(numRuns == 0, 0, count),
                [&](Kernel &kernel, Int rank) {
                  Int key = kernel.loadInt(sorted.keys, rank);
                  auto note = [&](Int neighbour, int64_t part) {
                    Bool isEdge =
                        (neighbour == rank) |
                        (kernel.loadInt(sorted.keys, neighbour) != key);
                    emitIf(isEdge & ult(key, numRuns), [&] {
                      kernel.storeInt(runs, key * 2 + part, rank + part);
                    });
                  };
                  note(umax(rank, 1) - 1, 0);
                  note(umin(rank + 1, count - 1), 1);
                });
}

/// The positions of the flags that are set come first in a sort by one bit.
static void lower(Lowering &lowering, rt::NonZeroOp op) {
  ImplicitLocOpBuilder &b = lowering.b;
  Buffer flags = getBuffer(b, op.getFlags()), list = getBuffer(b, op.getList());
  launchForEach(lowering, "none", 1,
                [&](Kernel &kernel, Int) { kernel.storeInt(list, 0, 0); });
  emitIf(flags.size != 0, [&] {
    Buffer keys = Buffer::allocate(b, b.getI8Type(), flags.size);
    Pairs sorted{Buffer::allocate(b, b.getI8Type(), flags.size),
                 list.view(b, b.getI64Type(), sizeof(int64_t), flags.size)};
    launchForEach(
        lowering, "keys", flags.size, [&](Kernel &kernel, Int position) {
          kernel.storeInt(keys, position,
                          select(kernel.loadInt(flags, position) == 0, 1, 0));
        });
    sortPairs(lowering, {keys, {}}, sorted, /*bits=*/1);
    launchForEach(lowering, "total", flags.size, [&](Kernel &kernel, Int rank) {
      Int next = umin(rank + 1, flags.size - 1);
      Bool isLast = (next == rank) | (kernel.loadInt(sorted.keys, next) != 0);
      emitIf(isLast & (kernel.loadInt(sorted.keys, rank) == 0),
             [&] { kernel.storeInt(list, 0, rank + 1); });
    });
    keys.free(b);
    sorted.keys.free(b);
  });
}

static void lower(Lowering &lowering, rt::ClearOp op) {
  Buffer array = getBuffer(lowering.b, op.getArray());
  launchForEach(
      lowering, "zeros", array.size, [&](Kernel &kernel, Int position) {
        kernel.store(array, position, kernel.getZero(array.getScalarType()));
      });
}

void kernels::lowerLibraryCalls(ArrayRef<Operation *> ops, KernelModule &module,
                                const PlannerOptions &options) {
  SmallVector<Operation *> calls;
  for (Operation *op : ops)
    op->walk([&](Operation *inner) {
      if (isa<rt::ClearOp, rt::NonZeroOp, rt::SortRowsOp>(inner))
        calls.push_back(inner);
    });
  for (Operation *call : calls) {
    ImplicitLocOpBuilder b(call->getLoc(), call);
    Lowering own{call, b, module, options, /*printsPlans=*/false};
    TypeSwitch<Operation *>(call)
        .Case<rt::ClearOp, rt::NonZeroOp, rt::SortRowsOp>(
            [&](auto typed) { lower(own, typed); });
    call->erase();
  }
}
