//===- Ffi.h - How XLA calls a handler ------------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// This states the part of XLA's foreign function interface that idx uses, so
// that idx builds without JAX. A test compares it with the header of jaxlib.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_PYTHON_NATIVE_XLA_FFI_H
#define IDX_PYTHON_NATIVE_XLA_FFI_H

#include <cstddef>
#include <cstdint>

namespace idxpy::xla {

inline constexpr int kMajorVersion = 0, kMinorVersion = 3;

struct Error;
struct Execution;

/// Starts nearly every struct.
struct Header {
  size_t size;
  void *extension = nullptr;
};

enum Code : uint32_t {
  kInvalidArgument = 3,
  kResourceExhausted = 8,
  kOutOfRange = 11,
  kInternal = 13,
};

struct Buffer {
  Header header;
  uint32_t type;
  void *data;
  int64_t rank;
  const int64_t *extents;
};

/// The operands or the results of a call.
struct Buffers {
  Header header;
  int64_t count;
  const uint32_t *kinds;
  const Buffer *const *buffers;
};

struct Text {
  const char *data;
  size_t size;
};

struct Array {
  uint32_t type;
  size_t count;
  const void *data;
};

struct Attributes {
  static constexpr uint32_t kArray = 1;

  Header header;
  int64_t count;
  const uint32_t *kinds;
  const Text *const *names;
  const void *const *values;
};

struct Version {
  Header header;
  int major;
  int minor;
};

struct Metadata {
  size_t size;
  Version version;
  uint32_t traits;
};

/// The extension of a call that only asks for the handler's `Metadata`.
struct MetadataRequest {
  static constexpr uint32_t kKind = 1;

  size_t size;
  uint32_t kind;
  void *next;
  Metadata *metadata;
};

struct NewError {
  Header header;
  const char *message;
  Code code;
};

template <typename Answer>
struct Query {
  Header header;
  Execution *execution;
  Answer answer = {};
};

struct Allocation {
  Header header;
  Execution *execution;
  size_t size;
  size_t alignment;
  void *memory = nullptr;
};

struct Release {
  Header header;
  Execution *execution;
  size_t size;
  void *memory;
};

struct Work {
  Header header;
  Execution *execution;
  void (*run)(void *);
  void *argument;
};

struct Discard {
  Header header;
  Error *error;
};

struct Api {
  Header header;
  Version version;
  const void *internal;
  Error *(*createError)(NewError *);
  const void *unused0;
  void (*destroyError)(Discard *);
  const void *unused1;
  Error *(*getStream)(Query<void *> *);
  const void *unused2[4];
  Error *(*allocate)(Allocation *);
  Error *(*release)(Release *);
  Error *(*schedule)(Work *);
  Error *(*countThreads)(Query<int64_t *> *);
  const void *unused3[4];
  Error *(*getDevice)(Query<int32_t> *);
};

struct Frame {
  Header header;
  const Api *api;
  Execution *execution;
  uint32_t stage;
  Buffers operands;
  Buffers results;
  Attributes attributes;
};

/// XLA's number for each `IdxElementType`, in their order.
inline constexpr uint32_t kElementTypes[] = {1,  2,  3,  4,  5,  6,  7,  8,
                                             9,  10, 16, 11, 12, 15, 18, 19,
                                             28, 20, 24, 25, 23, 29, 33};

} // namespace idxpy::xla

#endif // IDX_PYTHON_NATIVE_XLA_FFI_H
