//===- Attributes.cpp - The op that a custom call stands for --------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Xla/Attributes.h"

#include <algorithm>
#include <string_view>

using namespace idxpy;
using namespace idxpy::xla;

IdxBuffer xla::describe(const Buffer &buffer) {
  IdxBuffer array{};
  const uint32_t *type = std::find(std::begin(kElementTypes),
                                   std::end(kElementTypes), buffer.type);
  array.elementType = -1;
  if (type == std::end(kElementTypes) || buffer.rank > IDX_MAX_RANK)
    return array;
  array.data = buffer.data;
  array.elementType = type - kElementTypes;
  array.rank = buffer.rank;
  for (int64_t axis = buffer.rank, stride = 1; axis-- > 0;) {
    array.shape[axis] = buffer.extents[axis];
    array.strides[axis] = stride;
    stride *= buffer.extents[axis];
  }
  return array;
}

namespace {
/// An attribute's integers, which are followed by zeros without end.
struct List {
  int64_t operator[](size_t position) const {
    return position < size ? data[position] : 0;
  }

  List dropFront(size_t count) const {
    count = std::min(count, size);
    return {data + count, size - count};
  }

  const int64_t *data = nullptr;
  size_t size = 0;
};
} // namespace

static std::string_view getName(const Attributes &attributes,
                                int64_t position) {
  return {attributes.names[position]->data, attributes.names[position]->size};
}

static List getList(const Attributes &attributes, int64_t position) {
  const auto *array = static_cast<const Array *>(attributes.values[position]);
  if (attributes.kinds[position] != Attributes::kArray ||
      array->type != kElementTypes[IdxElementI64])
    return {};
  return {static_cast<const int64_t *>(array->data), array->count};
}

static List findList(const Attributes &attributes, std::string_view name) {
  for (int64_t position = 0; position < attributes.count; ++position)
    if (getName(attributes, position) == name)
      return getList(attributes, position);
  return {};
}

std::string xla::makeKey(const Frame &frame) {
  std::string key;
  auto append = [&](int64_t label, List list) {
    const int64_t start[] = {label, static_cast<int64_t>(list.size)};
    key.append(reinterpret_cast<const char *>(start), sizeof(start));
    key.append(reinterpret_cast<const char *>(list.data),
               list.size * sizeof(int64_t));
  };
  for (int64_t position = 0; position < frame.attributes.count; ++position) {
    key += getName(frame.attributes, position);
    append(0, getList(frame.attributes, position));
  }
  for (const Buffers *buffers : {&frame.operands, &frame.results})
    std::for_each_n(
        buffers->buffers, buffers->count, [&](const Buffer *buffer) {
          append(buffer->type,
                 {buffer->extents, static_cast<size_t>(buffer->rank)});
        });
  return key;
}

static IdxAddressing readAddressing(List fields) {
  return {fields[0], fields[1], static_cast<int32_t>(fields[2]),
          /*packed=*/false, /*noWrap=*/fields[3] == 0};
}

static std::vector<IdxTerm> readTerms(List fields) {
  constexpr size_t kNumFields = 10;
  std::vector<IdxTerm> terms(fields.size / kNumFields);
  for (IdxTerm &term : terms) {
    term.kind = fields[0];
    term.elementType = fields[1];
    for (size_t argument = 0; argument < std::size(term.arguments); ++argument)
      term.arguments[argument] = fields[2 + argument];
    term.numIndices = fields[5];
    term.addressing = readAddressing(fields.dropFront(6));
    fields = fields.dropFront(kNumFields);
  }
  return terms;
}

Description::Description(const Frame &frame) {
  auto get = [&](std::string_view name) {
    return findList(frame.attributes, name)[0];
  };
  IdxAddressing addressing =
      readAddressing(findList(frame.attributes, "addressing"));
  IdxBuffer result =
      frame.results.count ? describe(*frame.results.buffers[0]) : IdxBuffer{};
  if (get("op") == IdxOpGather) {
    gather = {IDX_OP(Gather), addressing};
    op = &gather.op;
  } else if (get("op") == IdxOpSegmentIds) {
    segmentIds = {IDX_OP(SegmentIds), result.shape[0]};
    op = &segmentIds.op;
  } else if (get("op") == IdxOpScatterReduce) {
    zeros.rank = result.rank;
    std::copy_n(result.shape, result.rank, zeros.extents);
    terms = readTerms(findList(frame.attributes, "terms"));
    scatter.op = IDX_OP(ScatterReduce);
    scatter.addressing = addressing;
    scatter.destination.zeros = get("from_zeros") ? &zeros : nullptr;
    scatter.destination.inPlace = !get("from_zeros");
    scatter.reduction = get("reduce");
    scatter.excludeSelf = !get("include_self");
    scatter.hasArg = get("return_arg");
    scatter.sorted = get("sorted");
    scatter.unique = get("unique");
    scatter.relaxed = get("relaxed");
    scatter.expression = {terms.data(), terms.size()};
    op = &scatter.op;
  }
}
