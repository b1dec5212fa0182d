//===- LowerSelectGrad.cpp - idx.select_grad on XPU -----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Broadcasts.h"
#include "Dialect/Utils/ControlFlow.h"
#include "Lower.h"
#include "Operands.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::xpu;

std::optional<Operator> xpu::chooseSelect(Arch arch, Element element) {
  // select_grad gets only integers, where a product is as good as a choice.
  for (Operator op : {Operator::SelectGrad, Operator::Select})
    if (findCarrier(arch, op, element))
      return op;
  return std::nullopt;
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
  Operator choice = *chooseSelect(library.arch, outGrad.element);
  Element carrier = *library.findCarrier(choice, outGrad.element);
  auto split = [&](const Array &x, const Array &y) {
    // Each part of an element needs a condition of its own.
    Shape from = condShape, to = full;
    from.push_back(1);
    to.push_back(carrier.parts);
    Array cond = broadcast(library, read(library, op.getCond()), from, to);
    if (choice == Operator::SelectGrad)
      return library.call(
          "select_grad", carrier.scalar,
          {cond, outGrad, x, y, Shape{cond.size}, Shape{cond.size}});
    Array zeros = library.allocate(outGrad.element, outGrad.size);
    library.fill(zeros, 0);
    if (xGrad->dest)
      library.select(cond, outGrad, zeros, x);
    if (yGrad->dest)
      library.select(cond, zeros, outGrad, y);
  };
  xGrad->write(library, [&](const Array &x) {
    yGrad->write(library, [&](const Array &y) {
      emitIf(outGrad.size != 0, [&] { split(x, y); });
    });
  });
  return success();
}
