//===- Operands.cpp - Memrefs as the dense arrays that XDNN takes ---------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToXPU/Operands.h"

#include "Codegen/ControlFlow.h"
#include "Codegen/Diagnostics.h"
#include "Conversion/IdxToXPU/Broadcasts.h"
#include "Conversion/IdxToXPU/Rows.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::xpu;

namespace {
/// A memref, whose elements are rows of the memory that it spans.
class View {
public:
  View(Library &library, Value memref)
      : library(library), shape(getShape(library.b, memref)),
        layout(getLayout(library.b, memref, shape)),
        direct(Array{Element::get(getElementTypeOrSelf(memref)),
                     getBaseAddress(library.b, memref), 0}
                   .slice(layout.offset, product(shape))) {
    if (cast<MemRefType>(memref.getType()).getLayout().isIdentity())
      return;
    for (auto [extent, stride, dense] :
         llvm::zip_equal(shape, layout.strides, getDenseStrides(shape)))
      isDense = isDense & ((extent == 1) | (stride == dense));
    isDense = isDense | (direct.size == 0);
  }

  /// Returns the memref itself, or scratch that may hold its elements.
  Array open(bool keepsContents) const {
    return chooseArray(library.b, isDense, direct, [&] {
      Array scratch = library.allocate(direct.element, direct.size);
      if (keepsContents)
        readRows(library, getSpan(), getRows(), scratch);
      return scratch;
    });
  }

  void modify(bool keepsContents,
              function_ref<void(const Array &)> change) const {
    Array array = open(keepsContents);
    change(array);
    emitIf(!isDense, [&] { storeRows(library, getSpan(), getRows(), array); });
  }

private:
  Array getSpan() const { return direct.slice(0 - layout.origin, layout.span); }

  Rows getRows() const {
    Array offsets = library.range(shape[0], layout.origin, layout.strides[0]);
    for (auto [extent, stride] :
         llvm::drop_begin(llvm::zip_equal(shape, layout.strides)))
      offsets = library.add(offsets, {offsets.size, 1},
                            library.range(extent, 0, stride), {1, extent});
    return Rows::at(offsets, layout.span, 1);
  }

  Library &library;
  Shape shape;
  Layout layout;
  Array direct;
  Bool isDense = true;
};
} // namespace

Array xpu::read(Library &library, Value memref) {
  return View(library, memref).open(/*keepsContents=*/true);
}

void xpu::write(Library &library, Value memref,
                function_ref<void(const Array &)> produce) {
  View(library, memref).modify(/*keepsContents=*/false, produce);
}

void xpu::update(Library &library, Value memref,
                 function_ref<void(const Array &)> change) {
  View(library, memref).modify(/*keepsContents=*/true, change);
}

//===----------------------------------------------------------------------===//
// Gradients
//===----------------------------------------------------------------------===//

FailureOr<Gradient> Gradient::check(Library &library, StringRef name,
                                    Value dest, ArrayRef<Int> full) {
  if (!dest)
    return Gradient{dest, Shape(full), {Shape(full), true}};
  Gradient gradient{dest, Shape(full),
                    checkGradient(library.b, library.op, name, dest, full)};
  Type type = getElementTypeOrSelf(dest);
  if (canSum(type))
    return gradient;

  std::string refusal = getRefusal(library.arch, "sum", type);
  if (gradient.shape.isFull.is(false))
    return library.op->emitOpError(refusal);
  emitShapeCheck(library.b, library.op, gradient.shape.isFull, refusal, {});
  gradient.shape.isFull = true;
  return gradient;
}

void Gradient::write(Library &library,
                     function_ref<void(const Array &)> produce) const {
  if (!dest)
    return produce({Scalar::Bool, 0, 0});
  xpu::write(library, dest, [&](const Array &result) {
    Int size = product(full);
    Array terms = chooseArray(
        library.b, shape.isFull, {result.element, result.address, size},
        [&] { return library.allocate(result.element, size); });
    produce(terms);
    emitIf(!shape.isFull,
           [&] { sumDown(library, terms, full, shape.extents, result); });
  });
}
