//===- Task.cpp - The body of a kernel on a CPU ---------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToCPU/Task.h"

#include "Codegen/ControlFlow.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/Support/SaveAndRestore.h"

#include <numeric>

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;
using namespace mlir::idx::cpu;

/// The widest vector is a cache line. LLVM splits it to suit the processor.
static constexpr int64_t kLineBytes = 64;

Row::Row(Int length, const VectorRules &rules, unsigned scalarBytes)
    : length(length), scalarBytes(scalarBytes),
      lanes(std::min(kLineBytes / scalarBytes, kMostLanes)) {
  if (std::optional<int64_t> known = length.getConstant())
    lanes = std::min<uint64_t>(lanes, llvm::bit_floor<uint64_t>(*known | 1));
  for (Int stride : rules.laneStrides)
    allowsVectors = allowsVectors & (stride == 1);
  // A vector must not run from one end of the last axis into the next.
  Bool isOneAxis = length == rules.rowLength;
  if (!rules.rowLength.getConstant())
    allowsVectors =
        allowsVectors & (isOneAxis | isMultipleOf(rules.rowLength, lanes));
  else if (!isOneAxis.is(true))
    lanes = std::gcd<int64_t>(lanes, getKnownFactor(rules.rowLength));
}

Int Row::getLookahead() const {
  constexpr int64_t kBytesInFlight = 4096, kMostRows = 16;
  return umin(ceilDiv(kBytesInFlight, umax(length * scalarBytes, 1)),
              kMostRows);
}

void Task::forEach(Span range, function_ref<void(Int)> body) {
  if (range.begin.is(0) && range.end.is(1))
    return body(0);
  emitFor(b, indexType, range.begin, range.end, 1, body);
}

void Task::forEachVector(const Row &row, Span columns,
                         function_ref<void(Int)> body) {
  // More totals than these would not stay in registers.
  constexpr int64_t kMostInBatch = 2;
  forEachBatch(row, columns, kMostInBatch,
               [&](ArrayRef<Int> batch) { llvm::for_each(batch, body); });
}

void Task::forEachBatch(const Row &row, Span columns, int64_t mostInBatch,
                        function_ref<void(ArrayRef<Int>)> body) {
  constexpr int64_t kMostScalarsInBatch = 3;
  auto walk = [&](unsigned width, Int end) {
    llvm::SaveAndRestore widening(lanes, width);
    int64_t count =
        udiv(end - columns.begin, width).getConstant().value_or(INT64_MAX);
    if (count > (width == 1 ? kMostScalarsInBatch : mostInBatch))
      emitFor(b, indexType, columns.begin, end, width, body);
    else if (count != 0)
      body(llvm::map_to_vector(llvm::seq(count), [&](int64_t vector) {
        return columns.begin + vector * width;
      }));
    columns.begin = end;
  };
  for (unsigned width : {row.lanes, row.lanes / 4}) {
    if (width < 2 || ult(row.length, width).is(true))
      continue;
    walk(width, columns.begin + select(row.allowsVectors,
                                       udiv(columns.size(), width) * width, 0));
    if (row.allowsVectors.is(true) && getKnownFactor(row.length) % width == 0)
      return;
  }
  walk(/*width=*/1, columns.end);
}

Buffer Task::allocateOnStack(Type scalarType, int64_t size) {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(entry);
  return {memref::AllocaOp::create(b, MemRefType::get(size, scalarType),
                                   b.getI64IntegerAttr(kLineBytes)),
          size, /*address=*/0};
}

void Task::fill(const Row &row, Span columns, const Buffer &totals, Int first,
                Value value) {
  forEachVector(row, columns, [&](Int column) {
    store(totals, first + column - columns.begin, splat(value));
  });
}
