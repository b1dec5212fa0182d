//===- Terms.cpp - The arithmetic of an expression ------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Frontend/Terms.h"

#include "Frontend/ElementKinds.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::frontend;

//===----------------------------------------------------------------------===//
// The kinds of terms
//===----------------------------------------------------------------------===//

template <typename Op>
static Value emitOp(ImplicitLocOpBuilder &b, ValueRange arguments) {
  return Op::create(b, arguments.back().getType(), arguments,
                    ArrayRef<NamedAttribute>());
}

template <arith::CmpFPredicate OfFloats, arith::CmpIPredicate OfIntegers>
static Value emitComparison(ImplicitLocOpBuilder &b, ValueRange arguments) {
  if (arguments[0].getType().isFloat())
    return arith::CmpFOp::create(b, OfFloats, arguments[0], arguments[1]);
  return arith::CmpIOp::create(b, OfIntegers, arguments[0], arguments[1]);
}

static Value emitNot(ImplicitLocOpBuilder &b, ValueRange arguments) {
  Value allOnes = arith::ConstantOp::create(b, b.getBoolAttr(true));
  return arith::XOrIOp::create(b, arguments[0], allOnes);
}

static Value emitSigmoid(ImplicitLocOpBuilder &b, ValueRange arguments) {
  Value one =
      arith::ConstantOp::create(b, b.getOneAttr(arguments[0].getType()));
  Value power = math::ExpOp::create(b, arith::NegFOp::create(b, arguments[0]));
  return arith::DivFOp::create(b, one, arith::AddFOp::create(b, one, power));
}

namespace {
enum class Family { Read, Constant, Arithmetic, Comparison, Logic };

struct TermKind {
  Family family;
  unsigned numArguments = 0;
  Value (*emit)(ImplicitLocOpBuilder &, ValueRange) = nullptr;
};
} // namespace

using OnFloats = arith::CmpFPredicate;
using OnIntegers = arith::CmpIPredicate;

/// In the order of `IdxTermKind`.
static constexpr TermKind kKinds[] = {
    {Family::Read},
    {Family::Read},
    {Family::Read},
    {Family::Constant},
    {Family::Arithmetic, 1},
    {Family::Arithmetic, 1, emitOp<math::AbsFOp>},
    {Family::Arithmetic, 1, emitOp<arith::NegFOp>},
    {Family::Arithmetic, 1, emitOp<math::SqrtOp>},
    {Family::Arithmetic, 1, emitOp<math::RsqrtOp>},
    {Family::Arithmetic, 2, emitOp<arith::AddFOp>},
    {Family::Arithmetic, 2, emitOp<arith::SubFOp>},
    {Family::Arithmetic, 2, emitOp<arith::MulFOp>},
    {Family::Arithmetic, 2, emitOp<arith::DivFOp>},
    {Family::Arithmetic, 2, emitOp<arith::MaximumFOp>},
    {Family::Arithmetic, 2, emitOp<arith::MinimumFOp>},
    {Family::Arithmetic, 3, emitOp<arith::SelectOp>},
    {Family::Comparison, 2, emitComparison<OnFloats::OEQ, OnIntegers::eq>},
    {Family::Comparison, 2, emitComparison<OnFloats::UNE, OnIntegers::ne>},
    {Family::Comparison, 2, emitComparison<OnFloats::OLT, OnIntegers::slt>},
    {Family::Comparison, 2, emitComparison<OnFloats::OLE, OnIntegers::sle>},
    {Family::Comparison, 2, emitComparison<OnFloats::OGT, OnIntegers::sgt>},
    {Family::Comparison, 2, emitComparison<OnFloats::OGE, OnIntegers::sge>},
    {Family::Logic, 1, emitNot},
    {Family::Logic, 2, emitOp<arith::AndIOp>},
    {Family::Logic, 2, emitOp<arith::OrIOp>},
    {Family::Arithmetic, 1, emitOp<math::ExpOp>},
    {Family::Arithmetic, 1, emitOp<math::LogOp>},
    {Family::Arithmetic, 1, emitSigmoid},
    {Family::Arithmetic, 1, emitOp<math::TanhOp>},
    {Family::Arithmetic, 1, emitOp<math::ErfOp>},
    {Family::Arithmetic, 1, emitOp<math::SinOp>},
    {Family::Arithmetic, 1, emitOp<math::CosOp>},
    {Family::Arithmetic, 2, emitOp<math::PowFOp>},
};
static_assert(std::size(kKinds) == IdxTermPow + 1);

static ArrayRef<uint32_t> getArguments(const IdxTerm &term) {
  return {term.arguments, kKinds[term.kind].numArguments};
}

static IdxElementType getElement(const IdxTerm &term) {
  return static_cast<IdxElementType>(term.elementType);
}

/// Returns the type in which `term` is computed.
static IdxElementType getWideElement(const IdxTerm &term) {
  return term.elementType == IdxElementI32
             ? IdxElementI64
             : getComputedElement(getElement(term));
}

//===----------------------------------------------------------------------===//
// Checking
//===----------------------------------------------------------------------===//

/// Returns the rule that the types of `term` break, or null.
static const char *findTypeFault(const IdxTerm &term, ArrayRef<IdxTerm> terms) {
  IdxElementType wide = getWideElement(term);
  auto getArgument = [&](unsigned position) {
    return getWideElement(terms[term.arguments[position]]);
  };
  switch (kKinds[term.kind].family) {
  case Family::Read:
    if (isRealFloat(wide) || wide == IdxElementI1 || wide == IdxElementI64)
      return nullptr;
    return "be bool, int32, int64 or a real float of 16 bits or more";
  case Family::Constant:
    if (term.elementType == IdxElementF64 || term.elementType == IdxElementI64)
      return nullptr;
    return "be float64 or int64";
  case Family::Arithmetic:
    if (term.kind == IdxTermWhere && getArgument(0) != IdxElementI1)
      return "have a bool as its first argument";
    return isRealFloat(wide) ? nullptr : "be a real float of 16 bits or more";
  case Family::Comparison:
    if (wide == IdxElementI1 && getArgument(0) == getArgument(1) &&
        getArgument(0) != IdxElementI1)
      return nullptr;
    return "be bool, and compare integers or floats of one computed width";
  case Family::Logic:
    if (wide == IdxElementI1 && getArgument(0) == IdxElementI1 &&
        (term.kind == IdxTermNot || getArgument(1) == IdxElementI1))
      return nullptr;
    return "be bool, as must its arguments";
  }
  llvm_unreachable("unknown family");
}

static Error checkTerm(ArrayRef<IdxTerm> terms, size_t position) {
  const IdxTerm &term = terms[position];
  if (static_cast<uint32_t>(term.kind) >= std::size(kKinds))
    return refuse(IdxStatusInvalidArgument,
                  "term #{0} must have an IdxTermKind, but has {1}", position,
                  term.kind);
  if (!getNumPyName(term.elementType))
    return refuse(IdxStatusTypeError,
                  "term #{0} must have an IdxElementType, but has {1}",
                  position, term.elementType);
  std::string found = getNumPyName(term.elementType);
  llvm::ListSeparator separator(" and ", " of ");
  for (uint32_t argument : getArguments(term)) {
    if (argument >= position)
      return refuse(IdxStatusInvalidArgument,
                    "term #{0} must take earlier terms, but takes #{1}",
                    position, argument);
    found += StringRef(separator);
    found += getNumPyName(terms[argument].elementType);
  }
  if (const char *rule = findTypeFault(term, terms))
    return refuse(IdxStatusTypeError, "term #{0} must {1}, but is {2}",
                  position, rule, found);
  return Error::success();
}

Expected<ArrayRef<IdxTerm>>
frontend::readTerms(const IdxExpression &expression) {
  if (!expression.terms && expression.numTerms != 0)
    return refuse(IdxStatusInvalidArgument, "'terms' must not be null");
  ArrayRef<IdxTerm> terms(expression.terms, expression.numTerms);
  for (size_t position = 0; position < terms.size(); ++position)
    if (Error error = checkTerm(terms, position))
      return error;
  if (llvm::none_of(terms, isRead))
    return refuse(IdxStatusInvalidArgument,
                  "an expression must read an operand, but reads none");
  return terms;
}

//===----------------------------------------------------------------------===//
// Emitting
//===----------------------------------------------------------------------===//

static Value convert(ImplicitLocOpBuilder &b, Value value, IdxElementType to) {
  return convertScalarToDtype(b, b.getLoc(), value,
                              getElementType(to, b.getContext()),
                              /*isUnsignedCast=*/value.getType().isInteger(1));
}

/// Emits a term that is no read, in its wide type.
static Value emitTerm(ImplicitLocOpBuilder &b, const IdxTerm &term,
                      ArrayRef<Value> earlier) {
  IdxElementType wide = getWideElement(term);
  if (term.kind == IdxTermConstant && wide == IdxElementF64)
    return arith::ConstantOp::create(b, b.getF64FloatAttr(term.real));
  if (term.kind == IdxTermConstant)
    return arith::ConstantOp::create(b, b.getI64IntegerAttr(term.integer));

  const TermKind &kind = kKinds[term.kind];
  SmallVector<Value> arguments;
  for (uint32_t argument : getArguments(term)) {
    bool isCondition = term.kind == IdxTermWhere && arguments.empty();
    arguments.push_back(kind.family == Family::Arithmetic && !isCondition
                            ? convert(b, earlier[argument], wide)
                            : earlier[argument]);
  }
  if (term.kind == IdxTermConvert)
    return convert(b, convert(b, arguments[0], getElement(term)), wide);
  return kind.emit(b, arguments);
}

Value frontend::emitTerms(ImplicitLocOpBuilder &b, ArrayRef<IdxTerm> terms,
                          ValueRange reads) {
  b.getContext()->loadDialect<math::MathDialect>();
  SmallVector<Value> values;
  auto nextRead = reads.begin();
  for (const IdxTerm &term : terms)
    values.push_back(isRead(term)
                         ? convert(b, *nextRead++, getWideElement(term))
                         : emitTerm(b, term, values));
  return convert(b, values.back(), getElement(terms.back()));
}
