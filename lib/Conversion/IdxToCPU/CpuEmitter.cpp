//===- CpuEmitter.cpp - Tasks, maps and sorts -----------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToCPU/CpuEmitter.h"

#include "ABI/RuntimeABI.h"
#include "Codegen/ControlFlow.h"
#include "Conversion/Common/Launches.h"
#include "Conversion/Kernels/Build/Scratch.h"
#include "Dialect/RT/RT.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;
using namespace mlir::idx::cpu;

//===----------------------------------------------------------------------===//
// Tasks
//===----------------------------------------------------------------------===//

void CpuEmitter::runTasks(StringRef name, Int count,
                          function_ref<void(Task &, Int)> body) {
  OpBuilder::InsertPoint host = b.saveInsertionPoint();
  b.clearInsertionPoint();
  std::string fullName = (kTaskPrefix + op->getName().stripDialect() + "_" +
                          name + "_" + Twine(functions.count++))
                             .str();
  auto function =
      func::FuncOp::create(b, fullName, b.getFunctionType(b.getI64Type(), {}));
  function.setPrivate();
  functions.symbols.insert(function);

  b.setInsertionPointToStart(function.addEntryBlock());
  Task task(b, host);
  body(task, count.is(1) ? 0 : Int(b, function.getArgument(0)));
  func::ReturnOp::create(b);

  b.restoreInsertionPoint(host);
  rt::RunTasksOp::create(b, function.getName(), count.asIndex(b),
                         captureHostValues(function));
}

void CpuEmitter::forEachTile(StringRef name, Int numRows, Int length,
                             Int sliceLength, Int cost,
                             function_ref<void(Task &, Span, Span)> body) {
  emitIf((numRows != 0) & (length != 0), [&] {
    Int costOfRow = umax(umin(length, sliceLength) * cost, 1);
    Int rowsInTile = ceilDiv(kScalarsInTask, costOfRow);
    Shape tiles{ceilDiv(numRows, rowsInTile), ceilDiv(length, sliceLength)};
    runTasks(name, product(tiles), [&](Task &task, Int number) {
      Shape tile = task.delinearize(number, tiles);
      body(task, getPart(tile[0], rowsInTile, numRows),
           getPart(tile[1], sliceLength, length));
    });
  });
}

void CpuEmitter::forEachNumber(StringRef name, Int count,
                               function_ref<void(KernelBuilder &, Int)> body) {
  // Such work is not in vectors.
  constexpr int64_t kCost = 4;
  forEachTile(name, count, /*length=*/1, /*sliceLength=*/1, kCost,
              [&](Task &task, Span numbers, Span) {
                task.forEach(numbers, [&](Int number) { body(task, number); });
              });
}

void CpuEmitter::runOnce(StringRef name,
                         function_ref<void(KernelBuilder &)> body) {
  runTasks(name, 1, [&](Task &task, Int) { body(task); });
}

//===----------------------------------------------------------------------===//
// Maps
//===----------------------------------------------------------------------===//

Point Matrix::getStart(Task &task, Int row) const {
  Point point{task.delinearize(row, getRowExtents())};
  point.coordinates.resize(extents.size());
  return point;
}

Point Matrix::move(Point point, Int columns) {
  if (!point.coordinates.empty())
    point.coordinates.back() = point.coordinates.back() + columns;
  return point;
}

using BatchCallback = function_ref<void(Task &, ArrayRef<Point>)>;

/// A batch is the vectors of a short row, or one vector of a long one.
static void walkRows(Task &task, const Matrix &matrix, const Row &row,
                     ArrayRef<const Reader *> readers, Span rows, Span columns,
                     BatchCallback body) {
  constexpr int64_t kMostInBatch = 8;
  Int lookahead = task.onHost([&] { return row.getLookahead(); });
  task.forEach(rows, [&](Int number) {
    Point start = matrix.getStart(task, number);
    Point ahead = matrix.getStart(task, umin(number + lookahead, rows.end - 1));
    task.forEachBatch(row, columns, kMostInBatch, [&](ArrayRef<Int> batch) {
      for (const Reader *reader : readers)
        for (Int column : task.getLanes() == 1 ? batch.take_front() : batch)
          reader->prefetch(task, Matrix::move(ahead, column),
                           /*comesInOrder=*/true);
      body(task, llvm::map_to_vector(batch, [&](Int column) {
             return Matrix::move(start, column);
           }));
    });
  });
}

static constexpr int64_t kRowsInColumn = 4;

/// A batch is a scalar from each of several rows, which are likely to share its
/// index. The last row pads the last batch.
static void walkColumns(Task &task, const Matrix &matrix, Span rows,
                        Span columns, BatchCallback body) {
  int64_t count = matrix.numRows.is(1) ? 1 : kRowsInColumn;
  auto walk = [&](Int first) {
    auto starts = llvm::map_to_vector(llvm::seq(count), [&](int64_t next) {
      return matrix.getStart(task, umin(first + next, rows.end - 1));
    });
    task.forEach(columns, [&](Int column) {
      body(task, llvm::map_to_vector(starts, [&](const Point &start) {
             return Matrix::move(start, column);
           }));
    });
  };
  emitFor(task.getBuilder(), task.getIndexType(), rows.begin, rows.end, count,
          walk);
}

void CpuEmitter::forEachBatch(StringRef name, const Description &description,
                              ArrayRef<const Reader *> readers,
                              BatchCallback body) {
  Matrix matrix(description.space.getExtents());
  Row row(matrix.length, description.vectorRules, description.scalarBytes);
  bool takesScalars =
      llvm::any_of(readers, std::mem_fn(&Reader::addressesEachLane));
  auto walk = [&](Task &task, Span rows, Span columns) {
    if (takesScalars)
      return walkColumns(task, matrix, rows, columns, body);
    walkRows(task, matrix, row, readers, rows, columns, body);
  };
  forEachTile(name, matrix.numRows, matrix.length,
              kScalarsInTask / (takesScalars ? kRowsInColumn : 1), /*cost=*/1,
              walk);
}

void CpuEmitter::emitMap(StringRef, const MapDescription &map) {
  SmallVector<const Reader *> readers;
  for (const Output &output : map.outputs)
    readers.push_back(output.source.get());
  forEachBatch("map", map, readers, [&](Task &task, ArrayRef<Point> points) {
    writeOutputs(task, map.outputs, points);
  });
}

void CpuEmitter::emitGather(const Addressing &addressing, const Array &table,
                            const Array &dest) {
  emitMap("dest", dest, [&](Space &space) {
    return readGathered(b, space, addressing, table);
  });
}

//===----------------------------------------------------------------------===//
// Indices
//===----------------------------------------------------------------------===//

void CpuEmitter::forEachRow(
    StringRef name, const RowsDescription &indices,
    function_ref<void(KernelBuilder &, const Target &)> body) {
  forEachNumber(name, indices.numPositions,
                [&](KernelBuilder &kernel, Int position) {
                  body(kernel, indices.getRows(kernel, position).front());
                });
}

void CpuEmitter::withOrder(const RowsDescription &indices, Type type,
                           function_ref<void(const Array &)> use) {
  Int count = indices.numPositions;
  int64_t wordBytes = type.getIntOrFloatBitWidth() / 8;
  Buffer keys, pairs, state;
  Scratch scratch(b);
  scratch.request(keys, type, count);
  scratch.request(pairs, type, count * 2);
  scratch.request(state, type, idxrt::kSortStateBytes / wordBytes);
  scratch.allocate();
  state.clear(b);
  forEachNumber("keys", count, [&](KernelBuilder &kernel, Int position) {
    kernel.storeInt(keys, position,
                    indices.toRow(indices.getRows(kernel, position).front()));
  });
  Value rows = pairs.view(b, type, /*firstByte=*/0, count).memref;
  Value positions = pairs.view(b, type, count * wordBytes, count).memref;
  Value bits = umax(getBitsBelow(indices.numRows + 1), 1).asIndex(b);
  rt::SortRowsOp::create(b, keys.memref, /*values=*/Value(), rows, positions,
                         state.memref, bits, /*num_runs=*/Int(0).asIndex(b));
  use({pairs, /*origin=*/0, {2, count}, {count, 1}});
}

void CpuEmitter::emitSort(const RowsDescription &indices, const Array &order) {
  emitIf(indices.numPositions != 0, [&] {
    withOrder(indices, order.buffer.getScalarType(), [&](const Array &sorted) {
      emitMap("order", order,
              [&](Space &space) { return readArray(space, sorted); });
    });
  });
}
