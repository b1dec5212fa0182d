//===- Framework.h - Arrays, and the libraries that they come from --------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_PYTHON_NATIVE_FRAMEWORK_H
#define IDX_PYTHON_NATIVE_FRAMEWORK_H

#include "DLPack.h"
#include "Errors.h"
#include "idx-c/Program.h"

#include <map>

namespace idxpy {

class Framework;

/// Stands for the host where a GPU's ordinal is expected.
inline constexpr int kOnHost = -1;

/// Returns the name that NumPy and PyTorch have for an `IdxElementType`.
nb::handle getElementName(int32_t elementType);

nb::tuple makeTuple(const int64_t *values, int32_t count);

/// An argument of a call.
struct Array {
  IdxBuffer buffer{};
  /// Null for a scalar.
  Framework *framework = nullptr;
  int device = kOnHost;
  bool isWritten = false;
  /// Whether nothing has been written to it yet.
  bool isBlank = false;
  /// These keep the memory alive.
  nb::object object;
  nb::object capsule;
};

/// An array library, as its adapter in `idx._frameworks` presents it. These
/// live as long as the process.
class Framework {
public:
  /// `name` is what messages call `array`.
  static Framework &of(nb::handle array, nb::handle name);
  static Framework &getNumPy();

  explicit Framework(nb::handle adapter);

  /// Checks that an op can take `array`, and describes it.
  Array import(nb::handle array, nb::handle name, bool isWritten);

  /// Like `import`, for an array that needs none of the adapter's checks.
  Array describe(nb::object array, nb::handle name, bool isWritten);

  /// Returns a dense array with the element type and shape of `form`.
  Array allocate(const IdxBuffer &form, int device);
  Array allocateBytes(size_t size, int device);

  /// Returns `buffer` as an array that shares the memory of `owner`.
  nb::object view(const Array &owner, const IdxBuffer &buffer) const;

  /// Whether it lets idx queue work on its streams.
  bool hasStreams() const { return getStreamMethod.is_valid(); }
  void *getStream(int device) const;
  nb::object watchStream(int device) const {
    return adapter.attr("watch_stream")(device);
  }

  std::string getName() const { return nb::str(adapter.attr("name")).c_str(); }

private:
  Array wrap(nb::object object, bool isWritten) {
    return {{}, this, kOnHost, isWritten, /*isBlank=*/false, std::move(object),
            {}};
  }

  /// Describes `array` by Python's buffer protocol, which runs no Python code.
  /// Returns false if the adapter must look at it.
  bool describePlain(Array &array) const;

  nb::object adapter;
  // Looking these up would slow down every call.
  nb::object checkMethod;
  nb::object bufferType;
  nb::object getStreamMethod;
  const dlpack::Exchange *exchange = nullptr;
  bool hasUnsignedStrides;
  /// What `get_allocator` gave, by element type, device and current GPU.
  std::map<std::tuple<int32_t, int, int>, nb::object> allocators;
};

} // namespace idxpy

#endif // IDX_PYTHON_NATIVE_FRAMEWORK_H
