//===- Description.cpp - The work that ops come down to -------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Kernels/Describe/Description.h"

#include "Codegen/ControlFlow.h"
#include "Conversion/Kernels/Build/KernelBuilder.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

void Description::finish(unsigned widestScalarBytes) {
  space.collapse();
  scalarBytes = widestScalarBytes;
  vectorRules = space.getVectorRules();
  bounds = space.getBounds();
}

Bool kernels::fitIn32Bits(ArrayRef<Int> bounds) {
  Bool fits = true;
  for (Int bound : bounds)
    fits = fits & ult(bound, kMax32BitBound + 1);
  return fits;
}

void kernels::writeOutputs(KernelBuilder &kernel, ArrayRef<Output> outputs,
                           ArrayRef<Point> points) {
  auto data = llvm::map_to_vector<2>(outputs, [&](const Output &output) {
    return output.source->read(kernel, points);
  });
  for (auto [slot, point] : llvm::enumerate(points)) {
    for (auto [output, values] : llvm::zip_equal(outputs, data)) {
      const Access &dest = *output.dest;
      Int offset = dest.getOffset(point);
      Value value = values[slot];
      emitIf(point.isActive & output.isWanted,
             [&] { kernel.store(dest, offset, value); });
    }
  }
}

MapDescription::MapDescription(ArrayRef<MapResult> results,
                               unsigned widestSourceBytes)
    : Description(results.front().dest.shape, results.front().dest.numParts) {
  unsigned widest = widestSourceBytes;
  for (const MapResult &result : results) {
    outputs.emplace_back(space, result);
    widest = std::max(widest, result.dest.buffer.getScalarBytes());
  }
  finish(widest);
}

//===----------------------------------------------------------------------===//
// Sums
//===----------------------------------------------------------------------===//

SumOrder::SumOrder(const Array &dest, ArrayRef<Int> full)
    : numOutputs(product(dest.shape) * dest.numParts), numTerms(1) {
  // These fix the order of additions, so changing one changes results.
  constexpr int64_t kPartialsToFillDevice = 1 << 20;
  constexpr int64_t kFewestTermsInPartial = 16;
  constexpr int64_t kMostTermsInPartial = 256;
  constexpr int64_t kShortestRow = 32;
  // A block adds these partial sums itself, so they cost no memory, and short
  // threads keep it busier than long ones.
  constexpr int64_t kTermsInPartialOfRow = 4;

  for (auto [kept, extent] : llvm::zip_equal(dest.shape, full)) {
    numTerms = numTerms * select(kept == 1, extent, 1);
    sumsLastAxis =
        (sumsLastAxis & (extent == 1)) | ((kept == 1) & (extent != 1));
  }
  sumsLastAxis = sumsLastAxis & (dest.numParts == 1);
  sumsRows = sumsLastAxis & !ult(numTerms, kShortestRow);

  Int length = umin(umax(udiv(numOutputs * numTerms, kPartialsToFillDevice),
                         kFewestTermsInPartial),
                    kMostTermsInPartial);
  Int count = umax(
      ceilDiv(numTerms, select(sumsRows, kTermsInPartialOfRow, length)), 1);
  // Along a row, each lane is a partial sum, whatever the vectors' width.
  static_assert(kFanIn % kMaxAccessBytes == 0);
  numPartials = select(sumsRows, ceilDiv(count, kFanIn) * kFanIn, count);
}

SumDescription::SumDescription(const Array &array, ArrayRef<Int> full,
                               ReaderFactory makeSource, const SumOrder &order,
                               bool sumsRows, ArrayRef<MapResult> maps)
    : Description(full, array.numParts), source(makeSource(space)),
      order(order), sumsRows(sumsRows) {
  for (const MapResult &map : maps)
    outputs.emplace_back(space, map);

  // The number of the output does not change along the summed axes.
  Array numbering = array;
  numbering.strides = getDenseStrides(array.shape);
  for (Int &stride : numbering.strides)
    stride = stride * array.numParts;
  const Access &output =
      space.addFunction(numbering.broadcastTo(full).strides, 1);

  // Vectors along rows hold terms, and so set the destination no rules.
  Access &access = space.add(array.broadcastTo(full));
  access.mayBroadcast = false;
  if (sumsRows)
    access.buffer = {};
  finish(array.buffer.getScalarBytes());
  dest = access;
  dest.buffer = array.buffer;
  if (!sumsRows && dest.getLaneStride().is(0))
    vectorRules.forbidVectors();

  for (auto [extent, stride] :
       llvm::zip_equal(space.getExtents(), output.strides)) {
    keptExtents.push_back(select(stride == 0, 1, extent));
    summedExtents.push_back(select(stride == 0, extent, 1));
  }
  bounds.push_back(array.buffer.size);
  bounds.push_back(order.numOutputs * order.numPartials);
}

//===----------------------------------------------------------------------===//
// Indices
//===----------------------------------------------------------------------===//

RowsDescription::RowsDescription(ImplicitLocOpBuilder &b,
                                 const Addressing &addressing)
    : Description(addressing.shapes.index, /*numParts=*/1),
      rows(Resolver::forRows(b, space, addressing)),

      numPositions(product(addressing.shapes.index)),
      numRows(product(addressing.shapes.getRows())) {
  finish(sizeof(int64_t));
  vectorRules.forbidVectors();
  bounds.push_back(numRows);
}

SmallVector<Target> RowsDescription::getRows(KernelBuilder &kernel,
                                             ArrayRef<Int> positions) const {
  return rows.resolve(kernel, llvm::map_to_vector(positions, [&](Int position) {
                        return Point{
                            kernel.delinearize(position, space.getExtents())};
                      }));
}
