//===- Replicated.cpp - Sums into copies of a few rows --------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A destination of a few rows fits in shared memory many times over. A block
// takes a *chunk* of the positions in a *slice* of the columns, and its threads
// add their share to copies of their own, with no sort and no atomics. A second
// kernel adds up the chunks.
//
//===----------------------------------------------------------------------===//

#include "Codegen/ControlFlow.h"
#include "Conversion/IdxToGPU/Kernel/Terms.h"
#include "Conversion/IdxToGPU/Scatter/Strategy.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

// These numbers are part of the order of a sum, so none is the device's.

static constexpr int64_t kCopiesBytes = 32 << 10;
static constexpr int64_t kMostRows = kCopiesBytes / kLineBytes;
/// How many updates a copy takes.
static constexpr int64_t kFewestTerms = 32;
static constexpr int64_t kMostTerms = 256;
static constexpr int64_t kBlocksPerWave = 768;
static constexpr unsigned kThreads = 128;

namespace {
struct CopyLayout {
  explicit CopyLayout(const ScatterDescription &scatter)
      : totalBytes(scatter.getAccumulatorType().getIntOrFloatBitWidth() / 8),
        numElements(scatter.numRows * scatter.numColumns) {
    Int sliceBytes = select(ule(scatter.numRows, 16), 2, 1) * kLineBytes;
    sliceWidth =
        umax(umin(scatter.numColumns, udiv(sliceBytes, totalBytes)), 1);
    numSlices = ceilDiv(scatter.numColumns, sliceWidth);
    Int rowBytes = sliceWidth * totalBytes;
    numCopies = umax(
        umin(udiv(kCopiesBytes, umax(scatter.numRows, 1) * rowBytes),
             udiv(kThreads * kMaxAccessBytes, umax(rowBytes, kMaxAccessBytes))),
        1);

    // The blocks come in whole waves, unless that makes chunks too short.
    Int numTerms = ceilDiv(scatter.numPositions, numCopies);
    Int blocks =
        alignTo(ceilDiv(numTerms, kMostTerms) * numSlices, kBlocksPerWave);
    Int chunks = umax(udiv(blocks, umax(numSlices, 1)), 1);
    chunkSize = umax(ceilDiv(numTerms, chunks), kFewestTerms) * numCopies;
    numChunks = ceilDiv(scatter.numPositions, chunkSize);
  }

  int64_t totalBytes;
  Int numElements;
  Int sliceWidth;
  Int numSlices;
  Int numCopies;
  Int chunkSize;
  Int numChunks;
};

class ReplicatedEmitter {
public:
  explicit ReplicatedEmitter(const ScatterJob &job)
      : job(job), scatter(job.scatter), b(job.lowering.b), layout(scatter) {}

  void emit() {
    totals = Buffer::allocate(b, scatter.getAccumulatorType(),
                              layout.numChunks * layout.numElements);
    job.launch("chunks", layout.numChunks * layout.numSlices,
               [&](Kernel &kernel) { emitChunkKernel(kernel); });

    // The more chunks, the more threads share an element.
    LaunchShape shape;
    shape.itemsAreTiles = true;
    shape.maxBlocks = job.lowering.options.maxBlocks;
    Int teamBits = umin(getBitsBelow(ceilDiv(layout.numChunks, 16)), 5);
    Int tileSize = lshr(shape.threads, teamBits);
    job.lowering.launch(
        "totals", shape, {job.indexBits, /*lanes=*/1},
        ceilDiv(layout.numElements, tileSize),
        [&](Kernel &kernel) { emitTotalKernel(kernel, teamBits, tileSize); });
    totals.free(b);
  }

private:
  Value getIdentity(Kernel &kernel) const {
    return scatter.combiner.getIdentity(
        b, kernel.getDataType(scatter.getAccumulatorType()));
  }

  /// Adds every `numCopies`th update from `first` up to `end` to a copy.
  void fillCopy(Kernel &kernel, const Buffer &copies, Int offset, Place first,
                Int end) const {
    constexpr int64_t kTermsInFlight = 8;
    emitFor(b, kernel.getIndexType(), 0, scatter.numRows, 1, [&](Int row) {
      kernel.store(copies, offset + row * layout.sliceWidth,
                   getIdentity(kernel));
    });
    auto addBatch = [&](Int start) {
      SmallVector<Bool> exists;
      SmallVector<Int> positions;
      SmallVector<Place> places;
      for (int64_t ahead : llvm::seq(kTermsInFlight)) {
        Int position = start + layout.numCopies * ahead;
        exists.push_back(ult(position, end));
        positions.push_back(select(exists.back(), position, start));
        places.push_back(first.at(positions.back()));
      }
      SmallVector<Value> updates = scatter.readUpdates(kernel, places);
      SmallVector<Target> rows = scatter.indices.getRows(kernel, positions);
      // A branch around each would keep its load from starting early.
      for (auto [counts, update, row] :
           llvm::zip_equal(exists, updates, rows)) {
        Bool isDue = counts & row.isValid;
        Int at = offset + select(isDue, row.offset, 0) * layout.sliceWidth;
        Value old = kernel.load(copies, at, kernel.getLanes());
        kernel.store(
            copies, at,
            selectValue(isDue, scatter.combiner.combine(b, old, update), old));
      }
    };
    emitFor(b, kernel.getIndexType(), first.slot, end,
            layout.numCopies * kTermsInFlight, addBatch);
  }

  /// for each chunk and slice:
  ///   totals[chunk, :, slice] = the sums of the chunk's updates
  void emitChunkKernel(Kernel &kernel) const {
    unsigned lanes = kernel.getLanes();
    Int numVectors =
        kernel.onHost([&] { return udiv(layout.sliceWidth, lanes); });
    Int copySize =
        kernel.onHost([&] { return scatter.numRows * layout.sliceWidth; });
    Buffer copies = kernel.allocateShared(
        scatter.getAccumulatorType(),
        kernel.onHost([&] { return layout.numCopies * copySize; }));

    kernel.forEachTile([&](Int tile) {
      Shape block =
          kernel.delinearize(tile, {layout.numChunks, layout.numSlices});
      auto forEachVector = [&](Int count, function_ref<void(Place, Int)> body) {
        kernel.forEachInBlock(count * numVectors, [&](Int item) {
          Shape at = kernel.delinearize(item, {count, numVectors});
          Int inSlice = at[1] * lanes,
              column = block[1] * layout.sliceWidth + inSlice;
          emitIf(ult(column, scatter.numColumns), [&] {
            body(scatter.getColumn(kernel, column).at(at[0]), inSlice);
          });
        });
      };
      Int first = block[0] * layout.chunkSize;
      Int end = umin(first + layout.chunkSize, scatter.numPositions);
      forEachVector(layout.numCopies, [&](Place copy, Int inSlice) {
        fillCopy(kernel, copies, copy.slot * copySize + inSlice,
                 copy.at(first + copy.slot), end);
      });
      kernel.barrier();
      forEachVector(scatter.numRows, [&](Place row, Int inSlice) {
        auto read = [&](ArrayRef<Int> numbers) {
          return llvm::map_to_vector(numbers, [&](Int copy) {
            return kernel.load(copies,
                               copy * copySize + row.slot * layout.sliceWidth +
                                   inSlice,
                               lanes);
          });
        };
        kernel.store(totals,
                     block[0] * layout.numElements +
                         scatter.getNumber(row, scatter.numRows),
                     combineTerms(kernel, scatter.combiner, getIdentity(kernel),
                                  0, 1, layout.numCopies, read));
      });
      kernel.barrier();
    });
  }

  /// for each element:
  ///   dest[element] += the sum of totals[:, element]
  void emitTotalKernel(Kernel &kernel, Int teamBits, Int tileSize) const {
    Buffer shares = kernel.allocateShared(scatter.getAccumulatorType(),
                                          kernel.getNumThreads());
    Int thread = kernel.getThreadId(), teamSize = 1 << teamBits;
    Int member = kernel.divide(thread, tileSize).first;
    auto combine = [&](const Buffer &buffer, Int offset, Int stride, Int first,
                       Int step, Int end) {
      auto read = [&](ArrayRef<Int> terms) {
        return llvm::map_to_vector(terms, [&](Int term) {
          return kernel.load(buffer, offset + term * stride);
        });
      };
      return combineTerms(kernel, scatter.combiner, getIdentity(kernel), first,
                          step, end, read,
                          /*batchSize=*/16, /*groupSize=*/16);
    };
    kernel.forEachTile([&](Int tile) {
      Int element = tile * tileSize + (thread & (tileSize - 1));
      Bool exists = ult(element, layout.numElements);
      emitIf(exists, [&] {
        kernel.store(shares, thread,
                     combine(totals, element, layout.numElements, member,
                             teamSize, layout.numChunks));
      });
      kernel.barrier();
      emitIf(exists & (member == 0), [&] {
        Value total = combine(shares, thread, tileSize, 0, 1, teamSize);
        // An element without updates keeps its bits.
        Bool changes =
            kernel.toBits(total) != kernel.toBits(getIdentity(kernel));
        emitIf(changes | scatter.startsAsZeros, [&] {
          Place place = scatter.getPlace(kernel, element, scatter.numRows);
          scatter.applyScalar(kernel, scatter.getDestOffset(kernel, place),
                              /*count=*/1, total);
        });
      });
      kernel.barrier();
    });
  }

  const ScatterJob &job;
  const ScatterDescription &scatter;
  ImplicitLocOpBuilder &b;
  CopyLayout layout;
  /// `[chunks, elements]`.
  Buffer totals;
};

class ReplicatedStrategy final : public ScatterStrategy {
  StringRef getName() const override { return "replicated"; }

  StringRef findLack(Combiner combiner, Type scalarType,
                     bool isRelaxed) const override {
    return combiner.overwrites() || combiner.needsCounts()
               ? "a reduction that counts nothing"
               : "";
  }

  Bool canRun(const ScatterDescription &scatter) const override {
    return ule(scatter.numRows, kMostRows);
  }

  /// With more rows, too few copies fit to keep memory busy. Each chunk must
  /// also read far more than it writes.
  Bool isCheapest(const ScatterDescription &scatter,
                  const DeviceInfo &device) const override {
    return scatter.needsSort() & ule(scatter.numRows, 32) &
           ule(kSectorBytes, getRowBytes(scatter)) &
           ule(scatter.numRows * 256, scatter.numPositions);
  }

  Bool goesByRows(const ScatterDescription &scatter) const override {
    return true;
  }

  Plan makePlan(const ScatterDescription &scatter,
                const PlannerOptions &options) const override {
    CopyLayout layout(scatter);
    Int numTotals = layout.numChunks * layout.numElements;
    Plan plan = startPlan(getName(), scatter, scatter.vectorRules, options,
                          umax(numTotals, scatter.numPositions * 2));
    plan.dropMiddleVariants();
    plan.threads = kThreads;
    plan.itemsAreTiles = true;
    plan.amount = (layout.numChunks * layout.numSlices).getConstant();
    plan.scratchBytes = (numTotals * layout.totalBytes).getConstant();
    return plan;
  }

  void emit(const ScatterJob &job) const override {
    ReplicatedEmitter(job).emit();
  }
};
} // namespace

const ScatterStrategy &kernels::getReplicatedStrategy() {
  static const ReplicatedStrategy strategy;
  return strategy;
}
