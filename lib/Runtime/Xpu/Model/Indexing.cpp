//===- Indexing.cpp - Operators that gather and scatter -------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each sees its table as `[outer, extent, inner]`, and its indices as a list of
// rows of the middle axis.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Xpu/Model/Call.h"
#include "Runtime/Xpu/Model/Elements.h"
#include "Runtime/Xpu/Model/Shapes.h"

using namespace idxrt::xpu;
using namespace idxrt::xpu::model;

namespace {
/// `count` tuples of indices, which address axes of these `extents`.
struct Indices {
  int64_t get(int64_t position) const {
    return type == Scalar::I32 ? load<int32_t>(data, position)
                               : load<int64_t>(data, position);
  }

  Complaint checkRange() const {
    int64_t position = 0;
    for (int64_t tuple = 0; tuple < count; ++tuple)
      for (int64_t extent : extents)
        if (int64_t index = get(position++); index < 0 || index >= extent)
          return "index " + std::to_string(index) +
                 " is out of range for an extent of " + std::to_string(extent);
    return {};
  }

  int64_t getRow(int64_t tuple) const {
    int64_t row = 0, position = tuple * extents.size();
    for (int64_t extent : extents)
      row = row * extent + get(position++);
    return row;
  }

  const char *data = nullptr;
  Scalar type = Scalar::I64;
  int64_t count = 0;
  Shape extents;
};

/// Pairs the rows of a table with those of a dense `[outer, count, inner]`.
struct Selection {
  int64_t countTable() const { return view.countWith(view.extent); }
  int64_t countDense() const { return view.countWith(indices.count); }

  /// Calls `visit` with the offsets in bytes of a row of the table and of its
  /// dense row, for every `step`-th tuple from `last` down.
  template <typename Visit>
  void visitDown(int64_t last, int64_t step, Visit visit) const {
    int64_t size = getRowSize();
    for (int64_t i = 0; i < view.outer; ++i)
      for (int64_t tuple = last; tuple >= 0; tuple -= step)
        visit((i * view.extent + indices.getRow(tuple)) * size,
              (i * indices.count + tuple) * size);
  }

  /// Visits all the rows, in reverse, which a sum must not depend on.
  template <typename Visit>
  void visitAll(Visit visit) const {
    visitDown(indices.count - 1, 1, visit);
  }

  int64_t getRowSize() const { return view.inner * getSize(type); }

  Scalar type = Scalar::F32;
  AxisView view{{1}, 0};
  Indices indices;
};
} // namespace

static Indices checkIndices(Call &call, const void *index, Scalar type,
                            int64_t count, const Shape &extents) {
  if (type != Scalar::I32 && type != Scalar::I64)
    call.fail(api::NOT_IMPLEMENT,
              Complaint("an index cannot be ") + getName(type));
  int64_t length = multiplyCounts(count, extents.size());
  return {call.input("index", index, length, type), type, count, extents};
}

/// Checks the arguments of an operator that indexes one axis.
static Selection selectAlong(Call &call, Scalar type, Scalar indexType,
                             const void *index, const Shape &xshape,
                             int64_t indexLen, int64_t axis) {
  call.checkShape("xshape", xshape);
  call.checkAxis(axis, xshape);
  if (call.hasFailed())
    return {};
  return {type, AxisView(xshape, axis),
          checkIndices(call, index, indexType, indexLen, {xshape[axis]})};
}

/// Checks the arguments of an operator that indexes the leading axes.
static Selection selectLeading(Call &call, Scalar type, Scalar indexType,
                               const void *index, AnyVector xshape,
                               const Shape &indexShape) {
  Shape shape = call.readTableShape(xshape);
  call.checkShape("index_shape", indexShape);
  call.require(indexShape.size() != 1, "'index_shape' has rank 1");
  if (call.hasFailed())
    return {};
  size_t width = indexShape.back();
  call.require(width <= shape.size(), "the indices outnumber the axes");
  if (call.hasFailed())
    return {};
  Shape extents(shape.begin(), shape.begin() + width);
  int64_t count = countElements(indexShape, 0, indexShape.size() - 1);
  return {type,
          AxisView({countElements(extents), countElements(shape, width)}, 0),
          checkIndices(call, index, indexType, count, extents)};
}

/// Queues `work`, which runs only if the indices are in range.
template <typename Work>
static int enqueueIndexed(Call &call, const Selection &selection, Work work) {
  return call.enqueue([=] {
    Complaint complaint = selection.indices.checkRange();
    if (complaint.empty())
      work();
    return complaint;
  });
}

static int enqueueGather(Call &call, const Selection &selection, const void *x,
                         void *y) {
  const char *table =
      call.input("x", x, selection.countTable(), selection.type);
  char *dense = call.output("y", y, selection.countDense(), selection.type);
  return enqueueIndexed(call, selection, [=] {
    int64_t size = selection.getRowSize();
    selection.visitAll([=](int64_t tableRow, int64_t denseRow) {
      copyBytes(dense + denseRow, table + tableRow, size);
    });
  });
}

static void scatterAdd(const Selection &selection, char *table,
                       const char *dense) {
  withType(selection.type, [&](auto tag) {
    using T = decltype(tag);
    selection.visitAll([&](int64_t tableRow, int64_t denseRow) {
      addRow<T>(table + tableRow, dense + denseRow, selection.view.inner);
    });
  });
}

/// The odd tuples go before the even ones, so that neither the first nor the
/// last of a set of duplicates always wins.
static void scatterOverwrite(const Selection &selection, char *table,
                             const char *dense) {
  int64_t size = selection.getRowSize(), last = selection.indices.count - 1;
  for (int64_t parity : {1, 0})
    selection.visitDown(last % 2 == parity ? last : last - 1, 2,
                        [=](int64_t tableRow, int64_t denseRow) {
                          copyBytes(table + tableRow, dense + denseRow, size);
                        });
}

int model::gather(const char *name, api::Context *context, Scalar type,
                  Scalar indexType, const void *x, const void *index, void *y,
                  const Shape &xshape, int64_t indexLen, int64_t axis) {
  Call call(name, context, Operator::Gather, type);
  call.require(indexLen <= kMaxGatherIndices, "there are too many indices");
  return enqueueGather(
      call, selectAlong(call, type, indexType, index, xshape, indexLen, axis),
      x, y);
}

int model::gatherNd(api::Context *context, Scalar type, Scalar indexType,
                    const void *x, const void *index, void *y, AnyVector xshape,
                    const Shape &indexShape) {
  Call call("gather_nd", context, Operator::GatherNd, type);
  return enqueueGather(
      call, selectLeading(call, type, indexType, index, xshape, indexShape), x,
      y);
}

int model::gatherGrad(api::Context *context, Scalar type, Scalar indexType,
                      const void *dy, const void *index, void *dx,
                      const Shape &xshape, int64_t indexLen, int64_t axis,
                      bool overwrite) {
  Call call("gather_grad", context, Operator::GatherGrad, type);
  call.require(indexType == Scalar::I32, "'index' must be of int");
  call.require(!overwrite, "'overwrite' must be false");
  call.require(indexLen <= kMaxGatherIndices, "there are too many indices");
  Selection selection =
      selectAlong(call, type, indexType, index, xshape, indexLen, axis);
  const char *dense = call.input("dy", dy, selection.countDense(), type);
  char *table = call.output("dx", dx, selection.countTable(), type);
  return enqueueIndexed(call, selection, [=] {
    std::memset(table, 0, selection.countTable() * getSize(type));
    scatterAdd(selection, table, dense);
  });
}

int model::indexAdd(api::Context *context, Scalar type, Scalar indexType,
                    const void *x, const void *src, void *y, const void *index,
                    const Shape &xshape, int64_t indexLen, int64_t axis,
                    const void *alpha) {
  Call call("index_add", context, Operator::IndexAdd, type);
  Selection selection =
      selectAlong(call, type, indexType, index, xshape, indexLen, axis);
  const char *initial = call.input("x", x, selection.countTable(), type);
  const char *dense = call.input("src", src, selection.countDense(), type);
  char *table = call.output("y", y, selection.countTable(), type);
  AnyValue scale(type, alpha);
  return enqueueIndexed(call, selection, [=] {
    std::memcpy(table, initial, selection.countTable() * getSize(type));
    withType(type, [&](auto tag) {
      using T = decltype(tag);
      T factor = load<T>(scale.bytes, 0);
      selection.visitAll([&](int64_t tableRow, int64_t denseRow) {
        for (int64_t i = 0; i < selection.view.inner; ++i) {
          T term = multiply(factor, load<T>(dense + denseRow, i));
          store(table + tableRow, i, add(load<T>(table + tableRow, i), term));
        }
      });
    });
  });
}

int model::scatterNd(api::Context *context, Scalar type, Scalar indexType,
                     const void *x, const void *updates, void *y,
                     AnyVector index, AnyVector xshape, const Shape &indexShape,
                     bool overwrite) {
  Call call("scatter_nd", context, Operator::ScatterNd, type);
  call.require(!x, "'x' must be null");
  call.require(!index.cpu && index.xpu, "'index' must set 'xpu' and not 'cpu'");
  Selection selection =
      selectLeading(call, type, indexType, index.xpu, xshape, indexShape);
  call.require(index.len == countElements(indexShape),
               "the length of 'index' is not that of 'index_shape'");
  const char *dense =
      call.input("updates", updates, selection.countDense(), type);
  char *table = call.inOut("y", y, selection.countTable(), type);
  return enqueueIndexed(call, selection, [=] {
    (overwrite ? scatterOverwrite : scatterAdd)(selection, table, dense);
  });
}
