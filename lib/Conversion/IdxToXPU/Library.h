//===- Library.h - Calls of XDNN on dense arrays --------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOXPU_LIBRARY_H
#define IDX_LIB_CONVERSION_IDXTOXPU_LIBRARY_H

#include "Codegen/Shapes.h"
#include "Conversion/IdxToXPU/Types.h"

namespace mlir::idx::xpu {

/// `size` dense elements in the device's memory.
struct Array {
  Array slice(Int begin, Int length) const {
    return {element, address + begin * element.getBytes(), length};
  }

  /// Returns the same memory as elements of `carrier`'s scalar.
  Array as(Element carrier) const {
    return {carrier.scalar, address, size * carrier.parts};
  }

  Element element;
  Int address;
  Int size;
};

/// Returns `ifTrue`, or else runs `ifFalse` and returns what it gives: an array
/// of the same element and size.
Array chooseArray(ImplicitLocOpBuilder &b, Bool condition, const Array &ifTrue,
                  function_ref<Array()> ifFalse);

/// The true elements of an array of bools, counted but not yet listed.
struct Tally {
  Array flags;
  Array workspace;
  Int count;
};

/// Emits the calls of one op, in a scope that ends with this object. XDNN
/// refuses empty arrays, so only the methods that say so may be given one.
class Library {
public:
  /// A number, an address or a list.
  struct Argument {
    Argument(int64_t number) : numbers{number} {}
    Argument(Int number) : numbers{number} {}
    Argument(const Array &array) : numbers{array.address} {}
    Argument(Shape list) : numbers(std::move(list)), isList(true) {}

    Shape numbers;
    bool isList = false;
  };

  Library(ImplicitLocOpBuilder &b, Operation *op, Arch arch);
  Library(const Library &) = delete;
  Library &operator=(const Library &) = delete;
  ~Library();

  /// Calls a function of `ABI/XpuFunctions.def`.
  void call(StringRef name, ArrayRef<Scalar> types,
            ArrayRef<Argument> arguments);

  bool supports(Operator function, Element element) const {
    return idxrt::xpu::supports(arch, function, element.scalar);
  }
  std::optional<Element> findCarrier(Operator function, Element element) const {
    return xpu::findCarrier(arch, function, element);
  }

  // These three take empty arrays too.

  /// Returns scratch that lasts to the end of the op.
  Array allocate(Element element, Int size);
  /// Gives each scalar of `array` the low bytes of `bits`.
  void fill(const Array &array, Int bits);
  void copy(const Array &from, const Array &to);

  /// Converts each scalar. The second form returns `from` if it has that type.
  void cast(const Array &from, const Array &to);
  Array cast(const Array &from, Scalar scalar);

  /// Converts narrow elements to their widened form, in scratch.
  Array widen(const Array &from);
  /// Converts them back. A float is rounded, and an integer wraps.
  void narrow(const Array &from, const Array &to);

  /// Takes `table[:, index, :]` of a table seen as [outer, extent, inner].
  /// Unless `outer` is 1, there may be at most `kMaxGatherIndices` indices.
  void gather(const Array &table, Int outer, Int extent, Int inner,
              const Array &index, const Array &result);

  /// Permutes [height, width] elements to [width, height].
  void transpose(const Array &from, Int height, Int width, const Array &to);

  /// `condition` has one bool for each scalar of the carrier of `select`.
  void select(const Array &condition, const Array &ifTrue, const Array &ifFalse,
              const Array &result);

  // Arithmetic on i64, with results in scratch.

  Array constant(Int size, Int value);
  Array range(Int size, Int begin, Int step);
  Array add(const Array &x, ArrayRef<Int> xShape, const Array &y,
            ArrayRef<Int> yShape);
  Array add(const Array &x, Int y);
  Array multiply(const Array &x, Int y);
  /// Either of `x` and `y` may be a single element.
  Array lessThan(const Array &x, const Array &y, Int size);
  Array lessThan(const Array &x, Int y);
  Array select(const Array &condition, const Array &ifTrue,
               const Array &ifFalse);

  /// Waits, unless `flags` is empty.
  Tally countTrue(const Array &flags);
  /// Returns the positions of the true elements, of which there must be some.
  Array listTrue(const Tally &tally);
  /// Waits, and returns an element of an i64 array.
  Int download(const Array &array, Int position);

  ImplicitLocOpBuilder &b;
  Operation *const op;
  const Arch arch;

private:
  Value emitCall(StringRef name, ArrayRef<Scalar> types,
                 ArrayRef<Argument> arguments, Type resultType);
  Int callForResult(StringRef name, ArrayRef<Argument> arguments);
};

} // namespace mlir::idx::xpu

#endif // IDX_LIB_CONVERSION_IDXTOXPU_LIBRARY_H
