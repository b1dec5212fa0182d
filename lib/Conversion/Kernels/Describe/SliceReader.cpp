//===- SliceReader.cpp - Reading the gradient of a slice ------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The kernel walks the result, and asks of each element whether the slice has
// it. So the result is written once, in order, whatever the steps are.
//
//===----------------------------------------------------------------------===//

#include "Codegen/ControlFlow.h"
#include "Conversion/Kernels/Build/KernelBuilder.h"
#include "Conversion/Kernels/Describe/Readers.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

namespace {
/// A sliced axis, turned so that it ascends.
struct SlicedAxis {
  const Access *coordinate;
  Int first;
  Int step;
  Int length;
  /// The distance from the first element to just past the last.
  Int span;
  /// The stride of the values.
  Int stride;
};

/// Where the values hold an element of the result, if they do.
struct Spot {
  Int offset;
  Bool exists;
};

class SliceReader final : public Reader {
public:
  SliceReader(const Access &values, SmallVector<SlicedAxis> axes)
      : values(values), axes(std::move(axes)) {}

  SmallVector<Value> read(KernelBuilder &kernel,
                          ArrayRef<Point> points) const override {
    if (kernel.getLanes() == 1 || axes.empty() ||
        axes.back().coordinate->getLaneStride().is(0))
      return mapPoints(kernel, points, &SliceReader::readWholeVector);
    if (kernel.isForCpu())
      return mapPoints(kernel, points, &SliceReader::readUnaligned);
    return emitIfElse(
        kernel.onHost([&] { return canInterleave(kernel.getLanes()); }),
        [&] { return mapPoints(kernel, points, &SliceReader::interleave); },
        [&] { return mapPoints(kernel, points, &SliceReader::readEachLane); });
  }

private:
  using Method = Value (SliceReader::*)(KernelBuilder &, const Point &) const;

  SmallVector<Value> mapPoints(KernelBuilder &kernel, ArrayRef<Point> points,
                               Method method) const {
    return llvm::map_to_vector(points, [&](const Point &point) {
      return (this->*method)(kernel, point);
    });
  }

  /// Moves `spot` along `axis`, to the result's `coordinate`.
  static Spot follow(KernelBuilder &kernel, Spot spot, const SlicedAxis &axis,
                     Int coordinate) {
    // Before the first element this wraps, and so lies past the span.
    Int distance = coordinate - axis.first;
    auto [position, remainder] = kernel.divide(distance, axis.step);
    return {spot.offset + position * axis.stride,
            spot.exists & ult(distance, axis.span) & (remainder == 0)};
  }

  Spot locate(KernelBuilder &kernel, const Point &point,
              ArrayRef<SlicedAxis> followed) const {
    Spot spot{values.getOffset(point), true};
    for (const SlicedAxis &axis : followed)
      spot = follow(kernel, spot, axis, axis.coordinate->getOffset(point));
    return spot;
  }

  /// Loads `count` adjacent values, or gives zeros if there are none.
  Value loadRun(KernelBuilder &kernel, Spot spot, unsigned count) const {
    return emitGuarded(
        spot.exists,
        [&] { return kernel.load(values.buffer, spot.offset, count); },
        kernel.getZero(values.buffer.getScalarType(), count));
  }

  /// Where the lanes' axis is not sliced, all of them exist or none.
  Value readWholeVector(KernelBuilder &kernel, const Point &point) const {
    Spot spot = locate(kernel, point, axes);
    return emitGuarded(
        spot.exists, [&] { return kernel.load(values, spot.offset); },
        kernel.getZero(values.buffer.getScalarType()));
  }

  Value readEachLane(KernelBuilder &kernel, const Point &point) const {
    Spot row = locate(kernel, point, ArrayRef(axes).drop_back());
    SmallVector<Value> lanes;
    for (unsigned lane : llvm::seq(kernel.getLanes()))
      lanes.push_back(loadRun(
          kernel,
          follow(kernel, row, axes.back(), point.coordinates.back() + lane),
          1));
    return kernel.fromLanes(lanes);
  }

  /// For the rare vector. LLVM would hoist the divisions of unrolled lanes out
  /// of their branch.
  Value readInLoop(KernelBuilder &kernel, const Point &point) const {
    ImplicitLocOpBuilder &b = kernel.getBuilder();
    Spot row = locate(kernel, point, ArrayRef(axes).drop_back());
    auto addLane = [&](Int lane, Value data) -> Value {
      Spot spot =
          follow(kernel, row, axes.back(), point.coordinates.back() + lane);
      Value scalar = loadRun(kernel, spot, 1);
      return vector::InsertOp::create(b, scalar, data,
                                      OpFoldResult(lane.asIndex(b)));
    };
    return emitFold(b, kernel.getIndexType(), 0, kernel.getLanes(), 1,
                    kernel.getZero(values.buffer.getScalarType()), addLane);
  }

  /// Returns whether each vector of the result takes one aligned run of values
  /// or none at all.
  Bool canInterleave(unsigned lanes) const {
    const SlicedAxis &axis = axes.back();
    int64_t step = axis.step.getConstant().value_or(0);
    if (step <= 0 || lanes % step != 0 || lanes == step)
      return false;
    int64_t run = lanes / step;
    Bool can = (axis.stride == 1) & ult(urem(axis.first, lanes), step) &
               isMultipleOf(axis.length, run);
    for (Int stride : values.strides)
      can = can & isMultipleOf(stride, run);
    for (const SlicedAxis &outer : ArrayRef(axes).drop_back())
      can = can & isMultipleOf(outer.stride, run);
    return can & isMultipleOf(values.buffer.address + values.origin, run);
  }

  /// Loads that run at once, and spreads it over the lanes.
  Value interleave(KernelBuilder &kernel, const Point &point) const {
    const SlicedAxis &axis = axes.back();
    int64_t step = axis.step.getConstant().value_or(1);
    Int phase = kernel.onHost([&] { return urem(axis.first, step); });
    Spot spot =
        follow(kernel, locate(kernel, point, ArrayRef(axes).drop_back()), axis,
               point.coordinates.back() + phase);
    Value run = loadRun(kernel, spot, kernel.getLanes() / step);
    SmallVector<Value> lanes;
    for (unsigned lane : llvm::seq(kernel.getLanes()))
      lanes.push_back(kernel.zeroUnless(phase == lane % step,
                                        kernel.getLane(run, lane / step)));
    return kernel.fromLanes(lanes);
  }

  /// Like `interleave`, for any vector whose run lies within the slice.
  Value readUnaligned(KernelBuilder &kernel, const Point &point) const {
    ImplicitLocOpBuilder &b = kernel.getBuilder();
    const SlicedAxis &axis = axes.back();
    int64_t lanes = kernel.getLanes();
    int64_t step = axis.step.getConstant().value_or(lanes);
    if (step <= 0 || step >= lanes)
      return readEachLane(kernel, point);

    int64_t count = llvm::divideCeil(lanes, step);
    bool isReversed = axis.stride.is(-1);
    Int distance = point.coordinates.back() - axis.first;
    Int phase = step - 1 - urem(distance + (step - 1), step);
    Bool isWithin = ult(distance + phase, axis.span) &
                    ult(distance + phase + (count - 1) * step, axis.span);
    auto spread = [&]() -> SmallVector<Value> {
      Spot spot =
          follow(kernel, locate(kernel, point, ArrayRef(axes).drop_back()),
                 axis, point.coordinates.back() + phase);
      spot.offset = spot.offset - (isReversed ? count - 1 : 0);
      Value run = loadRun(kernel, spot, count);
      SmallVector<int64_t> sources;
      SmallVector<int8_t> phases;
      for (int64_t lane : llvm::seq(lanes)) {
        sources.push_back(isReversed ? count - 1 - lane / step : lane / step);
        phases.push_back(static_cast<int8_t>(lane % step));
      }
      Value exists = arith::CmpIOp::create(
          b, arith::CmpIPredicate::eq,
          arith::ConstantOp::create(
              b, DenseIntElementsAttr::get(
                     VectorType::get(lanes, b.getI8Type()), phases)),
          kernel.splat(phase.materialize(b, b.getI8Type())));
      return {arith::SelectOp::create(
          b, exists, vector::ShuffleOp::create(b, run, run, sources),
          kernel.getZero(values.buffer.getScalarType()))};
    };
    return emitIfElse(isWithin & ((axis.stride == 1) | isReversed), spread,
                      [&]() -> SmallVector<Value> {
                        return {llvm::isPowerOf2_64(step)
                                    ? readEachLane(kernel, point)
                                    : readInLoop(kernel, point)};
                      })
        .front();
  }

  const Access &values;
  SmallVector<SlicedAxis> axes;
};
} // namespace

/// Describes `range`, and moves `origin` to the value that comes first.
static SlicedAxis makeAscending(const Access &coordinate, SliceRange range,
                                Int stride, Int &origin) {
  Bool isReversed = slt(range.step, 0);
  Int last = range.length - 1;
  Int step = select(isReversed, 0 - range.step, range.step);
  // A step beyond the extent is never taken, and need not fit in 32 bits.
  if (step.getConstant().value_or(INT64_MAX) > kMax32BitBound)
    step = select(ult(1, range.length), step, 1);
  origin = origin + select(isReversed, last * stride, 0);
  return {&coordinate,
          range.start - select(isReversed, last * step, 0),
          step,
          range.length,
          select(range.length == 0, 0, last * step + 1),
          select(isReversed, 0 - stride, stride)};
}

ReaderPtr kernels::readSlice(Space &space, const Array &values,
                             ArrayRef<SliceRange> ranges) {
  Access &access = space.add(values, Shape(ranges.size()));
  SmallVector<SlicedAxis> axes;
  const Int *nextStride = values.strides.begin();
  for (auto [axis, range] : llvm::enumerate(ranges)) {
    Int stride = range.isSqueezed ? 0 : *nextStride++;
    Int extent = space.getExtents()[axis];
    if (range.step.is(1) && isKnownProduct(range.length, extent, 1)) {
      access.strides[axis] = stride;
      continue;
    }
    SlicedAxis sliced =
        makeAscending(space.addCoordinate(axis), range, stride, access.origin);
    access.computedStrides.push_back(sliced.stride);
    // An axis of extent 1 will be dropped, so it must not pass for the lanes'.
    axes.insert(extent.is(1) ? axes.begin() : axes.end(), sliced);
  }
  return std::make_unique<SliceReader>(access, std::move(axes));
}
