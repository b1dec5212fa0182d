//===- Descriptions.cpp - The descriptions of idx-c/Ops.h, for Python -----===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Descriptions.h"

#include "Framework.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

using namespace idxpy;
using namespace nb::literals;

using Extents = std::vector<int64_t>;
using Slices = std::vector<IdxSlice>;

void Op::addSizes(IdxShape &shape) {
  for (int32_t axis = 0; axis < std::min(shape.rank, IDX_MAX_RANK); ++axis)
    addSize(shape.extents[axis]);
}

void Op::resize(const std::vector<int64_t> &values) {
  for (size_t position = 0; position < sizes.size(); ++position)
    *sizes[position] = values.at(position);
}

const IdxOp *Op::withNames(std::vector<std::string> names) {
  auto &pointers = keep(std::vector<const char *>());
  for (const std::string &name : keep(std::move(names)))
    pointers.push_back(name.c_str());
  header->operandNames = pointers.data();
  return header;
}

//===----------------------------------------------------------------------===//
// Parts
//===----------------------------------------------------------------------===//

/// The library refuses a rank that is too high, before it reads an extent.
static IdxShape makeShape(const Extents &extents) {
  IdxShape shape{static_cast<int32_t>(extents.size()), {}};
  std::copy_n(extents.begin(), std::min(shape.rank, IDX_MAX_RANK),
              shape.extents);
  return shape;
}

static IdxShape *keepShape(Op &op, const std::optional<Extents> &shape) {
  if (!shape)
    return nullptr;
  IdxShape &kept = op.keep(makeShape(*shape));
  op.addSizes(kept);
  return &kept;
}

namespace {
struct Destination {
  IdxDestination keepIn(Op &op) const {
    return {keepShape(op, zeros), inPlace, hasOrder};
  }

  std::optional<Extents> zeros;
  bool inPlace;
  bool hasOrder;
};

struct Term {
  IdxTerm fields;
  Slices slices;
};
} // namespace

static void makeTerm(Term *self, IdxTermKind kind, int32_t element,
                     std::vector<uint32_t> arguments, uint32_t numIndices,
                     IdxAddressing addressing, Slices slices, double real,
                     int64_t integer) {
  IdxTerm &term = (new (self) Term{{}, std::move(slices)})->fields;
  term.kind = kind;
  term.elementType = element;
  // No term has this position, so the library refuses a missing argument.
  arguments.resize(std::size(term.arguments), UINT32_MAX);
  std::copy(arguments.begin(), arguments.end(), term.arguments);
  term.numIndices = numIndices;
  term.addressing = addressing;
  term.real = real;
  term.integer = integer;
}

static IdxExpression keepTerms(Op &op, std::vector<Term> terms) {
  auto &kept = op.keep(std::vector<IdxTerm>());
  for (Term &term : op.keep(std::move(terms))) {
    term.fields.slices = term.slices.data();
    term.fields.numSlices = term.slices.size();
    kept.push_back(term.fields);
    for (IdxSlice &slice : term.slices)
      for (int64_t *bound : {&slice.start, &slice.stop, &slice.step})
        op.addSize(*bound);
  }
  return {kept.data(), kept.size()};
}

static void bindParts(nb::module_ &module) {
  nb::enum_<IdxOutOfBounds>(module, "OutOfBounds")
      .value("ERROR", IdxOutOfBoundsError)
      .value("CLAMP", IdxOutOfBoundsClamp)
      .value("DROP", IdxOutOfBoundsDrop)
      .value("ASSUME", IdxOutOfBoundsAssume);

  nb::enum_<IdxTermKind>(module, "TermKind")
      .value("READ", IdxTermRead)
      .value("GATHER", IdxTermGather)
      .value("SLICE_GRAD", IdxTermSliceGrad)
      .value("CONSTANT", IdxTermConstant)
      .value("CONVERT", IdxTermConvert)
      .value("ABS", IdxTermAbs)
      .value("NEG", IdxTermNeg)
      .value("SQRT", IdxTermSqrt)
      .value("RSQRT", IdxTermRsqrt)
      .value("ADD", IdxTermAdd)
      .value("SUB", IdxTermSub)
      .value("MUL", IdxTermMul)
      .value("DIV", IdxTermDiv)
      .value("MAXIMUM", IdxTermMaximum)
      .value("MINIMUM", IdxTermMinimum)
      .value("WHERE", IdxTermWhere)
      .value("EQ", IdxTermEq)
      .value("NE", IdxTermNe)
      .value("LT", IdxTermLt)
      .value("LE", IdxTermLe)
      .value("GT", IdxTermGt)
      .value("GE", IdxTermGe)
      .value("NOT", IdxTermNot)
      .value("AND", IdxTermAnd)
      .value("OR", IdxTermOr)
      .value("EXP", IdxTermExp)
      .value("LOG", IdxTermLog)
      .value("SIGMOID", IdxTermSigmoid)
      .value("TANH", IdxTermTanh)
      .value("ERF", IdxTermErf)
      .value("SIN", IdxTermSin)
      .value("COS", IdxTermCos)
      .value("POW", IdxTermPow);

  nb::enum_<IdxReduction>(module, "Reduction")
      .value("SUM", IdxReductionSum)
      .value("MEAN", IdxReductionMean)
      .value("PROD", IdxReductionProd)
      .value("MAX", IdxReductionMax)
      .value("MIN", IdxReductionMin)
      .value("LAST", IdxReductionLast);

  nb::class_<IdxAddressing>(module, "Addressing")
      .def(
          "__init__",
          [](IdxAddressing *self, int64_t axis, int64_t batchDims, bool packed,
             IdxOutOfBounds outOfBounds, bool wrap) {
            *self = {axis, batchDims, outOfBounds, packed, !wrap};
          },
          "axis"_a = 0, "batch_dims"_a = 0, "packed"_a = false,
          "out_of_bounds"_a = IdxOutOfBoundsError, "wrap"_a = true);

  nb::class_<IdxSlice>(module, "Slice")
      .def(
          "__init__",
          [](IdxSlice *self, std::optional<int64_t> start,
             std::optional<int64_t> stop, int64_t step, bool isIndex) {
            *self = {start.value_or(0), stop.value_or(0), step,
                     start.has_value(), stop.has_value(), isIndex};
          },
          "start"_a.none(), "stop"_a = nb::none(), "step"_a = 1,
          "is_index"_a = false);

  nb::class_<Destination>(module, "Destination")
      .def(nb::init<std::optional<Extents>, bool, bool>(), "zeros"_a.none(),
           "in_place"_a = false, "has_order"_a = false);

  nb::class_<Term>(module, "Term")
      .def("__init__", makeTerm, "kind"_a, "element"_a,
           "arguments"_a = nb::tuple(), "num_indices"_a = 0,
           "addressing"_a = IdxAddressing{}, "slices"_a = nb::tuple(),
           "real"_a = 0.0, "integer"_a = 0);
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

static Op gather(IdxAddressing addressing) {
  Op op;
  op.start<IdxGather>(IdxOpGather).addressing = addressing;
  return op;
}

static Op scatterAdd(IdxAddressing addressing, const Destination &destination,
                     bool sorted, bool unique, bool relaxed) {
  Op op;
  auto &scatter = op.start<IdxScatterAdd>(IdxOpScatterAdd);
  scatter.addressing = addressing;
  scatter.destination = destination.keepIn(op);
  scatter.sorted = sorted;
  scatter.unique = unique;
  scatter.relaxed = relaxed;
  return op;
}

static Op sortIndices(IdxAddressing addressing, const Extents &shape) {
  Op op;
  auto &sort = op.start<IdxSortIndices>(IdxOpSortIndices);
  sort.addressing = addressing;
  sort.shape = makeShape(shape);
  op.addSizes(sort.shape);
  return op;
}

static Op indexPutGrad(IdxAddressing addressing, const Extents &valueShape,
                       bool accumulate, bool needsX, bool needsValue) {
  Op op;
  auto &grad = op.start<IdxIndexPutGrad>(IdxOpIndexPutGrad);
  grad.addressing = addressing;
  grad.valueShape = makeShape(valueShape);
  op.addSizes(grad.valueShape);
  grad.accumulate = accumulate;
  grad.skipXGrad = !needsX;
  grad.skipValueGrad = !needsValue;
  return op;
}

static Op stridedSliceGrad(const Extents &xShape, const Slices &slices) {
  Op op;
  auto &grad = op.start<IdxStridedSliceGrad>(IdxOpStridedSliceGrad);
  grad.xShape = makeShape(xShape);
  op.addSizes(grad.xShape);
  Slices &kept = op.keep(slices);
  grad.slices = kept.data();
  grad.numSlices = kept.size();
  for (auto bound : {&IdxSlice::start, &IdxSlice::stop, &IdxSlice::step})
    for (IdxSlice &slice : kept)
      op.addSize(slice.*bound);
  return op;
}

static Op selectGrad(const std::optional<Extents> &xShape,
                     const std::optional<Extents> &yShape, bool needsX,
                     bool needsY) {
  Op op;
  auto &grad = op.start<IdxSelectGrad>(IdxOpSelectGrad);
  grad.xShape = keepShape(op, xShape);
  grad.yShape = keepShape(op, yShape);
  grad.skipXGrad = !needsX;
  grad.skipYGrad = !needsY;
  return op;
}

static Op fusedMap(std::vector<Term> terms, const Extents &shape) {
  Op op;
  auto &map = op.start<IdxFusedMap>(IdxOpFusedMap);
  map.expression = keepTerms(op, std::move(terms));
  map.shape = makeShape(shape);
  op.addSizes(map.shape);
  return op;
}

static Op fusedSum(std::vector<Term> terms, const Extents &shape,
                   const Extents &outShape) {
  Op op;
  auto &sum = op.start<IdxFusedSum>(IdxOpFusedSum);
  sum.expression = keepTerms(op, std::move(terms));
  sum.shape = makeShape(shape);
  sum.outShape = makeShape(outShape);
  op.addSizes(sum.shape);
  op.addSizes(sum.outShape);
  return op;
}

static Op scatterReduce(IdxAddressing addressing,
                        const Destination &destination, IdxReduction reduction,
                        bool excludeSelf, bool hasArg, bool sorted, bool unique,
                        bool relaxed, std::vector<Term> terms) {
  Op op;
  auto &scatter = op.start<IdxScatterReduce>(IdxOpScatterReduce);
  // Its sizes come before those of the destination.
  IdxExpression updates = keepTerms(op, std::move(terms));
  scatter = {scatter.op,
             addressing,
             destination.keepIn(op),
             static_cast<int32_t>(reduction),
             excludeSelf,
             hasArg,
             sorted,
             unique,
             relaxed,
             updates};
  return op;
}

/// For a description whose other fields are plain numbers, of which one may be
/// its `Size`.
template <typename Description, IdxOpKind Kind, int64_t Description::*Size,
          typename... Fields>
static Op describePlain(Fields... fields) {
  Op op;
  Description &description = op.start<Description>(Kind);
  description = {description.op, fields...};
  if constexpr (Size != nullptr)
    op.addSize(description.*Size);
  return op;
}

static Op embeddingBag(IdxReduction reduction, bool hasWeights,
                       std::optional<int64_t> paddingRow) {
  return describePlain<IdxEmbeddingBag, IdxOpEmbeddingBag, nullptr>(
      static_cast<int32_t>(reduction), hasWeights, paddingRow.has_value(),
      paddingRow.value_or(0));
}

static Op segmentReduce(int64_t axis, IdxReduction reduction) {
  return describePlain<IdxSegmentReduce, IdxOpSegmentReduce, nullptr>(
      axis, static_cast<int32_t>(reduction));
}

/// `operands` have a name, an element type and a shape.
static nb::tuple inferShapes(
    Op &op,
    const std::vector<std::tuple<std::string, int32_t, Extents>> &operands) {
  std::vector<std::string> names;
  std::vector<IdxBuffer> buffers;
  for (const auto &[name, element, extents] : operands) {
    if (extents.size() > IDX_MAX_RANK)
      raise(PyExc_ValueError,
            "'" + name + "' must have at most " + std::to_string(IDX_MAX_RANK) +
                " dimensions, but has " + std::to_string(extents.size()));
    names.push_back(name);
    IdxBuffer &buffer = buffers.emplace_back();
    buffer.elementType = element;
    buffer.rank = static_cast<int32_t>(extents.size());
    std::copy(extents.begin(), extents.end(), buffer.shape);
  }

  using Equalities = std::vector<std::tuple<std::string, int64_t, int64_t>>;
  Equalities equalities;
  auto collect = [](const char *name, int64_t extent, int64_t wanted,
                    void *userData) {
    static_cast<Equalities *>(userData)->emplace_back(name, extent, wanted);
  };
  constexpr size_t kMaxResults = 4;
  IdxBuffer results[kMaxResults];
  size_t numResults = kMaxResults;
  check(idxOpInferSymbolicResults(op.withNames(std::move(names)),
                                  buffers.data(), buffers.size(), results,
                                  &numResults, collect, &equalities));
  nb::list shapes;
  for (size_t position = 0; position < numResults; ++position)
    shapes.append(makeTuple(results[position].shape, results[position].rank));
  return nb::make_tuple(shapes, equalities);
}

void idxpy::bindDescriptions(nb::module_ &module) {
  bindParts(module);
  nb::class_<Op>(module, "Op")
      .def_static("gather", gather)
      .def_static("scatter_add", scatterAdd, "addressing"_a, "destination"_a,
                  "sorted"_a = false, "unique"_a = false, "relaxed"_a = false)
      .def_static("sort_indices", sortIndices)
      .def_static("index_put_grad", indexPutGrad, "addressing"_a,
                  "value_shape"_a, "accumulate"_a, "needs_x"_a, "needs_value"_a)
      .def_static("strided_slice_grad", stridedSliceGrad)
      .def_static("select_grad", selectGrad, "x_shape"_a.none(),
                  "y_shape"_a.none(), "needs_x"_a, "needs_y"_a)
      .def_static("fused_map", fusedMap)
      .def_static("fused_sum", fusedSum)
      .def_static("scatter_reduce", scatterReduce, "addressing"_a,
                  "destination"_a, "reduction"_a, "exclude_self"_a = false,
                  "has_arg"_a = false, "sorted"_a = false, "unique"_a = false,
                  "relaxed"_a = false, "terms"_a = nb::tuple())
      .def_static("segment_ids",
                  describePlain<IdxSegmentIds, IdxOpSegmentIds,
                                &IdxSegmentIds::numPositions, int64_t>)
      .def_static("segment_reduce", segmentReduce)
      .def_static("embedding_bag", embeddingBag, "reduction"_a, "has_weights"_a,
                  "padding_row"_a.none())
      .def_static(
          "scatter_softmax",
          describePlain<IdxScatterSoftmax, IdxOpScatterSoftmax,
                        &IdxScatterSoftmax::size, int64_t, int64_t, bool>)
      .def_static("scatter_logsumexp",
                  describePlain<IdxScatterLogSumExp, IdxOpScatterLogSumExp,
                                &IdxScatterLogSumExp::size, int64_t, int64_t>)
      .def_static("compact_sum", describePlain<IdxCompactSum, IdxOpCompactSum,
                                               &IdxCompactSum::size, int64_t>)
      .def("infer_shapes", inferShapes);
}
