//===- Library.cpp - Calls of XDNN on dense arrays ------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToXPU/Library.h"

#include "Codegen/ControlFlow.h"
#include "Codegen/Diagnostics.h"
#include "Dialect/RT/RT.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::xpu;

Array xpu::chooseArray(ImplicitLocOpBuilder &b, Bool condition,
                       const Array &ifTrue, function_ref<Array()> ifFalse) {
  if (!condition.getValue())
    return condition.is(true) ? ifTrue : ifFalse();
  Value address = emitGuarded(
      !condition, [&] { return ifFalse().address.asIndex(b); },
      ifTrue.address.asIndex(b));
  return {ifTrue.element, Int(b, address), ifTrue.size};
}

//===----------------------------------------------------------------------===//
// Calls and their scope
//===----------------------------------------------------------------------===//

Library::Library(ImplicitLocOpBuilder &b, Operation *op, Arch arch)
    : b(b), op(op), arch(arch) {
  Attribute arguments[] = {b.getStringAttr(getMessagePrefix(op)),
                           b.getI64IntegerAttr(static_cast<int64_t>(arch))};
  rt::XpuCallOp::create(b, Type(), "begin", ArrayRef<int64_t>(),
                        b.getArrayAttr(arguments), ValueRange());
}

Library::~Library() { call("end", {}, {}); }

Value Library::emitCall(StringRef name, ArrayRef<Scalar> types,
                        ArrayRef<Argument> arguments, Type resultType) {
  SmallVector<Value> values;
  auto encode = [&](Int number) {
    int64_t constant = number.getConstant().value_or(ShapedType::kDynamic);
    if (ShapedType::isDynamic(constant))
      values.push_back(number.asIndex(b));
    return constant;
  };
  SmallVector<Attribute> encoded;
  for (const Argument &argument : arguments) {
    auto numbers = llvm::map_to_vector(argument.numbers, encode);
    if (argument.isList)
      encoded.push_back(b.getDenseI64ArrayAttr(numbers));
    else
      encoded.push_back(b.getI64IntegerAttr(numbers.front()));
  }
  auto scalars = llvm::map_to_vector(
      types, [](Scalar type) { return static_cast<int64_t>(type); });
  return rt::XpuCallOp::create(b, resultType, name, scalars,
                               b.getArrayAttr(encoded), values)
      .getResult();
}

void Library::call(StringRef name, ArrayRef<Scalar> types,
                   ArrayRef<Argument> arguments) {
  emitCall(name, types, arguments, Type());
}

Int Library::callForResult(StringRef name, ArrayRef<Argument> arguments) {
  return {b, emitCall(name, {}, arguments, b.getIndexType())};
}

Array Library::allocate(Element element, Int size) {
  return {element, callForResult("alloc_l3_or_gm", {size * element.getBytes()}),
          size};
}

Int Library::download(const Array &array, Int position) {
  return callForResult("download_word", {array.slice(position, 1)});
}

//===----------------------------------------------------------------------===//
// Moving data
//===----------------------------------------------------------------------===//

void Library::fill(const Array &array, Int bits) {
  emitIf(array.size != 0, [&] {
    Array x = array.as(*findCarrier(Operator::Constant, array.element));
    call("constant", x.element.scalar, {x, x.size, bits});
  });
}

void Library::copy(const Array &from, const Array &to) {
  emitIf(to.size != 0, [&] {
    Array y = to.as(*findCarrier(Operator::Copy, to.element));
    call("copy", y.element.scalar, {from, y, y.size});
  });
}

void Library::cast(const Array &from, const Array &to) {
  call("cast", {from.element.scalar, to.element.scalar},
       {from, to, to.size * to.element.parts});
}

Array Library::cast(const Array &from, Scalar scalar) {
  if (from.element.scalar == scalar)
    return from;
  Array to = allocate({scalar, from.element.parts}, from.size);
  cast(from, to);
  return to;
}

Array Library::widen(const Array &from) {
  Array source = from.element.isByte() ? from.as(Scalar::I8) : from;
  return cast(source, from.element.getWidened().scalar);
}

void Library::narrow(const Array &from, const Array &to) {
  if (to.element.isHalf())
    return cast(from, to);
  // A cast might saturate, so take the low bytes, which come first.
  Element element = to.element;
  int64_t pieces = from.element.getBytes() / element.getBytes();
  gather({element, from.address, from.size * pieces}, to.size, pieces, 1,
         constant(1, 0), to);
}

void Library::gather(const Array &table, Int outer, Int extent, Int inner,
                     const Array &index, const Array &result) {
  Element carrier = *findCarrier(Operator::Gather, table.element);
  Scalar types[] = {carrier.scalar, index.element.scalar};
  Int width = inner * carrier.parts;
  if (!outer.is(1))
    return call(
        "gather", types,
        {table, index, result, Shape{outer, extent, width}, index.size, 1});

  constexpr int64_t kMost = idxrt::xpu::kMaxGatherIndices;
  auto gatherFrom = [&](Int begin) {
    Int count = umin(index.size - begin, kMost);
    call("gather", types,
         {table, index.slice(begin, count),
          result.slice(begin * inner, count * inner), Shape{extent, width},
          count, 0});
  };
  if (index.size.getConstant().value_or(INT64_MAX) <= kMost)
    return gatherFrom(0);
  emitFor(b, b.getIndexType(), 0, index.size, kMost, gatherFrom);
}

void Library::transpose(const Array &from, Int height, Int width,
                        const Array &to) {
  Element carrier = *findCarrier(Operator::Transpose, from.element);
  Shape shape{height, width}, permutation{1, 0};
  if (carrier.parts != 1) {
    shape.push_back(carrier.parts);
    permutation.push_back(2);
  }
  call("transpose", carrier.scalar, {from, to, shape, permutation});
}

void Library::select(const Array &condition, const Array &ifTrue,
                     const Array &ifFalse, const Array &result) {
  Shape shape{condition.size};
  call("select", findCarrier(Operator::Select, result.element)->scalar,
       {condition, ifTrue, ifFalse, result, shape, shape});
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

Array Library::constant(Int size, Int value) {
  Array result = allocate(Scalar::I64, size);
  call("constant", Scalar::I64, {result, size, value});
  return result;
}

Array Library::range(Int size, Int begin, Int step) {
  Array result = allocate(Scalar::I64, size);
  call("range", Scalar::I64, {result, begin, step, size});
  return result;
}

Array Library::add(const Array &x, ArrayRef<Int> xShape, const Array &y,
                   ArrayRef<Int> yShape) {
  Int size = 1;
  for (auto [lhs, rhs] : llvm::zip_equal(xShape, yShape))
    size = size * (rhs.is(1) ? lhs : lhs.is(1) ? rhs : umax(lhs, rhs));
  Array result = allocate(Scalar::I64, size);
  call("broadcast_add", Scalar::I64,
       {x, y, result, Shape(xShape), Shape(yShape)});
  return result;
}

Array Library::add(const Array &x, Int y) {
  return add(x, x.size, constant(1, y), Int(1));
}

Array Library::multiply(const Array &x, Int y) {
  Array factor = constant(1, y);
  Array result = allocate(Scalar::I64, x.size);
  call("broadcast_mul", Scalar::I64,
       {x, factor, result, Shape{x.size}, Shape{1}});
  return result;
}

Array Library::lessThan(const Array &x, const Array &y, Int size) {
  Array result = allocate(Scalar::Bool, size);
  call("broadcast_less_than", Scalar::I64,
       {x, y, result, Shape{x.size}, Shape{y.size}});
  return result;
}

Array Library::lessThan(const Array &x, Int y) {
  return lessThan(x, constant(1, y), x.size);
}

Array Library::select(const Array &condition, const Array &ifTrue,
                      const Array &ifFalse) {
  Array result = allocate(ifTrue.element, ifTrue.size);
  select(condition, ifTrue, ifFalse, result);
  return result;
}

Tally Library::countTrue(const Array &flags) {
  constexpr int64_t kWordsPerCluster = 64;
  Array workspace =
      allocate(Scalar::I64, callForResult("ncluster", {}) * kWordsPerCluster);
  auto count = [&] {
    Array word = allocate(Scalar::I64, 1);
    call("nonzero_count", {}, {flags, word, flags.size, workspace});
    return download(word, 0).asIndex(b);
  };
  return {flags, workspace,
          Int(b, emitGuarded(flags.size != 0, count, Int(0).asIndex(b)))};
}

Array Library::listTrue(const Tally &tally) {
  Array list = allocate(Scalar::I64, tally.count);
  call("nonzero_compute", {},
       {tally.flags, list, Shape{tally.flags.size}, tally.count,
        tally.workspace});
  return list;
}
