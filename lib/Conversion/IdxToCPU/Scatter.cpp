//===- Scatter.cpp - Scatters on a CPU ------------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToCPU/Scatter.h"

#include "Codegen/ControlFlow.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;
using namespace mlir::idx::cpu;

//===----------------------------------------------------------------------===//
// ScatterJob
//===----------------------------------------------------------------------===//

ScatterJob::ScatterJob(CpuEmitter &emitter, const ScatterDescription &scatter)
    : emitter(emitter), b(emitter.b), scatter(scatter),
      combiner(scatter.combiner),
      accumulatorType(combiner.isMax() || combiner.isMin()
                          ? scatter.getAccumulatorType()
                          : combiner.getReferenceType(scatter.getScalarType())),
      row(scatter.numInner, scatter.vectorRules, scatter.scalarBytes) {
  if (scatter.source->addressesEachLane() || accumulatorType.isInteger(128))
    row.lanes = 1;
  const IndexedShapes &shapes = scatter.addressing.shapes;
  ArrayRef<Int> positions = shapes.index;
  numGroups =
      scatter.numOuter * product(positions.take_front(shapes.batchDims));
  positionsInGroup = product(positions.drop_front(shapes.batchDims));
  rowsInGroup =
      product(ArrayRef(shapes.table).slice(shapes.axis, shapes.numAxes));
}

Group ScatterJob::getGroup(Task &task, Int number) const {
  if (scatter.addressing.shapes.batchDims == 0)
    return {number, /*batch=*/0};
  auto [batch, outer] = task.divide(number, scatter.numOuter);
  return {outer, batch};
}

void ScatterJob::forEachUpdate(Task &task, Group group, Span positions,
                               function_ref<void(Place, Int)> body) const {
  task.forEach(positions, [&](Int own) {
    Int position = task.compose(group.batch, positionsInGroup, own);
    Target row = scatter.indices.getRows(task, position).front();
    emitIf(row.isValid, [&] {
      body({group.outer, position, 0}, row.offset - group.batch * rowsInGroup);
    });
  });
}

void ScatterJob::clear(Task &task, Span columns, const Buffer &totals,
                       Int first) const {
  task.fill(row, columns, totals, first,
            combiner.getIdentity(b, accumulatorType));
}

void ScatterJob::add(Task &task, Place place, Span columns,
                     const Buffer &totals, Int first,
                     std::optional<Int> ahead) const {
  task.forEachVector(row, columns, [&](Int column) {
    place.inner = column;
    if (ahead)
      scatter.source->prefetch(task, scatter.getPoint(task, place.at(*ahead)),
                               /*comesInOrder=*/false);
    task.combine(combiner, totals, first + column - columns.begin,
                 scatter.readUpdates(task, place).front());
  });
}

/// Returns whether each lane of the floats `lhs` has the bits of that of `rhs`.
static Value haveEqualBits(Task &task, Value lhs, Value rhs, unsigned width) {
  ImplicitLocOpBuilder &b = task.getBuilder();
  Type bits = task.getDataType(b.getIntegerType(width));
  Value left = arith::BitcastOp::create(b, bits, lhs);
  return arith::CmpIOp::create(b, arith::CmpIPredicate::eq, left,
                               arith::BitcastOp::create(b, bits, rhs));
}

void ScatterJob::finish(Task &task, Place place, Span columns, Int count,
                        function_ref<Value(Int)> getTotal) const {
  const Access &table = scatter.dest.getTable();
  bool readsOld = combiner.readsDest() && !scatter.startsAsZeros;
  task.forEachVector(row, columns, [&](Int column) {
    place.inner = column;
    Int offset = scatter.getDestOffset(task, place);
    Value old = readsOld ? task.load(table, offset)
                         : task.getZero(scatter.getScalarType());
    Value total = getTotal(column);
    Value result =
        scatter.combineAndRound(b, old, total, count, accumulatorType);
    // An element without updates keeps its bits, even those of a NaN.
    if (readsOld && !combiner.isMean() && isa<FloatType>(accumulatorType)) {
      Value identity = combiner.getIdentity(b, total.getType());
      result = arith::SelectOp::create(
          b,
          haveEqualBits(task, total, identity,
                        accumulatorType.getIntOrFloatBitWidth()),
          old, result);
    }
    task.store(table, offset, result);
  });
}

//===----------------------------------------------------------------------===//
// Promises
//===----------------------------------------------------------------------===//

static void checkUnique(CpuEmitter &emitter, const ScatterDescription &scatter,
                        const PreparedOrder &order) {
  auto check = [&](KernelBuilder &kernel, Int before) {
    Int row = kernel.loadInt(order.rows, before + 1);
    scatter.reportIf(
        kernel,
        (row == kernel.loadInt(order.rows, before)) & ult(row, scatter.numRows),
        Promise::Unique, kernel.loadInt(order.positions, before + 1));
  };
  emitter.forEachNumber("is_unique", scatter.numPositions - 1, check);
}

//===----------------------------------------------------------------------===//
// The choice
//===----------------------------------------------------------------------===//

/// Threads may race to store equal updates.
static void emitEqualUpdates(CpuEmitter &emitter,
                             const ScatterDescription &scatter) {
  auto body = [&](Task &task, ArrayRef<Point> points) {
    SmallVector<Value> data = scatter.source->read(task, points);
    SmallVector<Target> targets = scatter.dest.resolve(task, points);
    for (size_t slot : llvm::seq(points.size())) {
      if (scatter.copy)
        task.store(*scatter.copy, scatter.copy->getOffset(points[slot]),
                   data[slot]);
      emitIf(targets[slot].isValid, [&] {
        task.store(scatter.dest.getTable(), targets[slot].offset, data[slot]);
      });
    }
  };
  emitter.forEachBatch("equal", scatter, scatter.source.get(), body);
}

static void emitByOrder(const ScatterJob &job) {
  const ScatterDescription &scatter = job.scatter;
  auto use = [&](const PreparedOrder &order) {
    emitSorted(job, order);
    if (scatter.hasUniqueRows)
      checkUnique(job.emitter, scatter, order);
  };
  if (scatter.order)
    return use(*scatter.order);
  bool isNarrow = fitIn32Bits({scatter.numPositions, scatter.numRows}).is(true);
  job.emitter.withOrder(scatter.indices,
                        job.b.getIntegerType(isNarrow ? 32 : 64),
                        [&](const Array &order) { use(PreparedOrder(order)); });
}

void CpuEmitter::emitScatter(StringRef, const ScatterDescription &scatter) {
  auto emitUpdates = [&] {
    if (scatter.hasEqualUpdates)
      return emitEqualUpdates(*this, scatter);
    if (scatter.order)
      forEachNumber("order", scatter.numPositions,
                    [&](KernelBuilder &kernel, Int rank) {
                      scatter.reportIfMisplaced(
                          kernel, scatter.order->load(kernel, rank));
                    });
    // A sort finds out by itself that it has nothing to do.
    if (IndexedOpInterface(scatter.addressing.op).getSorted())
      forEachNumber("is_sorted", scatter.numPositions,
                    [&](KernelBuilder &kernel, Int position) {
                      scatter.reportIfDescending(kernel, position);
                    });
    ScatterJob job(*this, scatter);
    auto emitWithTotals = [&] {
      emitIf(
          replicationPays(job), [&] { emitReplicated(job); },
          [&] { emitByOrder(job); });
    };
    emitIf(directWritesPay(job), [&] { emitDirect(job); }, emitWithTotals);
  };
  auto emitZeros = [&] {
    if (scatter.startsAsZeros)
      emitMap("zeros", scatter.destArray, [&](Space &space) {
        return readZeros(b, space, scatter.getScalarType());
      });
  };
  emitIf((scatter.numPositions != 0) & (scatter.numRows != 0) &
             (scatter.numColumns != 0),
         emitUpdates, emitZeros);
}
