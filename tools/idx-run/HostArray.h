//===- HostArray.h - Arrays in the tool's own memory ----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_TOOLS_IDX_RUN_HOSTARRAY_H
#define IDX_TOOLS_IDX_RUN_HOSTARRAY_H

#include "idx-c/Program.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace idxrun {

using Shape = llvm::SmallVector<int64_t, IDX_MAX_RANK>;

inline bool isFloat8(int32_t elementType) {
  return elementType >= IdxElementF8E5M2 && elementType <= IdxElementF8E8M0FNU;
}

/// Returns the format of a float type, or of a complex one's parts; otherwise
/// null.
const llvm::fltSemantics *getFloatFormat(int32_t elementType);

Shape getDenseStrides(llvm::ArrayRef<int64_t> shape);

/// Copies an array from one layout to another. Strides count elements.
void copyStrided(llvm::ArrayRef<int64_t> shape, size_t elementSize,
                 const char *from, llvm::ArrayRef<int64_t> fromStrides,
                 char *to, llvm::ArrayRef<int64_t> toStrides);

/// A dense array in row-major order. Its *scalars* are its elements, or the
/// parts of complex ones.
class HostArray {
public:
  /// Creates an array of zeros.
  static llvm::Expected<HostArray> create(int32_t elementType,
                                          llvm::ArrayRef<int64_t> shape);

  int32_t getElementType() const { return elementType; }
  size_t getElementSize() const { return idxElementTypeGetSize(elementType); }
  llvm::ArrayRef<int64_t> getShape() const { return shape; }
  llvm::MutableArrayRef<char> getBytes() const { return memory->getBuffer(); }

  size_t getScalarSize() const;
  size_t getNumScalars() const { return getBytes().size() / getScalarSize(); }

  uint64_t getBits(size_t scalar) const;
  void setBits(size_t scalar, uint64_t bits);

  /// These are for floats only.
  double getReal(size_t scalar) const;
  void setReal(size_t scalar, double value);

  /// Returns the type as in MLIR, such as "2x3xf32".
  std::string formatType() const;
  std::string formatScalar(size_t scalar) const;

private:
  int32_t elementType = 0;
  Shape shape;
  std::unique_ptr<llvm::WritableMemoryBuffer> memory;
};

/// Fails unless `actual` equals `expected`. Floats may differ by `tolerance`
/// times the largest expected magnitude; a negative one stands for a few
/// roundings of the type.
llvm::Error compare(const HostArray &actual, const HostArray &expected,
                    double tolerance);

} // namespace idxrun

#endif // IDX_TOOLS_IDX_RUN_HOSTARRAY_H
