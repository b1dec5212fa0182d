//===- EmitRowSums.cpp - Sums of many short rows --------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// These are mostly dot products of gathered rows. The outputs are
// `[positions, heads]`, where the positions are the first axis. The terms of
// one are cut into *pieces*, each of which is summed as a balanced tree, and
// added to those before it. So the GPU can take just a slice of every
// position at a time, for which the tables stay in the cache, and the result is
// the same.
//
//===----------------------------------------------------------------------===//

#include "Codegen/ControlFlow.h"
#include "Codegen/Scalars.h"
#include "Conversion/IdxToGPU/Emit/Emitters.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

// These three are part of the order of a sum.
static constexpr int64_t kFewestTerms = 8;
static constexpr int64_t kMostTerms = 4096;
static constexpr int64_t kLongestPiece = 32;

/// A tile is one batch of the widest vectors.
static constexpr int64_t kThreads = 256;
static constexpr int64_t kTileBytes = kThreads * kBatchSize * kMaxAccessBytes;

namespace {
/// Some pieces of some heads, at every position.
struct Slice {
  Int firstHead;
  Int numHeads;
  Int firstPiece;
  Int numPieces;
};

class RowSumEmitter {
public:
  RowSumEmitter(Lowering &lowering, const SumDescription &sum);

  void emit();

private:
  Plan makePlan() const;
  void forEachLaunch(
      function_ref<void(const Slice &first, Int numSlices)> body) const;
  void sumVectors(Kernel &kernel, const Slice &slice, Int firstOutput,
                  Int numOutputs, const Buffer &partials) const;
  void sumPieces(Kernel &kernel, const Slice &slice, Int firstOutput,
                 Int numOutputs, const Buffer &partials) const;
  void launchFinish(unsigned indexBits) const;

  Value sumInTree(Kernel &kernel, ArrayRef<Value> vectors) const;
  Point getPoint(Kernel &kernel, Int position, Int head) const;
  void writeDest(Kernel &kernel, Int position, Int head, Value total) const;
  Int countTotals() const { return select(isWhole, 0, sum.order.numOutputs); }

  Lowering &lowering;
  ImplicitLocOpBuilder &b;
  const SumDescription &sum;
  Combiner combiner = Combiner::sum();
  Type accumulatorType;
  int64_t tileSize;
  Int numTerms;
  int64_t pieceSize;
  Int numPieces;
  Int numPositions;
  Shape headExtents;
  Int numHeads;
  Int headsPerSlice;
  Int piecesPerSlice;
  /// Whether one slice has all.
  Bool isWhole = true;
  /// Otherwise, `[heads, positions]`: the sums of the pieces so far.
  Buffer totals;
};
} // namespace

RowSumEmitter::RowSumEmitter(Lowering &lowering, const SumDescription &sum)
    : lowering(lowering), b(lowering.b), sum(sum),
      accumulatorType(
          combiner.getAccumulatorType(sum.dest.buffer.getScalarType())),
      tileSize(kTileBytes / sum.scalarBytes), numTerms(sum.order.numTerms),
      // Padding changes no sum, so a row that is known to be short gets less.
      pieceSize(llvm::bit_ceil<uint64_t>(std::min(
          numTerms.getConstant().value_or(kLongestPiece), kLongestPiece))),
      numPieces(ceilDiv(numTerms, pieceSize)),
      numPositions(sum.keptExtents.front()), headExtents(sum.keptExtents) {
  headExtents.front() = 1;
  numHeads = product(headExtents);
  Int tableBytes = 0;
  for (const Access &access : sum.space.getAccesses())
    if (access.isTable())
      tableBytes = tableBytes + access.buffer.getBytes();
  Int rowBytes = numHeads * numTerms * sum.scalarBytes;
  Int width = udiv(chooseSliceBytes(rowBytes, numPositions, tableBytes,
                                    lowering.options.device),
                   sum.scalarBytes);
  headsPerSlice = umin(umax(udiv(width, numTerms), 1), numHeads);
  piecesPerSlice =
      umin(umin(ceilDiv(width, pieceSize), numPieces), tileSize / pieceSize);
  isWhole = (headsPerSlice == numHeads) & (piecesPerSlice == numPieces);
}

Plan RowSumEmitter::makePlan() const {
  Plan plan = startPlan("sum-pieces", sum, sum.vectorRules, lowering.options,
                        sum.order.numOutputs);
  plan.dropMiddleVariants();
  plan.threads = kThreads;
  plan.batchSize = kBatchSize;
  plan.itemsAreTiles = true;
  plan.amount = ceilDiv(numPositions * headsPerSlice,
                        udiv(tileSize / pieceSize, piecesPerSlice))
                    .getConstant();
  plan.scratchBytes =
      (countTotals() * (accumulatorType.getIntOrFloatBitWidth() / 8))
          .getConstant();
  return plan;
}

/// Slices of other heads do not depend on each other, so those of one size
/// share a launch, whose blocks take them in turn.
void RowSumEmitter::forEachLaunch(
    function_ref<void(const Slice &, Int)> body) const {
  auto takePieces = [&](Int firstPiece, Int pieces) {
    Int rest = urem(numHeads, headsPerSlice);
    Int numFull = udiv(numHeads, headsPerSlice);
    body({0, headsPerSlice, firstPiece, pieces}, numFull);
    emitIf(rest != 0,
           [&] { body({numHeads - rest, rest, firstPiece, pieces}, 1); });
  };
  if ((piecesPerSlice == numPieces).is(true))
    return takePieces(0, numPieces);
  emitFor(b, b.getIndexType(), 0, numPieces, piecesPerSlice, [&](Int first) {
    takePieces(first, urem(numPieces, piecesPerSlice).is(0)
                          ? piecesPerSlice
                          : umin(piecesPerSlice, numPieces - first));
  });
}

/// Adds neighbouring lanes until one is left. Their number is a power of two.
Value RowSumEmitter::sumInTree(Kernel &kernel, ArrayRef<Value> vectors) const {
  SmallVector<Value> terms;
  for (Value data : vectors) {
    auto type = dyn_cast<VectorType>(data.getType());
    for (int64_t lane : llvm::seq(type ? type.getNumElements() : 1))
      terms.push_back(
          combiner.convert(b, kernel.getLane(data, lane), accumulatorType));
  }
  for (size_t count = terms.size() / 2; count != 0; count /= 2)
    for (size_t pair : llvm::seq(count))
      terms[pair] = combiner.combine(b, terms[2 * pair], terms[2 * pair + 1]);
  return terms.front();
}

Point RowSumEmitter::getPoint(Kernel &kernel, Int position, Int head) const {
  Point point{kernel.delinearize(head, headExtents)};
  point.coordinates.front() = position;
  return point;
}

void RowSumEmitter::writeDest(Kernel &kernel, Int position, Int head,
                              Value total) const {
  kernel.store(sum.dest.buffer,
               sum.dest.getOffset(getPoint(kernel, position, head)),
               convertElement(b, total, sum.dest.buffer.getScalarType()));
}

/// for each vector of the slice's pieces of some outputs:
///   partials[vector] = the sum of its lanes
void RowSumEmitter::sumVectors(Kernel &kernel, const Slice &slice,
                               Int firstOutput, Int numOutputs,
                               const Buffer &partials) const {
  unsigned lanes = kernel.getLanes();
  Int perOutput =
      kernel.onHost([&] { return slice.numPieces * (pieceSize / lanes); });
  Bool isPadded = kernel.onHost([&] { return urem(numTerms, pieceSize) != 0; });
  Value identity = combiner.getIdentity(b, accumulatorType);
  auto sumBatch = [&](ArrayRef<Item> batch) {
    SmallVector<Point> points;
    for (const Item &item : batch) {
      auto [output, vector] = kernel.divide(item.first, perOutput);
      auto [position, head] =
          kernel.divide(firstOutput + output, slice.numHeads);
      Int term = vector * lanes + slice.firstPiece * pieceSize;
      Point point = getPoint(kernel, position, head + slice.firstHead);
      point.isActive = isPadded.is(false) ? true : ult(term, numTerms);
      point.advance(kernel.delinearize(select(point.isActive, term, 0),
                                       sum.summedExtents));
      points.push_back(point);
    }
    // A branch around each store would keep its loads from starting early.
    for (auto [item, point, data] :
         llvm::zip_equal(batch, points, sum.source->read(kernel, points)))
      kernel.store(
          partials, select(item.isActive, item.first, partials.size - 1),
          selectValue(point.isActive, sumInTree(kernel, data), identity));
  };
  kernel.forEachPaddedBatchInBlock(numOutputs * perOutput, sumBatch);
}

/// for each of those outputs:
///   its total += the sum of each piece's partials, in turn
void RowSumEmitter::sumPieces(Kernel &kernel, const Slice &slice,
                              Int firstOutput, Int numOutputs,
                              const Buffer &partials) const {
  int64_t perPiece = pieceSize / kernel.getLanes();
  int64_t perLoad =
      std::min<int64_t>(perPiece, kMaxAccessBytes / partials.getScalarBytes());
  auto addPiece = [&](Int piece, Value total) {
    SmallVector<Value> vectors;
    for (int64_t first = 0; first < perPiece; first += perLoad)
      vectors.push_back(
          kernel.load(partials, piece * perPiece + first, perLoad));
    return combiner.combine(b, total, sumInTree(kernel, vectors));
  };
  kernel.forEachInBlock(numOutputs, [&](Int output) {
    Shape at = kernel.delinearize(firstOutput + output,
                                  {numPositions, slice.numHeads});
    Int position = at[0], head = at[1] + slice.firstHead;
    Int offset = head * numPositions + position;
    Value before = emitGuarded(
        slice.firstPiece != 0, [&] { return kernel.load(totals, offset); },
        combiner.getIdentity(b, accumulatorType));
    Int first = output * slice.numPieces;
    Value total = emitFold(b, kernel.getIndexType(), first,
                           first + slice.numPieces, 1, before, addPiece);
    emitIf(
        isWhole, [&] { writeDest(kernel, position, head, total); },
        [&] { kernel.store(totals, offset, total); });
  });
}

void RowSumEmitter::launchFinish(unsigned indexBits) const {
  auto body = [&](Kernel &kernel) {
    kernel.forEachItem([&](Int output) {
      auto [position, head] = kernel.divide(output, numHeads);
      writeDest(kernel, position, head,
                kernel.load(totals, head * numPositions + position));
    });
  };
  lowering.launchScalar("finish", indexBits, sum.order.numOutputs,
                        /*batchSize=*/1, body);
}

void RowSumEmitter::emit() {
  Plan plan = lowering.show("dest", sum, makePlan());
  if (!isWhole.is(true))
    totals = Buffer::allocate(b, accumulatorType, countTotals());
  auto launch = [&](const Slice &firstSlice, Int numSlices,
                    unsigned indexBits) {
    Int numOutputs = numPositions * firstSlice.numHeads;
    Int perTile = udiv(tileSize / pieceSize, firstSlice.numPieces);
    Int tilesPerSlice = ceilDiv(numOutputs, perTile);
    auto body = [&](Kernel &kernel) {
      // One more takes the padding of a batch.
      Buffer partials = kernel.allocateShared(accumulatorType,
                                              tileSize / kernel.getLanes() + 1);
      kernel.forEachTile([&](Int tile) {
        Shape at = kernel.delinearize(tile, {numSlices, tilesPerSlice});
        Slice slice = firstSlice;
        slice.firstHead = at[0] * slice.numHeads + slice.firstHead;
        Int first = at[1] * perTile, count = umin(numOutputs - first, perTile);
        sumVectors(kernel, slice, first, count, partials);
        kernel.barrier();
        sumPieces(kernel, slice, first, count, partials);
        kernel.barrier();
      });
    };
    lowering.launchWidest("pieces", plan, indexBits, numSlices * tilesPerSlice,
                          body);
  };
  forEachIndexWidth(plan, [&](unsigned indexBits) {
    forEachLaunch([&](const Slice &first, Int numSlices) {
      launch(first, numSlices, indexBits);
    });
    emitIf(!isWhole, [&] { launchFinish(indexBits); });
  });
  if (totals.memref)
    totals.free(b);
}

void kernels::emitRowSums(Lowering &lowering, const Array &dest,
                          ArrayRef<Int> full, ReaderFactory makeSource) {
  SumOrder order(dest, full);
  Bool suits = order.sumsLastAxis & ule(kFewestTerms, order.numTerms) &
               ule(order.numTerms, kMostTerms) & (order.numOutputs != 0);
  emitIf(
      suits,
      [&] {
        SumDescription sum(dest, full, makeSource, order, /*sumsRows=*/true,
                           /*maps=*/{});
        RowSumEmitter(lowering, sum).emit();
      },
      [&] { emitSum(lowering, "dest", dest, full, makeSource); });
}
