//===- LowerSelectGrad.cpp - idx.select_grad on XPU -----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/ControlFlow.h"
#include "Conversion/IdxToXPU/Broadcasts.h"
#include "Conversion/IdxToXPU/Lowerings.h"
#include "Conversion/IdxToXPU/Operands.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::xpu;

/// Writes `outGrad` to `x` where `cond` holds and to `y` where it does not, and
/// zeros elsewhere. Either may be absent, at the address 0.
static void split(Library &library, const Array &cond, const Array &outGrad,
                  const Array &x, const Array &y) {
  auto isPresent = [](const Array &side) { return !side.address.is(0); };
  if (outGrad.element.isByte()) {
    Array wide = library.widen(outGrad);
    auto makeRoom = [&](const Array &side) {
      return isPresent(side) ? library.allocate(wide.element, wide.size) : side;
    };
    Array wideX = makeRoom(x), wideY = makeRoom(y);
    split(library, cond, wide, wideX, wideY);
    if (isPresent(x))
      library.narrow(wideX, x);
    if (isPresent(y))
      library.narrow(wideY, y);
    return;
  }

  // select_grad gets only integers, where a product is as good as a choice.
  if (auto carrier = library.findCarrier(Operator::SelectGrad, outGrad.element))
    return library.call(
        "select_grad", carrier->scalar,
        {cond, outGrad, x, y, Shape{cond.size}, Shape{cond.size}});
  Array zeros = library.allocate(outGrad.element, outGrad.size);
  library.fill(zeros, 0);
  if (isPresent(x))
    library.select(cond, outGrad, zeros, x);
  if (isPresent(y))
    library.select(cond, zeros, outGrad, y);
}

LogicalResult xpu::lower(Library &library, SelectGradOp op) {
  Shape full = getShape(library.b, op.getOutGrad());
  Shape condShape = checkBroadcast(library.b, op, "'cond'", op.getCond(), full);
  FailureOr<Gradient> xGrad =
      Gradient::check(library, "'x_grad'", op.getXGrad(), full);
  if (failed(xGrad))
    return failure();
  FailureOr<Gradient> yGrad =
      Gradient::check(library, "'y_grad'", op.getYGrad(), full);
  if (failed(yGrad))
    return failure();

  Array outGrad = read(library, op.getOutGrad());
  auto readCond = [&] {
    // Each part of an element needs a condition of its own.
    Shape from = condShape, to = full;
    from.push_back(1);
    to.push_back(outGrad.element.parts);
    return broadcast(library, read(library, op.getCond()), from, to);
  };
  xGrad->write(library, [&](const Array &x) {
    yGrad->write(library, [&](const Array &y) {
      emitIf(outGrad.size != 0,
             [&] { split(library, readCond(), outGrad, x, y); });
    });
  });
  return success();
}

LogicalResult xpu::lower(Library &library, SumToOp op) {
  FailureOr<Gradient> sums = Gradient::check(
      library, "'dest'", op.getDest(), getShape(library.b, op.getSource()));
  if (failed(sums))
    return failure();
  Array source = read(library, op.getSource());
  sums->write(library,
              [&](const Array &terms) { library.copy(source, terms); });
  return success();
}
