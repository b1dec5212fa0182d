//===- Sums.cpp - Sums over broadcast axes on a CPU -----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The terms of each output, in row-major order, are cut into pieces. A task
// adds up a piece, and the pieces are then added in order.
//
//===----------------------------------------------------------------------===//

#include "Codegen/ControlFlow.h"
#include "Conversion/IdxToCPU/CpuEmitter.h"
#include "Conversion/Kernels/Build/Scratch.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;
using namespace mlir::idx::cpu;

/// Along a row, term `t` goes to the partial sum `t % kPartials`.
static constexpr int64_t kPartials = 16;

namespace {
class SumEmitter {
public:
  SumEmitter(CpuEmitter &emitter, const SumDescription &sum);
  void emit();

private:
  Point getOutput(Task &task, Int output) const {
    return {task.delinearize(output, sum.keptExtents)};
  }

  Value getZero(Task &task) const { return task.getZero(type, /*count=*/1); }
  Span getTerms(Int piece) const {
    return getPart(piece, pieceLength, sum.order.numTerms);
  }

  void add(Task &task, const Point &point, const Point &ahead,
           const Buffer &totals, Int offset) const;
  void finish(Task &task, const Point &output, Value total) const;
  void write(Task &task, Int piece, Int output, const Point &point,
             Value total) const;
  Value sumAlongRows(Task &task, const Row &row, const Point &output,
                     const Point &next, Span terms) const;
  void emitRows();
  void emitColumns();

  CpuEmitter &emitter;
  ImplicitLocOpBuilder &b;
  const SumDescription &sum;
  Combiner combiner = Combiner::sum();
  Type type;
  Int numPieces;
  Int pieceLength;
  /// The totals of the pieces, if there are several, by piece and output.
  Buffer pieces;
};
} // namespace

SumEmitter::SumEmitter(CpuEmitter &emitter, const SumDescription &sum)
    : emitter(emitter), b(emitter.b), sum(sum),
      type(combiner.getReferenceType(sum.dest.buffer.getScalarType())) {
  // These fix the order of additions, so changing one changes results.
  constexpr int64_t kMostPieces = 64, kMostTotals = 1 << 16;
  Int numOutputs = sum.order.numOutputs, numTerms = sum.order.numTerms;
  numPieces = umin(udiv(numOutputs * numTerms, kScalarsInTask),
                   udiv(kMostTotals, numOutputs));
  numPieces =
      umax(umin(umin(numPieces, udiv(numTerms, kMostLanes)), kMostPieces), 1);
  pieceLength = alignTo(ceilDiv(numTerms, numPieces), kMostLanes);
}

void SumEmitter::add(Task &task, const Point &point, const Point &ahead,
                     const Buffer &totals, Int offset) const {
  sum.source->prefetch(task, ahead, /*comesInOrder=*/true);
  task.combine(combiner, totals, offset, sum.source->read(task, point).front());
  writeOutputs(task, sum.outputs, point);
}

void SumEmitter::finish(Task &task, const Point &output, Value total) const {
  task.store(sum.dest, sum.dest.getOffset(output),
             combiner.convert(b, total, sum.dest.buffer.getScalarType()));
}

void SumEmitter::write(Task &task, Int piece, Int output, const Point &point,
                       Value total) const {
  emitIf(
      numPieces == 1, [&] { finish(task, point, total); },
      [&] {
        task.store(pieces, piece * sum.order.numOutputs + output, total);
      });
}

/// The partial sums turn after each row, so that the next term's is the first.
/// Then it does not matter how strides have let the rows merge.
Value SumEmitter::sumAlongRows(Task &task, const Row &row, const Point &output,
                               const Point &next, Span terms) const {
  Matrix summed(sum.summedExtents);
  Buffer partials = task.allocateOnStack(type, 2 * kPartials);
  task.store(partials, 0, task.getZero(type, kPartials));
  auto addRow = [&](Int term) {
    auto [number, first] = task.divide(term, summed.length);
    Span columns{first, umin(first + terms.end - term, summed.length)};
    Point start = summed.getStart(task, number), ahead = start;
    start.advance(output.coordinates);
    ahead.advance(next.coordinates);
    task.forEachVector(row, columns, [&](Int column) {
      add(task, Matrix::move(start, column), Matrix::move(ahead, column),
          partials, urem(column - columns.begin, kPartials));
    });
    Int end = term + columns.size(), turn = urem(columns.size(), kPartials);
    emitIf(ult(end, terms.end) & (turn != 0), [&] {
      task.store(partials, kPartials, task.load(partials, 0, kPartials));
      task.store(partials, 0, task.load(partials, turn, kPartials));
    });
    return end;
  };
  emitWhile(
      b, task.getIndexType(), terms.begin,
      [&](Int term) { return ult(term, terms.end); }, addRow);

  // This tree gives the same total however they are turned.
  Value totals = task.load(partials, 0, kPartials);
  for (int64_t half = kPartials / 2; half != 0; half /= 2) {
    auto take = [&](int64_t first) -> Value {
      return vector::ShuffleOp::create(
          b, totals, totals, llvm::to_vector(llvm::seq(first, first + half)));
    };
    Value low = take(0);
    totals = combiner.combine(b, low, take(half));
  }
  return task.getLane(totals, 0);
}

void SumEmitter::emitRows() {
  Row row(Matrix(sum.summedExtents).length, sum.vectorRules, sum.scalarBytes);
  row.lanes = sum.source->addressesEachLane()
                  ? 1
                  : std::min<int64_t>(row.lanes, kPartials);
  Int numOutputs = sum.order.numOutputs, lookahead = row.getLookahead();
  auto body = [&](Task &task, Span items, Span) {
    task.forEach(items, [&](Int item) {
      Int number, piece;
      std::tie(number, piece) = task.divide(item, numPieces);
      Point output = getOutput(task, number);
      Point next = getOutput(task, umin(number + lookahead, numOutputs - 1));
      write(task, piece, number, output,
            sumAlongRows(task, row, output, next, getTerms(piece)));
    });
  };
  emitter.forEachTile("rows", numOutputs * numPieces, /*length=*/1,
                      /*sliceLength=*/1, pieceLength, body);
}

void SumEmitter::emitColumns() {
  Matrix kept(sum.keptExtents);
  Row row(kept.length, sum.vectorRules, sum.scalarBytes);
  if (sum.source->addressesEachLane())
    row.lanes = 1;
  Int lookahead = row.getLookahead();
  auto sumItem = [&](Task &task, Int item, Span columns) {
    Buffer totals = task.allocateOnStack(type, kColumnsInSlice);
    Int number, piece;
    std::tie(number, piece) = task.divide(item, numPieces);
    Point output = kept.getStart(task, number);
    auto getTerm = [&](Int term) {
      Point point = output;
      point.advance(task.delinearize(term, sum.summedExtents));
      return point;
    };
    task.fill(row, columns, totals, /*first=*/0, getZero(task));
    Span terms = getTerms(piece);
    emitIf(sum.order.numTerms != 0, [&] {
      task.forEach(terms, [&](Int term) {
        Point start = getTerm(term);
        Point ahead = getTerm(umin(term + lookahead, terms.end - 1));
        task.forEachVector(row, columns, [&](Int column) {
          add(task, Matrix::move(start, column), Matrix::move(ahead, column),
              totals, column - columns.begin);
        });
      });
    });
    task.forEachVector(row, columns, [&](Int column) {
      write(task, piece, number * kept.length + column,
            Matrix::move(output, column),
            task.loadLanes(totals, column - columns.begin));
    });
  };
  emitter.forEachTile(
      "columns", kept.numRows * numPieces, kept.length, kColumnsInSlice,
      umin(pieceLength, sum.order.numTerms),
      [&](Task &task, Span items, Span columns) {
        task.forEach(items, [&](Int item) { sumItem(task, item, columns); });
      });
}

void SumEmitter::emit() {
  Int numOutputs = sum.order.numOutputs;
  Scratch scratch(b);
  scratch.request(pieces, type,
                  select(numPieces == 1, 0, numPieces * numOutputs));
  if (!numPieces.is(1))
    scratch.allocate();
  if (sum.sumsRows)
    emitRows();
  else
    emitColumns();

  auto merge = [&](Task &task, Span outputs, Span) {
    task.forEach(outputs, [&](Int output) {
      auto addPiece = [&](Int piece, Value total) {
        return combiner.combine(b, total,
                                task.load(pieces, piece * numOutputs + output));
      };
      finish(task, getOutput(task, output),
             emitFold(b, task.getIndexType(), 0, numPieces, 1, getZero(task),
                      addPiece));
    });
  };
  emitIf(numPieces != 1, [&] {
    emitter.forEachTile("merge", numOutputs, /*length=*/1, /*sliceLength=*/1,
                        numPieces, merge);
  });
}

void CpuEmitter::emitSum(StringRef, const Array &dest, ArrayRef<Int> full,
                         ReaderFactory makeSource, ArrayRef<MapResult> maps) {
  SumOrder order(dest, full);
  auto emit = [&](bool sumsRows) {
    SumDescription sum(dest, full, makeSource, order, sumsRows, maps);
    SumEmitter(*this, sum).emit();
  };
  emitIf(order.numOutputs != 0, [&] {
    emitIf(order.sumsRows, [&] { emit(true); }, [&] { emit(false); });
  });
}
