//===- Indexing.cpp - How the indices of a call address a table -----------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Frontend/Indexing.h"

#include "Dialect/IR/ShapeRules.h"
#include "Frontend/ElementKinds.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::frontend;

static bool holdsBools(const Array *index) {
  return index->element == IdxElementI1;
}

static int64_t countAxes(const Indexing &rows, const Array *index) {
  if (rows.clauses.packed)
    return index->shape.back();
  return holdsBools(index) ? index->shape.size() : 1;
}

/// Returns the shape with which `index` takes part in broadcasting.
static Shape getBroadcastShape(const Indexing &rows, const Array *index) {
  if (holdsBools(index))
    return {IDX_DYNAMIC};
  return Shape(ArrayRef(index->shape).drop_back(rows.clauses.packed ? 1 : 0));
}

static Error checkIndices(const Indexing &rows, bool takesMasks) {
  if (rows.indices.empty())
    return refuse(IdxStatusInvalidArgument,
                  "the tuple of indices must hold an array, but is empty");
  for (const Array *index : rows.indices)
    if (!isInteger(index->element) && !(takesMasks && holdsBools(index)))
      return refuse(IdxStatusTypeError, "{0} must hold {1}, but holds {2}",
                    quote(*index),
                    takesMasks ? "integers or bools" : "integers",
                    getNumPyName(index->element));

  const Shape &first = rows.indices.front()->shape;
  if (!rows.clauses.packed ||
      (rows.indices.size() == 1 && !first.empty() && !isUnknown(first.back())))
    return Error::success();
  auto shapes = llvm::map_to_vector(rows.indices, [](const Array *index) {
    return formatTuple(index->shape);
  });
  return refuse(IdxStatusShapeError,
                "with packed=True, 'index' must be one array with the tuples "
                "in its last dimension, but has the shape {0}",
                llvm::join(shapes, " and "));
}

static Error findAddressedAxes(Indexing &rows, StringRef tableName) {
  for (const Array *index : rows.indices)
    rows.numAxes += countAxes(rows, index);
  auto rank = static_cast<int64_t>(rows.table.size());
  int64_t given = rows.clauses.axis;
  rows.clauses.axis = given < 0 ? given + rank : given;
  if (rows.clauses.axis >= 0 && rows.clauses.axis <= rank - rows.numAxes)
    return Error::success();
  return refuse(IdxStatusShapeError,
                "the indices address {0} {1} from axis={2} on, which must lie "
                "within {3}, but its shape is {4}",
                rows.numAxes, rows.numAxes == 1 ? "axis" : "axes", given,
                tableName, formatTuple(rows.table));
}

static Error checkMasks(const CallPlanner &planner, const Indexing &rows,
                        StringRef tableName) {
  ArrayRef<int64_t> rest = ArrayRef(rows.table).drop_front(rows.clauses.axis);
  for (const Array *index : rows.indices) {
    ArrayRef<int64_t> extents = rest.take_front(countAxes(rows, index));
    rest = rest.drop_front(extents.size());
    if (holdsBools(index) &&
        !planner.requireEqual(quote(*index), index->shape, extents))
      return refuse(IdxStatusShapeError,
                    "{0} is a mask, so it must have the shape {1} of the axes "
                    "of {2} that it addresses, but has {3}",
                    quote(*index), formatTuple(extents), tableName,
                    formatTuple(index->shape));
  }
  return Error::success();
}

static Error findIndexShape(const CallPlanner &planner, Indexing &rows) {
  auto joins = [&](const Array *index) {
    return succeeded(
        broadcastWith(rows.indexShape, getBroadcastShape(rows, index)));
  };
  auto fits = [&](const Array *index) {
    return planner.requireBroadcast(
        quote(*index), getBroadcastShape(rows, index), rows.indexShape);
  };
  if (llvm::all_of(rows.indices, joins) && llvm::all_of(rows.indices, fits))
    return Error::success();
  auto shapes = llvm::map_to_vector(rows.indices, [](const Array *index) {
    return quote(*index) + " has " + formatTuple(index->shape);
  });
  return refuse(IdxStatusShapeError,
                "the shapes of the indices must broadcast, but {0}",
                llvm::join(shapes, ", "));
}

static Error checkBatches(const CallPlanner &planner, const Indexing &rows,
                          StringRef tableName) {
  int64_t numPairable = static_cast<int64_t>(rows.indexShape.size()) -
                        (llvm::any_of(rows.indices, holdsBools) ? 1 : 0);
  int64_t count = rows.clauses.batchDims;
  int64_t limit = std::min(rows.clauses.axis, numPairable);
  if (count < 0 || count > limit)
    return refuse(IdxStatusShapeError,
                  "'batch_dims' must be from 0 to {0}, the lesser of 'axis' "
                  "and the dimensions of the indices, but is {1}",
                  limit, count);
  ArrayRef<int64_t> batches = ArrayRef(rows.table).take_front(count);
  if (planner.requireEqual("the batch of the indices",
                           ArrayRef(rows.indexShape).take_front(count),
                           batches))
    return Error::success();
  return refuse(IdxStatusShapeError,
                "with batch_dims={0}, the shape of the indices must start with "
                "{1}, as that of {2} does, but is {3}",
                count, formatTuple(batches), tableName,
                formatTuple(rows.indexShape));
}

Expected<Indexing> Indexing::get(CallPlanner &planner, StringRef tableName,
                                 ArrayRef<int64_t> table, Arrays indices,
                                 const IdxAddressing &addressing, Masks masks) {
  Indexing rows;
  rows.table = Shape(table);
  rows.indices = std::move(indices);
  rows.clauses = addressing;
  int32_t &mode = rows.clauses.outOfBounds;
  if (mode < IdxOutOfBoundsError || mode > IdxOutOfBoundsAssume)
    return refuse(IdxStatusInvalidArgument,
                  "'outOfBounds' must be an IdxOutOfBounds, but is {0}", mode);
  if (mode == IdxOutOfBoundsAssume && planner.getOptions().checksAssumedIndices)
    mode = IdxOutOfBoundsError;

  if (Error error =
          checkIndices(rows, masks == Masks::Taken && !addressing.packed))
    return error;
  if (Error error = findAddressedAxes(rows, tableName))
    return error;
  if (Error error = checkMasks(planner, rows, tableName))
    return error;
  if (Error error = findIndexShape(planner, rows))
    return error;
  if (Error error = checkBatches(planner, rows, tableName))
    return error;

  rows.addressedShape =
      inferAddressedShape(table, rows.indexShape, rows.clauses.axis,
                          rows.numAxes, rows.clauses.batchDims);
  if (rows.addressedShape.size() > IDX_MAX_RANK)
    return refuse(IdxStatusShapeError,
                  "the addressed elements must have at most {0} dimensions, "
                  "but have the shape {1}",
                  IDX_MAX_RANK, formatTuple(rows.addressedShape));
  if (addressing.packed)
    planner.addFixedSize(rows.numAxes);
  return rows;
}
