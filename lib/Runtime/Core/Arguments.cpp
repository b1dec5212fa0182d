//===- Arguments.cpp - Checks the arguments of a call ---------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime/Core/Arguments.h"

#include "Runtime/Core/Overlap.h"

#include <algorithm>
#include <sstream>

using namespace idxrt;

bool idxrt::isEmpty(const IdxBuffer &buffer) {
  return std::count(buffer.shape, buffer.shape + buffer.rank, 0) != 0;
}

bool idxrt::strideMatters(const IdxBuffer &buffer, int axis) {
  return buffer.shape[axis] != 1 && !isEmpty(buffer);
}

std::array<int64_t, IDX_MAX_RANK>
idxrt::getDenseStrides(const IdxBuffer &buffer) {
  std::array<int64_t, IDX_MAX_RANK> strides{};
  int64_t stride = 1;
  for (int axis = buffer.rank - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= buffer.shape[axis];
  }
  return strides;
}

bool idxrt::isDense(const IdxBuffer &buffer) {
  auto dense = getDenseStrides(buffer);
  for (int axis = 0; axis < buffer.rank; ++axis)
    if (strideMatters(buffer, axis) && buffer.strides[axis] != dense[axis])
      return false;
  return true;
}

template <typename... Parts>
static Error makeError(IdxStatus status, const Parts &...parts) {
  std::ostringstream message;
  (message << ... << parts);
  return {status, message.str()};
}

Error idxrt::computeArraySize(int64_t elementSize, int64_t rank,
                              const int64_t *shape, int64_t &size) {
  size = elementSize;
  for (int64_t axis = 0; axis < rank; ++axis) {
    int64_t extent = shape[axis];
    if (extent < 0)
      return makeError(IdxStatusShapeError, "has the negative extent ", extent,
                       " on axis ", axis);
    // Kernels multiply any of the extents, even those of an empty array.
    if (__builtin_mul_overflow(size, std::max<int64_t>(extent, 1), &size))
      return makeError(IdxStatusShapeError,
                       "must have a size that fits in 63 bits, but outgrows "
                       "them with the extent ",
                       extent, " on axis ", axis);
  }
  if (std::count(shape, shape + rank, 0))
    size = 0;
  return {};
}

static Error checkType(const IdxValueType &type, const IdxBuffer &buffer) {
  if (buffer.elementType != type.elementType) {
    const char *found = idxElementTypeGetName(buffer.elementType);
    return makeError(IdxStatusTypeError, "must have the element type ",
                     idxElementTypeGetName(type.elementType), ", but has ",
                     found ? found : "an unknown one");
  }
  if (buffer.rank != type.rank)
    return makeError(IdxStatusShapeError, "must have rank ", type.rank,
                     ", but has ", buffer.rank);

  for (int axis = 0; axis < buffer.rank; ++axis)
    if (type.shape[axis] != IDX_DYNAMIC &&
        buffer.shape[axis] != type.shape[axis])
      return makeError(IdxStatusShapeError, "must have the extent ",
                       type.shape[axis], " on axis ", axis, ", but has ",
                       buffer.shape[axis]);
  int64_t size = 0;
  return computeArraySize(idxElementTypeGetSize(type.elementType), buffer.rank,
                          buffer.shape, size);
}

static size_t getAlignment(int32_t elementType) {
  bool isComplex = elementType == IdxElementComplexF32 ||
                   elementType == IdxElementComplexF64;
  return idxElementTypeGetSize(elementType) / (isComplex ? 2 : 1);
}

static Error checkLayout(const Parameter &parameter, const IdxBuffer &buffer) {
  if (isEmpty(buffer))
    return {};
  size_t alignment = getAlignment(buffer.elementType);
  if (!buffer.data || reinterpret_cast<uintptr_t>(buffer.data) % alignment)
    return makeError(IdxStatusInvalidArgument,
                     "must have data that is aligned to ", alignment,
                     " bytes and not null, but has ", buffer.data);

  auto dense = getDenseStrides(buffer);
  for (int axis = 0; axis < buffer.rank; ++axis) {
    int64_t wanted =
        parameter.isDense ? dense[axis] : parameter.type.strides[axis];
    if (wanted != IDX_DYNAMIC && strideMatters(buffer, axis) &&
        buffer.strides[axis] != wanted)
      return makeError(IdxStatusInvalidArgument, "must have the stride ",
                       wanted, " on axis ", axis,
                       ", as its memref type says, but has ",
                       buffer.strides[axis]);
  }
  return {};
}

static Error checkSpan(const IdxBuffer &buffer) {
  if (isEmpty(buffer))
    return {};
  auto size = static_cast<int64_t>(idxElementTypeGetSize(buffer.elementType));
  int64_t lowest = 0, highest = size;
  for (int axis = 0; axis < buffer.rank; ++axis) {
    int64_t stride = buffer.strides[axis], reach = 0;
    int64_t &bound = stride < 0 ? lowest : highest;
    if (__builtin_mul_overflow((buffer.shape[axis] - 1) * size, stride,
                               &reach) ||
        __builtin_add_overflow(bound, reach, &bound) || bound == INT64_MIN)
      return makeError(IdxStatusInvalidArgument, "has the stride ", stride,
                       " on axis ", axis,
                       ", which leads out of the address space");
  }
  return {};
}

static Error checkArgument(const Parameter &parameter,
                           const IdxBuffer &buffer) {
  if (Error error = checkType(parameter.type, buffer))
    return error;
  if (Error error = checkLayout(parameter, buffer))
    return error;
  if (parameter.type.kind == IdxValueScalar)
    return {};
  if (Error error = checkSpan(buffer))
    return error;
  if (parameter.type.isWritten && mayOverlapItself(buffer))
    return {IdxStatusInvalidArgument,
            "is written, so its strides must not let it overlap itself"};
  return {};
}

Error idxrt::blameArgument(const Prototype &prototype, size_t position,
                           const Error &error) {
  return makeError(error.status, "argument ",
                   prototype.parameters[position].name, " of '", prototype.name,
                   "' ", error.message);
}

Error idxrt::checkArguments(const Prototype &prototype,
                            const IdxBuffer *arguments, size_t numArguments) {
  const Parameter *parameters = prototype.parameters;
  if (numArguments != prototype.numParameters)
    return makeError(IdxStatusInvalidArgument, "'", prototype.name, "' takes ",
                     prototype.numParameters, " arguments, but got ",
                     numArguments);

  for (size_t position = 0; position < numArguments; ++position)
    if (Error error = checkArgument(parameters[position], arguments[position]))
      return blameArgument(prototype, position, error);

  for (size_t position = 0; position < numArguments; ++position) {
    if (!parameters[position].type.isWritten)
      continue;
    for (size_t other = 0; other < numArguments; ++other)
      if (other != position && parameters[other].type.kind != IdxValueScalar &&
          mayOverlap(arguments[position], arguments[other]))
        return blameArgument(
            prototype, position,
            makeError(IdxStatusInvalidArgument,
                      "is written, so it must not overlap argument ",
                      parameters[other].name));
  }
  return {};
}
