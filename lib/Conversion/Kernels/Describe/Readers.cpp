//===- Readers.cpp - Readers of arrays, constants and selections ----------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Kernels/Describe/Readers.h"

#include "Codegen/ControlFlow.h"
#include "Conversion/Kernels/Build/KernelBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

namespace {
class ArrayReader final : public Reader {
public:
  explicit ArrayReader(const Access &access) : access(access) {}

  SmallVector<Value> read(KernelBuilder &kernel,
                          ArrayRef<Point> points) const override {
    return llvm::map_to_vector(points, [&](const Point &point) {
      return kernel.load(access, access.getOffset(point));
    });
  }

  void prefetch(KernelBuilder &kernel, const Point &point,
                bool comesInOrder) const override {
    // A vector of copies of one scalar has nothing new to fetch.
    if (!comesInOrder &&
        (kernel.getLanes() == 1 || !access.getLaneStride().is(0)))
      kernel.prefetch(access.buffer, access.getOffset(point));
  }

private:
  const Access &access;
};

class ElementReader final : public Reader {
public:
  /// `part` tells the parts apart, and is null if there is one.
  ElementReader(ArrayRef<Value> parts, const Access *part)
      : parts(parts), part(part) {}

  SmallVector<Value> read(KernelBuilder &kernel,
                          ArrayRef<Point> points) const override {
    return llvm::map_to_vector(points, [&](const Point &point) {
      if (!part)
        return kernel.splat(parts.front());
      if (kernel.getLanes() == parts.size())
        return kernel.fromLanes(parts);
      return selectValue(part->getOffset(point) == 0, parts.front(),
                         parts.back());
    });
  }

private:
  SmallVector<Value, 2> parts;
  const Access *part;
};

class WhereReader final : public Reader {
public:
  WhereReader(ReaderPtr condition, bool wanted, ReaderPtr source)
      : condition(std::move(condition)), source(std::move(source)),
        wanted(wanted) {}

  SmallVector<Value> read(KernelBuilder &kernel,
                          ArrayRef<Point> points) const override {
    ImplicitLocOpBuilder &b = kernel.getBuilder();
    SmallVector<Value> flags = condition->read(kernel, points);
    SmallVector<Value> data = source->read(kernel, points);
    for (auto [flag, value] : llvm::zip_equal(flags, data)) {
      Value isWanted = arith::CmpIOp::create(
          b, wanted ? arith::CmpIPredicate::ne : arith::CmpIPredicate::eq, flag,
          kernel.getZero(b.getI8Type()));
      value = arith::SelectOp::create(
          b, isWanted, value, kernel.getZero(getElementTypeOrSelf(value)));
    }
    return data;
  }

private:
  ReaderPtr condition;
  ReaderPtr source;
  bool wanted;
};

class UnmarkedReader final : public Reader {
public:
  UnmarkedReader(const Access &marks, const Access &source)
      : marks(marks), source(source) {}

  SmallVector<Value> read(KernelBuilder &kernel,
                          ArrayRef<Point> points) const override {
    auto flags = llvm::map_to_vector(points, [&](const Point &point) {
      return kernel.loadInt(marks.buffer, marks.getOffset(point));
    });
    return llvm::map_to_vector(llvm::seq(points.size()), [&](size_t slot) {
      Int offset = source.getOffset(points[slot]);
      return emitGuarded(
          flags[slot] == 0, [&] { return kernel.load(source, offset); },
          kernel.getZero(source.buffer.getScalarType()));
    });
  }

private:
  const Access &marks;
  const Access &source;
};
} // namespace

ReaderPtr kernels::readUnmarked(Space &space, const Array &marks,
                                const Array &source) {
  const Access &flags = space.add(marks);
  return std::make_unique<UnmarkedReader>(flags, space.add(source));
}

ReaderPtr kernels::readArray(Space &space, const Array &array) {
  return std::make_unique<ArrayReader>(space.add(array));
}

ReaderPtr kernels::readElement(Space &space, ArrayRef<Value> parts) {
  size_t partAxis = space.getExtents().size() - 1;
  return std::make_unique<ElementReader>(
      parts, parts.size() == 1 ? nullptr : &space.addCoordinate(partAxis));
}

ReaderPtr kernels::readZeros(ImplicitLocOpBuilder &b, Space &space,
                             Type scalarType) {
  Value zero = arith::ConstantOp::create(b, b.getZeroAttr(scalarType));
  return readElement(space, zero);
}

ReaderPtr kernels::readWhere(Space &space, const Array &condition, bool wanted,
                             ReaderPtr source) {
  return std::make_unique<WhereReader>(readArray(space, condition), wanted,
                                       std::move(source));
}
