//===- Elements.cpp - StableHLO's ops on single elements ------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Import/Stablehlo/Elements.h"

#include "Codegen/Scalars.h"
#include "Conversion/Import/Common/Trace.h"
#include "Conversion/Import/Stablehlo/Rewrites.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::hlo;

using ScalarBuilder = ImplicitLocOpBuilder;

//===----------------------------------------------------------------------===//
// Constants
//===----------------------------------------------------------------------===//

Attribute hlo::findElement(Value tensor) {
  Attribute element = Trace(Spread::whole(tensor)).getElement();
  // The trace may have passed an op that widens it.
  auto typed = dyn_cast_if_present<TypedAttr>(element);
  return !typed || typed.getType() == getElementTypeOrSelf(tensor)
             ? element
             : Attribute();
}

Value hlo::createElement(ScalarBuilder &b, Attribute element, Type type) {
  if (auto parts = dyn_cast<ArrayAttr>(element)) {
    Value re = arith::ConstantOp::create(b, cast<TypedAttr>(parts[0]));
    Value im = arith::ConstantOp::create(b, cast<TypedAttr>(parts[1]));
    return complex::CreateOp::create(b, type, re, im);
  }
  if (auto integer = dyn_cast<IntegerAttr>(element))
    element = b.getIntegerAttr(getSignless(type), integer.getValue());
  return fromSignless(b, arith::ConstantOp::create(b, cast<TypedAttr>(element)),
                      type);
}

static Value createNumber(ScalarBuilder &b, double number, Type type) {
  return arith::ConstantOp::create(b, b.getFloatAttr(type, number));
}

//===----------------------------------------------------------------------===//
// Ops that upstream has
//===----------------------------------------------------------------------===//

namespace {
/// The ops that compute one of StableHLO's, for each kind of element.
struct Counterparts {
  StringRef select(Type type) const {
    if (type.isInteger(1))
      return ofBool;
    if (type.isInteger())
      return type.isUnsignedInteger() ? ofUnsigned : ofSigned;
    return isa<ComplexType>(type) ? ofComplex : ofFloat;
  }

  StringRef name;
  unsigned numOperands;
  StringRef ofFloat;
  StringRef ofSigned = {};
  StringRef ofUnsigned = {};
  StringRef ofBool = {};
  StringRef ofComplex = {};
};
} // namespace

static constexpr Counterparts kCounterparts[] = {
    {"abs", 1, "math.absf", "math.absi"},
    {"add", 2, "arith.addf", "arith.addi", "arith.addi", "arith.ori",
     "complex.add"},
    {"and", 2, "", "arith.andi", "arith.andi", "arith.andi"},
    {"ceil", 1, "math.ceil"},
    {"cosine", 1, "math.cos"},
    {"divide", 2, "arith.divf", "arith.divsi", "arith.divui"},
    {"exponential", 1, "math.exp"},
    {"exponential_minus_one", 1, "math.expm1"},
    {"floor", 1, "math.floor"},
    {"log", 1, "math.log"},
    {"log_plus_one", 1, "math.log1p"},
    {"maximum", 2, "arith.maximumf", "arith.maxsi", "arith.maxui", "arith.ori"},
    {"minimum", 2, "arith.minimumf", "arith.minsi", "arith.minui",
     "arith.andi"},
    {"multiply", 2, "arith.mulf", "arith.muli", "arith.muli", "arith.andi",
     "complex.mul"},
    {"or", 2, "", "arith.ori", "arith.ori", "arith.ori"},
    {"power", 2, "math.powf"},
    {"remainder", 2, "arith.remf", "arith.remsi", "arith.remui"},
    {"round_nearest_afz", 1, "math.round"},
    {"round_nearest_even", 1, "math.roundeven"},
    {"rsqrt", 1, "math.rsqrt"},
    {"sine", 1, "math.sin"},
    {"sqrt", 1, "math.sqrt"},
    {"subtract", 2, "arith.subf", "arith.subi", "arith.subi", "",
     "complex.sub"},
    {"tanh", 1, "math.tanh"},
    {"xor", 2, "", "arith.xori", "arith.xori", "arith.xori"},
};

static ScalarEmitter findCounterpart(StringRef name, unsigned numOperands,
                                     Type type) {
  const Counterparts *row = llvm::find_if(
      kCounterparts, [&](const Counterparts &row) { return row.name == name; });
  if (row == std::end(kCounterparts) || row->numOperands != numOperands ||
      row->select(type).empty())
    return nullptr;
  return [row, type](ScalarBuilder &b, ValueRange operands) {
    OperationState state(b.getLoc(), row->select(type));
    for (Value operand : operands)
      state.addOperands(toSignless(b, operand));
    state.addTypes(getSignless(type));
    return fromSignless(b, b.OpBuilder::create(state)->getResult(0), type);
  };
}

ScalarEmitter hlo::findBinaryEmitter(StringRef name, Type type) {
  return findCounterpart(name, 2, type);
}

bool hlo::isComputable(Type type) {
  return type.isInteger(1) || (isSummable(type) && !type.isIndex());
}

//===----------------------------------------------------------------------===//
// Conversions and comparisons
//===----------------------------------------------------------------------===//

static Value emitComparison(ScalarBuilder &b, StringRef direction, Value lhs,
                            Value rhs) {
  Type type = lhs.getType();
  std::string predicate = direction.lower();
  // Only inequality holds of a NaN.
  if (isa<FloatType>(type))
    return arith::CmpFOp::create(
        b,
        *arith::symbolizeCmpFPredicate((direction == "NE" ? "u" : "o") +
                                       predicate),
        lhs, rhs);
  if (direction != "EQ" && direction != "NE")
    predicate.insert(0,
                     type.isUnsignedInteger() || type.isInteger(1) ? "u" : "s");
  Value left = toSignless(b, lhs);
  return arith::CmpIOp::create(b, *arith::symbolizeCmpIPredicate(predicate),
                               left, toSignless(b, rhs));
}

/// As in XLA, a float beyond the range saturates, and a NaN gives 0.
static Value emitTruncation(ScalarBuilder &b, Value real, IntegerType type) {
  bool isUnsigned = type.isUnsigned();
  Value wide = convertElement(
      b, real, real.getType().isF64() ? b.getF64Type() : b.getF32Type());
  Value result =
      convertScalarToDtype(b, b.getLoc(), wide, getSignless(type), isUnsigned);
  auto replaceIf = [&](arith::CmpFPredicate predicate, const APSInt &bound) {
    Value limit =
        createNumber(b, bound.roundToDouble(!isUnsigned), wide.getType());
    Value applies = arith::CmpFOp::create(b, predicate, wide, limit);
    Value integer =
        arith::ConstantOp::create(b, b.getIntegerAttr(result.getType(), bound));
    result = arith::SelectOp::create(b, applies, integer, result);
  };
  unsigned bits = type.getWidth();
  replaceIf(arith::CmpFPredicate::OLE, APSInt::getMinValue(bits, isUnsigned));
  replaceIf(arith::CmpFPredicate::OGE, APSInt::getMaxValue(bits, isUnsigned));
  replaceIf(arith::CmpFPredicate::UNO, APSInt(bits, isUnsigned));
  return fromSignless(b, result, type);
}

Value hlo::emitConversion(ScalarBuilder &b, Value element, Type type) {
  Type from = element.getType();
  if (from == type || (isa<FloatType>(from) && isa<FloatType>(type)) ||
      (isa<ComplexType>(from) && isa<ComplexType>(type)))
    return convertElement(b, element, type);
  if (isa<ComplexType>(from))
    return emitConversion(b, complex::ReOp::create(b, element), type);
  if (auto complex = dyn_cast<ComplexType>(type)) {
    Value re = emitConversion(b, element, complex.getElementType());
    return complex::CreateOp::create(b, type, re, getZero(b, re.getType()));
  }
  if (type.isInteger(1))
    return emitComparison(b, "NE", element, getZero(b, from));
  if (isa<FloatType>(from))
    return emitTruncation(b, element, cast<IntegerType>(type));
  bool isUnsigned = from.isUnsignedInteger() || from.isInteger(1);
  Value result = convertScalarToDtype(b, b.getLoc(), toSignless(b, element),
                                      getSignless(type), isUnsigned);
  return fromSignless(b, result, type);
}

//===----------------------------------------------------------------------===//
// The other ops
//===----------------------------------------------------------------------===//

Value hlo::emitNegation(ScalarBuilder &b, Value element) {
  Type type = element.getType();
  if (isa<FloatType>(type))
    return arith::NegFOp::create(b, element);
  if (!isa<ComplexType>(type))
    return findBinaryEmitter("subtract", type)(b, {getZero(b, type), element});
  Value re = emitNegation(b, complex::ReOp::create(b, element));
  Value im = emitNegation(b, complex::ImOp::create(b, element));
  return complex::CreateOp::create(b, type, re, im);
}

/// A zero or a NaN is its own sign.
static Value emitSign(ScalarBuilder &b, ValueRange x) {
  Type type = x[0].getType();
  Value zero = getZero(b, type);
  Value one = emitConversion(b, Bool(true).materialize(b), type);
  Value isNegative = emitComparison(b, "LT", x[0], zero);
  Value unlessPositive =
      arith::SelectOp::create(b, isNegative, emitNegation(b, one), x[0]);
  return arith::SelectOp::create(b, emitComparison(b, "GT", x[0], zero), one,
                                 unlessPositive);
}

/// Returns the emitter of an op whose operands and result have one `type`.
static ScalarEmitter findUniform(StringRef name, unsigned numOperands,
                                 Type type) {
  if (name == "negate" && numOperands == 1 && !type.isInteger(1))
    return [](ScalarBuilder &b, ValueRange x) { return emitNegation(b, x[0]); };
  if (name == "square" && numOperands == 1)
    return [type](ScalarBuilder &b, ValueRange x) {
      return findBinaryEmitter("multiply", type)(b, {x[0], x[0]});
    };
  if (name == "sign" && numOperands == 1 && type.isIntOrFloat() &&
      !type.isInteger(1))
    return emitSign;
  if (name == "not" && numOperands == 1 && type.isInteger())
    return [type](ScalarBuilder &b, ValueRange x) {
      Attribute ones = b.getIntegerAttr(
          type, APInt::getAllOnes(type.getIntOrFloatBitWidth()));
      return findBinaryEmitter("xor",
                               type)(b, {x[0], createElement(b, ones, type)});
    };
  if (name == "clamp" && numOperands == 3 && !isa<ComplexType>(type))
    return [type](ScalarBuilder &b, ValueRange x) {
      Value raised = findBinaryEmitter("maximum", type)(b, {x[1], x[0]});
      return findBinaryEmitter("minimum", type)(b, {raised, x[2]});
    };
  return findCounterpart(name, numOperands, type);
}

static ScalarEmitter findComparison(Operation *op, Type type) {
  std::string direction = getCase(op->getAttr("comparison_direction"));
  if (!llvm::is_contained({"EQ", "GE", "GT", "LE", "LT", "NE"}, direction) ||
      getCase(op->getAttr("compare_type")) == "TOTALORDER" ||
      isa<ComplexType>(type))
    return nullptr;
  return [direction](ScalarBuilder &b, ValueRange x) {
    return emitComparison(b, direction, x[0], x[1]);
  };
}

template <typename Op>
static ScalarEmitter getEmitter(Type type) {
  return [type](ScalarBuilder &b, ValueRange operands) -> Value {
    return Op::create(b, TypeRange(type), operands);
  };
}

ScalarEmitter hlo::findScalarEmitter(Operation *op) {
  StringRef name = getStablehloName(op);
  if (op->getNumOperands() == 0 || !isStablehlo(op, name, op->getNumOperands()))
    return nullptr;
  Type type = getElementTypeOrSelf(op->getResult(0));
  auto from = llvm::map_to_vector(op->getOperands(), [](Value value) {
    return getElementTypeOrSelf(value);
  });
  auto takes = [&](std::initializer_list<Type> types) {
    return llvm::equal(from, types);
  };
  Type i1 = IntegerType::get(op->getContext(), 1);
  if (name == "select" && takes({i1, type, type}))
    return getEmitter<arith::SelectOp>(type);
  if (!isComputable(type) || !isComputable(from[0]) || !llvm::all_equal(from))
    return nullptr;

  if (name == "convert" && from.size() == 1)
    return [type](ScalarBuilder &b, ValueRange x) {
      return emitConversion(b, x[0], type);
    };
  if (name == "compare" && from.size() == 2 && type == i1)
    return findComparison(op, from[0]);
  if (name == "is_finite" && from.size() == 1 && isa<FloatType>(from[0]) &&
      type == i1)
    return [](ScalarBuilder &b, ValueRange x) {
      Value nanUnlessFinite = arith::SubFOp::create(b, x[0], x[0]);
      return emitComparison(b, "EQ", nanUnlessFinite, nanUnlessFinite);
    };
  if (isa<FloatType>(type) && takes({ComplexType::get(type)})) {
    if (name == "real" || name == "imag")
      return name == "real" ? getEmitter<complex::ReOp>(type)
                            : getEmitter<complex::ImOp>(type);
  }
  if (auto complex = dyn_cast<ComplexType>(type);
      complex && name == "complex" &&
      takes({complex.getElementType(), complex.getElementType()}))
    return getEmitter<complex::CreateOp>(type);
  return from[0] == type ? findUniform(name, from.size(), type) : nullptr;
}
