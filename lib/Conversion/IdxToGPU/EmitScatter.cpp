//===- EmitScatter.cpp - Kernels that write where indices point -----------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Common/ControlFlow.h"
#include "Dialect/RT/RT.h"
#include "Emitters.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

using Update = ScatterDescription::Update;

/// Applies `data`, which may be wider than the elements, to one vector that no
/// other thread writes.
static void updateInPlace(Kernel &kernel, const ScatterDescription &scatter,
                          Int offset, Value data) {
  ImplicitLocOpBuilder &b = kernel.getBuilder();
  const Access &dest = scatter.dest.getTable();
  Type scalarType = dest.buffer.getScalarType();
  if (scatter.update != Update::Store) {
    Type wide = getAccumulatorType(scalarType);
    Value old = scatter.update == Update::Add ? kernel.load(dest, offset)
                                              : kernel.getZero(scalarType);
    data = add(b, convertScalars(b, old, wide), convertScalars(b, data, wide));
  }
  kernel.store(dest, offset, convertScalars(b, data, scalarType));
}

//===----------------------------------------------------------------------===//
// Direct and atomic
//===----------------------------------------------------------------------===//

/// for each batch of points:
///   dest[indices[points]] += source(points)
static void emitPointwiseKernel(Kernel &kernel,
                                const ScatterDescription &scatter,
                                bool isAtomic) {
  kernel.forEachBatch(scatter.space, [&](ArrayRef<Point> points) {
    SmallVector<Value> data = scatter.source->read(kernel, points);
    SmallVector<Target> targets = scatter.dest.resolve(kernel, points);
    for (size_t slot : llvm::seq(points.size())) {
      Int offset = targets[slot].offset;
      emitIf(points[slot].isActive & targets[slot].isValid, [&] {
        if (isAtomic)
          kernel.atomicAdd(scatter.dest.getTable(), offset, data[slot]);
        else
          updateInPlace(kernel, scatter, offset, data[slot]);
      });
    }
  });
}

//===----------------------------------------------------------------------===//
// Sorted
//===----------------------------------------------------------------------===//

namespace {
/// The positions of the index shape, in stable order of their rows.
struct SortedRows {
  /// An invalid index has the row `numRows`.
  Buffer rows;
  /// Null if they were in order already.
  Buffer positions;
};
} // namespace

static SortedRows sortRows(Lowering &lowering, const Plan &plan,
                           const ScatterDescription &scatter,
                           unsigned indexBits) {
  ImplicitLocOpBuilder &b = lowering.b;
  const RowsDescription &indices = scatter.indices;
  Type wordType = b.getIntegerType(indexBits);
  auto allocate = [&] {
    return Buffer::allocate(b, wordType, indices.numPositions);
  };

  SortedRows given{allocate(), scatter.hasSortedRows ? Buffer() : allocate()};
  auto listRows = [&](Kernel &kernel) {
    kernel.forEachBatch(indices.space, [&](ArrayRef<Point> points) {
      const Point &point = llvm::getSingleElement(points);
      Target target = indices.rows.resolve(kernel, point).front();
      Int row = select(target.isValid, target.offset, indices.numRows);
      Int position = indices.position.getOffset(point.coordinates);
      emitIf(point.isActive, [&] {
        kernel.store(given.rows, position, row.materialize(b, wordType));
        if (given.positions.memref)
          kernel.store(given.positions, position,
                       position.materialize(b, wordType));
      });
    });
  };
  lowering.launch("rows", plan, {indexBits, 1}, indices.numPositions, listRows);
  if (scatter.hasSortedRows)
    return given;

  SortedRows sorted{allocate(), allocate()};
  Int bits = umax(getBitsBelow(b, indices.numRows + 1), 1);
  rt::SortPairsOp::create(b, given.rows.memref, given.positions.memref,
                          sorted.rows.memref, sorted.positions.memref,
                          bits.asIndex(b));
  given.rows.free(b);
  given.positions.free(b);
  return sorted;
}

/// for each point, whose position is taken as a rank in sorted order:
///   if it heads a run of one row:
///     dest[row] += the sum of the run, block by block
static void emitRunKernel(Kernel &kernel, const ScatterDescription &scatter,
                          const SortedRows &sorted) {
  // Adding blocks to a total keeps a long sum from stalling.
  constexpr int64_t kBlockSize = 1024;
  ImplicitLocOpBuilder &b = kernel.getBuilder();
  Int numPositions = scatter.indices.numPositions;
  Type wide =
      getAccumulatorType(scatter.dest.getTable().buffer.getScalarType());
  Shape positionExtents;
  for (auto [extent, stride] :
       llvm::zip_equal(scatter.space.getExtents(), scatter.position.strides))
    positionExtents.push_back(stride.is(0) ? 1 : extent);

  kernel.forEachBatch(scatter.space, [&](ArrayRef<Point> points) {
    const Point &point = llvm::getSingleElement(points);
    auto getPointAt = [&](Int rank) {
      Int position = sorted.positions.memref
                         ? kernel.loadInt(sorted.positions, rank)
                         : rank;
      Point moved{kernel.delinearize(position, positionExtents)};
      for (auto [axis, stride] : llvm::enumerate(scatter.position.strides))
        if (stride.is(0))
          moved.coordinates[axis] = point.coordinates[axis];
      return moved;
    };
    auto getRow = [&](Int rank) { return kernel.loadInt(sorted.rows, rank); };

    Int head = scatter.position.getOffset(point.coordinates);
    Int row = getRow(head);
    Bool isHead = (head == 0) | (getRow(umax(head, 1) - 1) != row);
    emitIf(point.isActive & isHead & (row != scatter.indices.numRows), [&] {
      Int end = emitWhile(
          b, head + 1,
          [&](Int rank) {
            return ult(rank, numPositions) &
                   (getRow(umin(rank, numPositions - 1)) == row);
          },
          [](Int rank) { return rank + 1; });
      auto addUpdate = [&](Int rank, Value total) {
        Value data = scatter.source->read(kernel, getPointAt(rank)).front();
        return add(b, total, convertScalars(b, data, wide));
      };
      Value zero = kernel.getZero(wide);
      auto addBlock = [&](Int first, Value total) {
        Int last = umin(first + kBlockSize, end);
        return add(b, total, emitFold(b, first, last, 1, zero, addUpdate));
      };
      Value total = emitFold(b, head, end, kBlockSize, zero, addBlock);
      updateInPlace(kernel, scatter,
                    scatter.dest.resolveValid(kernel, getPointAt(head)), total);
    });
  });
}

static void emitSorted(Lowering &lowering, const Plan &plan,
                       const ScatterDescription &scatter, Int size) {
  forEachIndexWidth(plan, scatter, [&](unsigned indexBits) {
    SortedRows sorted = sortRows(lowering, plan, scatter, indexBits);
    lowering.launchWidest(
        "runs", plan, indexBits, scatter, size,
        [&](Kernel &kernel) { emitRunKernel(kernel, scatter, sorted); });
    sorted.rows.free(lowering.b);
    if (sorted.positions.memref)
      sorted.positions.free(lowering.b);
  });
}

//===----------------------------------------------------------------------===//
// Entry points
//===----------------------------------------------------------------------===//

void kernels::emitScatter(Lowering &lowering, StringRef subject,
                          const ScatterDescription &scatter) {
  Int size = product(scatter.space.getExtents());
  emitIf(size != 0, [&] {
    Plan plan = lowering.plan(subject, scatter);
    if (plan.strategy == Strategy::Sorted)
      return emitSorted(lowering, plan, scatter, size);
    bool isAtomic = plan.strategy == Strategy::Atomic;
    lowering.launchBest(isAtomic ? "atomic" : "direct", plan, scatter, size,
                        [&](Kernel &kernel) {
                          emitPointwiseKernel(kernel, scatter, isAtomic);
                        });
  });
}

void kernels::emitIndexCheck(Lowering &lowering, const Addressing &addressing) {
  if (!IndexedOpInterface(addressing.op).canReportIndexError())
    return;
  RowsDescription indices(lowering.b, addressing);
  emitIf(indices.numPositions != 0, [&] {
    lowering.launchBest("check", lowering.plan("indices", indices), indices,
                        indices.numPositions, [&](Kernel &kernel) {
                          kernel.forEachBatch(
                              indices.space, [&](ArrayRef<Point> points) {
                                indices.rows.resolve(kernel, points);
                              });
                        });
  });
}
