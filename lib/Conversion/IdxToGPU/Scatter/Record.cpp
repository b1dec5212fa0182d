//===- Record.cpp - A position's indices and weights in one word ----------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToGPU/Scatter/Record.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

static bool canNarrow(const Access &array, unsigned indexBits) {
  if (!array.quietIndices || !array.buffer.getScalarType().isInteger(64))
    return false;
  // The extent is among the bounds of 32-bit arithmetic.
  return indexBits == 32 || array.quietIndices->extent.getConstant().value_or(
                                INT64_MAX) <= kMax32BitBound;
}

/// Saturates, so that an index that is out of range stays so, on its side.
static Int narrow(Int index, bool isUnsigned) {
  return isUnsigned ? umin(index, UINT32_MAX)
                    : smin(smax(index, INT32_MIN), INT32_MAX);
}

std::optional<Record> Record::get(ArrayRef<Access *> arrays,
                                  unsigned indexBits) {
  if (arrays.empty())
    return std::nullopt;
  Record record;
  for (Access *array : arrays) {
    Field field{array, array->buffer.getScalarType()};
    if (canNarrow(*array, indexBits))
      field.type = IntegerType::get(field.type.getContext(), 32);
    // With the widest first, each is aligned.
    auto *place = llvm::partition_point(record.fields, [&](const Field &other) {
      return other.getBytes() >= field.getBytes();
    });
    record.fields.insert(place, field);
  }
  for (Field &field : record.fields) {
    field.firstByte = record.bytes;
    record.bytes += field.getBytes();
  }
  if (record.bytes > kMaxPayloadBytes)
    return std::nullopt;
  return record;
}

Int Record::pack(Kernel &kernel, const Point &point) const {
  ImplicitLocOpBuilder &b = kernel.getBuilder();
  Int word = 0;
  for (const Field &field : fields) {
    const Access &array = *field.array;
    Int bits = kernel.toBits(kernel.load(array.buffer, array.getOffset(point)));
    if (array.quietIndices && field.type != array.buffer.getScalarType())
      bits = narrow(bits, array.quietIndices->isUnsigned).castTo(field.type);
    word = word + (bits.castTo(b.getI64Type()) << (field.firstByte * 8));
  }
  return word;
}

void Record::redirect(ImplicitLocOpBuilder &b, const Buffer &words) const {
  // GPUs, and the hosts that simulate them, put the low bytes first.
  for (const Field &field : fields)
    field.array->readByRank(words.viewAs(b, field.type),
                            field.firstByte / field.getBytes(),
                            words.getScalarBytes() / field.getBytes());
}
