//===- LowerSegments.cpp - Between offsets and indices --------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/ControlFlow.h"
#include "Codegen/Segments.h"
#include "Conversion/Kernels/Lower/Lower.h"
#include "Dialect/RT/RT.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

static Array getArray(ImplicitLocOpBuilder &b, Value memref) {
  return Array::get(b, memref, getShape(b, memref));
}

static Int getOffset(const Array &vector, Int position) {
  return position * vector.strides.front() + vector.origin;
}

void kernels::lowerSegments(Emitter &emitter, SegmentIdsOp op) {
  Offsets offsets(emitter.b, op);
  Array given = getArray(emitter.b, op.getOffsets()),
        dest = getArray(emitter.b, op.getDest());
  int64_t batchSize = emitter.getSearchBatchSize();
  Int numBatches = ceilDiv(offsets.numPositions, batchSize);
  auto body = [&](KernelBuilder &kernel, Int number) {
    auto load = [&](Int position) {
      return kernel.load(given.buffer, getOffset(given, position));
    };
    auto report = [&](StringRef message, ArrayRef<Int> values) {
      kernel.report(KernelBuilder::ErrorKind::Index, message, values);
    };
    emitIf(ult(number, offsets.numOffsets),
           [&] { offsets.check(number, load, report); });
    auto store = [&](Int position, Value segment) {
      kernel.store(dest.buffer, getOffset(dest, position), segment);
    };
    emitIf(ult(number, numBatches), [&] {
      if (batchSize == 1)
        return store(number, offsets.findSegment(number, load));
      // The segments of a batch's ends leave little to search.
      ImplicitLocOpBuilder &b = kernel.getBuilder();
      Int begin = number * batchSize;
      Int end = umin(begin + batchSize, offsets.numPositions);
      Int least(b, offsets.findSegment(begin, load));
      Int most(b, offsets.findSegment(end - 1, load));
      emitFor(b, kernel.getIndexType(), begin, end, 1, [&](Int position) {
        store(position, offsets.findSegment(position, load, least, most));
      });
    });
  };
  emitter.forEachNumber("search", umax(offsets.numOffsets, numBatches), body);
}

void kernels::lowerSegments(Emitter &emitter, SegmentOffsetsOp op) {
  ImplicitLocOpBuilder &b = emitter.b;
  Array ids = getArray(b, op.getIds()), offsets = getArray(b, op.getOffsets());
  Array count = getArray(b, op.getCount());
  Int numPositions = ids.shape.front(), room = offsets.shape.front();

  Buffer flags = Buffer::allocate(b, b.getI8Type(), numPositions);
  emitter.forEachNumber(
      "flags", numPositions, [&](KernelBuilder &kernel, Int position) {
        Bool differs = kernel.loadInt(ids, position) !=
                       kernel.loadInt(ids, umax(position, 1) - 1);
        kernel.storeInt(flags, position,
                        select(differs | (position == 0), 1, 0));
      });
  Buffer list = Buffer::allocate(b, b.getI64Type(), numPositions + 1);
  rt::NonZeroOp::create(b, flags.memref, list.memref);
  flags.free(b);

  emitter.forEachNumber(
      "starts", umax(room, 1), [&](KernelBuilder &kernel, Int run) {
        Int numRuns = kernel.loadInt(list, 0);
        emitIf(run == 0,
               [&] { kernel.storeInt(count.buffer, count.origin, numRuns); });
        emitIf(ult(run, room), [&] {
          Bool exists = ult(run, numRuns);
          Int start = kernel.loadInt(list, select(exists, run + 1, 0));
          kernel.storeInt(offsets.buffer, getOffset(offsets, run),
                          select(exists, start, numPositions));
        });
      });
  list.free(b);
}
