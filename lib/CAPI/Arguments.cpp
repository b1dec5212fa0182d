//===- Arguments.cpp - Checking and passing a call's buffers --------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arguments.h"

#include "ElementTypes.h"
#include "llvm/ADT/bit.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::idx;
using idxrt::Error;

static ArrayRef<int64_t> getShape(const IdxBuffer &buffer) {
  return {buffer.shape, static_cast<size_t>(buffer.rank)};
}

static bool isEmpty(const IdxBuffer &buffer) {
  return llvm::is_contained(getShape(buffer), 0);
}

/// Returns whether a step is ever taken along `axis`.
static bool strideMatters(const IdxBuffer &buffer, int axis) {
  return buffer.shape[axis] != 1 && !isEmpty(buffer);
}

static SmallVector<int64_t, IDX_MAX_RANK>
getDenseStrides(const IdxBuffer &buffer) {
  SmallVector<int64_t, IDX_MAX_RANK> strides(buffer.rank, 1);
  for (int axis = buffer.rank - 1; axis > 0; --axis)
    strides[axis - 1] = strides[axis] * buffer.shape[axis];
  return strides;
}

bool idx::isDense(const IdxBuffer &buffer) {
  for (auto [axis, stride] : llvm::enumerate(getDenseStrides(buffer)))
    if (strideMatters(buffer, axis) && buffer.strides[axis] != stride)
      return false;
  return true;
}

//===----------------------------------------------------------------------===//
// Checks
//===----------------------------------------------------------------------===//

namespace {
/// The bytes from the first to just past the last element of a buffer.
struct ByteRange {
  bool overlaps(ByteRange other) const {
    return std::max(begin, other.begin) < std::min(end, other.end);
  }

  uintptr_t begin = 0;
  uintptr_t end = 0;
};
} // namespace

template <typename... Values>
static Error makeError(IdxStatus status, const char *format, Values... values) {
  return {status, llvm::formatv(format, values...).str()};
}

static Error checkType(const IdxValueType &type, const IdxBuffer &buffer) {
  if (buffer.elementType != type.elementType) {
    const char *found = idxElementTypeGetName(buffer.elementType);
    return makeError(IdxStatusTypeError,
                     "must have the element type {0}, but has {1}",
                     idxElementTypeGetName(type.elementType),
                     found ? found : "an unknown one");
  }
  if (buffer.rank != type.rank)
    return makeError(IdxStatusShapeError, "must have rank {0}, but has {1}",
                     type.rank, buffer.rank);

  // Kernels multiply any of the extents, even those of an empty array.
  int64_t bytes = idxElementTypeGetSize(type.elementType);
  for (auto [axis, extent] : llvm::enumerate(getShape(buffer))) {
    if (type.shape[axis] != IDX_DYNAMIC && extent != type.shape[axis])
      return makeError(IdxStatusShapeError,
                       "must have the extent {0} on axis {1}, but has {2}",
                       type.shape[axis], axis, extent);
    if (extent < 0)
      return makeError(IdxStatusShapeError,
                       "has the negative extent {0} on axis {1}", extent, axis);
    if (llvm::MulOverflow(bytes, std::max<int64_t>(extent, 1), bytes))
      return {IdxStatusShapeError, "must have a size that fits in 63 bits"};
  }
  return {};
}

static Error checkLayout(const Parameter &parameter, const IdxBuffer &buffer) {
  if (isEmpty(buffer))
    return {};
  size_t alignment = getElementAlignment(buffer.elementType);
  if (!buffer.data || reinterpret_cast<uintptr_t>(buffer.data) % alignment)
    return makeError(IdxStatusInvalidArgument,
                     "must have data that is aligned to {0} bytes and not "
                     "null, but has {1}",
                     alignment, buffer.data);

  for (auto [axis, dense] : llvm::enumerate(getDenseStrides(buffer))) {
    int64_t wanted = parameter.isDense ? dense : parameter.type.strides[axis];
    if (wanted != IDX_DYNAMIC && strideMatters(buffer, axis) &&
        buffer.strides[axis] != wanted)
      return makeError(IdxStatusInvalidArgument,
                       "must have the stride {0} on axis {1}, as its memref "
                       "type says, but has {2}",
                       wanted, axis, buffer.strides[axis]);
  }
  return {};
}

static Error getByteRange(const IdxBuffer &buffer, ByteRange &range) {
  if (isEmpty(buffer))
    return {};
  auto size = static_cast<int64_t>(idxElementTypeGetSize(buffer.elementType));
  int64_t lowest = 0, highest = size;
  for (auto [axis, extent] : llvm::enumerate(getShape(buffer))) {
    int64_t reach = 0;
    int64_t &bound = buffer.strides[axis] < 0 ? lowest : highest;
    if (llvm::MulOverflow((extent - 1) * size, buffer.strides[axis], reach) ||
        llvm::AddOverflow(bound, reach, bound) || bound == INT64_MIN)
      return makeError(IdxStatusInvalidArgument,
                       "has the stride {0} on axis {1}, which leads out of the "
                       "address space",
                       buffer.strides[axis], axis);
  }
  auto address = reinterpret_cast<uintptr_t>(buffer.data);
  range = {address + lowest, address + highest};
  return {};
}

/// Returns false if each axis steps over all that the finer ones reach.
static bool mayOverlapItself(const IdxBuffer &buffer) {
  SmallVector<std::pair<uint64_t, uint64_t>, IDX_MAX_RANK> axes;
  for (int axis = 0; axis < buffer.rank; ++axis)
    if (strideMatters(buffer, axis))
      axes.emplace_back(std::abs(buffer.strides[axis]), buffer.shape[axis]);
  llvm::sort(axes);
  uint64_t reach = 0;
  for (auto [stride, extent] : axes) {
    if (stride <= reach)
      return true;
    reach += stride * (extent - 1);
  }
  return false;
}

static Error checkArgument(const Parameter &parameter, const IdxBuffer &buffer,
                           ByteRange &range) {
  if (Error error = checkType(parameter.type, buffer))
    return error;
  if (Error error = checkLayout(parameter, buffer))
    return error;
  if (parameter.type.kind == IdxValueScalar)
    return {};
  if (Error error = getByteRange(buffer, range))
    return error;
  if (parameter.type.isWritten && mayOverlapItself(buffer))
    return {IdxStatusInvalidArgument,
            "is written, so its strides must not let it overlap itself"};
  return {};
}

Error idx::checkArguments(const Signature &signature,
                          ArrayRef<IdxBuffer> arguments) {
  ArrayRef<Parameter> parameters = signature.parameters;
  if (arguments.size() != parameters.size())
    return makeError(IdxStatusInvalidArgument,
                     "'{0}' takes {1} arguments, but got {2}", signature.name,
                     parameters.size(), arguments.size());
  auto blame = [&](size_t position, const Error &error) {
    return makeError(error.status, "argument {0} of '{1}' {2}",
                     parameters[position].name, signature.name, error.message);
  };

  SmallVector<ByteRange> ranges(arguments.size());
  for (auto [position, parameter] : llvm::enumerate(parameters))
    if (Error error =
            checkArgument(parameter, arguments[position], ranges[position]))
      return blame(position, error);

  for (auto [position, parameter] : llvm::enumerate(parameters)) {
    if (!parameter.type.isWritten)
      continue;
    for (auto [other, range] : llvm::enumerate(ranges))
      if (other != position && range.overlaps(ranges[position]))
        return blame(
            position,
            makeError(IdxStatusInvalidArgument,
                      "is written, so it must not overlap argument {0}",
                      parameters[other].name));
  }
  return {};
}

//===----------------------------------------------------------------------===//
// Words
//===----------------------------------------------------------------------===//

/// The fields of a memref descriptor.
enum DescriptorWord { kAllocated, kAligned, kOffset, kFirstExtent };

void idx::appendWords(const Parameter &parameter, const IdxBuffer &argument,
                      SmallVectorImpl<int64_t> &words) {
  size_t size = idxElementTypeGetSize(argument.elementType);
  if (parameter.type.kind == IdxValueScalar) {
    std::memcpy(&words.emplace_back(0), argument.data, size);
    return;
  }

  // The callee does not own an argument, so it gets no allocation to free.
  uintptr_t base =
      reinterpret_cast<uintptr_t>(argument.data) - parameter.offset * size;
  words.append({0, static_cast<int64_t>(base), parameter.offset});
  llvm::append_range(words, getShape(argument));
  // A stride that does not matter may be anything, which would hide alignment.
  for (auto [axis, dense] : llvm::enumerate(getDenseStrides(argument))) {
    int64_t fixed = parameter.type.strides[axis];
    if (strideMatters(argument, axis))
      words.push_back(argument.strides[axis]);
    else
      words.push_back(fixed == IDX_DYNAMIC ? dense : fixed);
  }
}

size_t idx::getNumWords(const IdxValueType &type) {
  return kFirstExtent + 2 * type.rank;
}

IdxBuffer idx::readResult(const IdxValueType &type, const int64_t *words) {
  IdxBuffer result{};
  result.elementType = type.elementType;
  result.rank = type.rank;
  result.allocation = llvm::bit_cast<void *>(words[kAllocated]);
  result.data = llvm::bit_cast<void *>(
      words[kAligned] +
      words[kOffset] * idxElementTypeGetSize(type.elementType));
  std::copy_n(words + kFirstExtent, type.rank, result.shape);
  std::copy_n(words + kFirstExtent + type.rank, type.rank, result.strides);
  return result;
}
