//===- DLPack.h - The memory layouts of the DLPack protocol ---------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Version 1 of the protocol, as far as a consumer needs it.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_PYTHON_NATIVE_DLPACK_H
#define IDX_PYTHON_NATIVE_DLPACK_H

#include <cstdint>

namespace idxpy::dlpack {

enum DeviceType : int32_t {
  kNoDevice = 0,
  kHost = 1,
  kCuda = 2,
  kCudaPinned = 3,
  kCudaManaged = 13,
};

enum TypeCode : uint8_t {
  kInt = 0,
  kUInt = 1,
  kFloat = 2,
  kBFloat = 4,
  kComplex = 5,
  kBool = 6,
  kF8E3M4 = 7,
  kF8E4M3 = 8,
  kF8E4M3B11FNUZ = 9,
  kF8E4M3FN = 10,
  kF8E4M3FNUZ = 11,
  kF8E5M2 = 12,
  kF8E5M2FNUZ = 13,
  kF8E8M0FNU = 14,
};

struct Version {
  uint32_t major;
  uint32_t minor;
};

/// Also the start of what a capsule named "dltensor" points to.
struct Tensor {
  void *data;
  DeviceType deviceType;
  int32_t ordinal;
  int32_t rank;
  TypeCode code;
  uint8_t bits;
  uint16_t lanes;
  const int64_t *shape;
  /// In elements; null if the tensor is dense.
  const int64_t *strides;
  uint64_t byteOffset;
};

/// What a capsule named "dltensor_versioned" points to.
struct VersionedTensor {
  static constexpr uint64_t kIsReadOnly = 1;
  static constexpr uint64_t kIsCopied = 2;

  Version version;
  void *manager;
  void *deleter;
  uint64_t flags;
  Tensor tensor;
};

/// What an array type's `__dlpack_c_exchange_api__` points to. Its functions
/// return 0, or else set a Python exception.
struct Exchange {
  Version version;
  const Exchange *previous;
  void *allocate;
  void *exportOwned;
  void *importOwned;
  /// May be null. The description lasts until Python code next runs.
  int (*describe)(void *object, Tensor *tensor);
  int (*getStream)(DeviceType type, int32_t ordinal, void **stream);
};

} // namespace idxpy::dlpack

#endif // IDX_PYTHON_NATIVE_DLPACK_H
