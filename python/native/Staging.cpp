//===- Staging.cpp - Copies of host arrays on a device --------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Staging.h"

#include <algorithm>
#include <utility>

using namespace idxpy;

Span::Span(const IdxBuffer &buffer) {
  if (!buffer.data || std::count(buffer.shape, buffer.shape + buffer.rank, 0))
    return;
  auto size = static_cast<int64_t>(idxElementTypeGetSize(buffer.elementType));
  begin = static_cast<char *>(buffer.data);
  end = begin + size;
  for (int32_t axis = 0; axis < buffer.rank; ++axis) {
    int64_t reach = (buffer.shape[axis] - 1) * buffer.strides[axis] * size;
    (reach < 0 ? begin : end) += reach;
  }
}

Outcome Staging::release() {
  Outcome first;
  for (void *block : std::exchange(blocks, {}))
    first.add(idxContextFree(context, block));
  return first;
}

/// Returns the spans of `arrays`, with those that overlap joined.
static std::vector<Span> getJoinedSpans(const std::vector<Array> &arrays) {
  std::vector<Span> spans, joined;
  for (const Array &array : arrays)
    if (Span span(array.buffer); array.framework && span.size() != 0)
      spans.push_back(span);
  std::sort(spans.begin(), spans.end(),
            [](Span lhs, Span rhs) { return lhs.begin < rhs.begin; });
  for (Span span : spans) {
    if (!joined.empty() && span.begin < joined.back().end)
      joined.back().end = std::max(joined.back().end, span.end);
    else
      joined.push_back(span);
  }
  return joined;
}

Outcome Staging::upload(const std::vector<Array> &arrays,
                        std::vector<IdxBuffer> &buffers) {
  constexpr size_t kWidestAccess = 16;
  for (Span span : getJoinedSpans(arrays)) {
    size_t misalignment =
        reinterpret_cast<uintptr_t>(span.begin) % kWidestAccess;
    if (IdxStatus status = idxContextAllocate(
            context, misalignment + span.size(), &blocks.emplace_back()))
      return status;
    char *copy = static_cast<char *>(blocks.back()) + misalignment;

    bool isBlank = true;
    for (size_t position = 0; position < arrays.size(); ++position) {
      const Array &array = arrays[position];
      if (!array.framework || !span.contains(array.buffer.data))
        continue;
      isBlank &= array.isBlank;
      buffers[position].data =
          copy + (static_cast<char *>(array.buffer.data) - span.begin);
    }
    if (IdxStatus status = idxContextCopyToDevice(context, copy, span.begin,
                                                  isBlank ? 0 : span.size()))
      return status;
  }
  return {};
}

/// Copies the elements of `layout`, from `axis` on, and none of the gaps.
static void copyElements(const IdxBuffer &layout, const char *from, char *to,
                         int32_t axis = 0) {
  auto size = static_cast<int64_t>(idxElementTypeGetSize(layout.elementType));
  if (axis == layout.rank) {
    std::copy_n(from, size, to);
    return;
  }
  // A result may repeat one element along an axis.
  int64_t step = layout.strides[axis] * size;
  for (int64_t i = 0; i < (step == 0 ? 1 : layout.shape[axis]); ++i)
    copyElements(layout, from + i * step, to + i * step, axis + 1);
}

Outcome Staging::download(const IdxBuffer &host,
                          const IdxBuffer &device) const {
  Span span(host);
  size_t ownBytes = idxElementTypeGetSize(host.elementType);
  for (int32_t axis = 0; axis < host.rank; ++axis)
    ownBytes *= host.shape[axis];
  if (span.size() <= ownBytes)
    return idxContextCopyToHost(context, span.begin, Span(device).begin,
                                span.size());

  // The gaps may be another thread's to write.
  std::vector<char> copy(span.size());
  Outcome outcome = idxContextCopyToHost(context, copy.data(),
                                         Span(device).begin, span.size());
  auto *origin = static_cast<char *>(host.data);
  if (!outcome.status)
    copyElements(host, copy.data() + (origin - span.begin), origin);
  return outcome;
}
