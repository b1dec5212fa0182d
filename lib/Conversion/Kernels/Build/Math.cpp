//===- Math.cpp - Functions that have no instruction ----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Kernels/Build/Math.h"

#include "Codegen/Arithmetic.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

namespace numbers = llvm::numbers;
using Predicate = arith::CmpFPredicate;

static constexpr double kInfinity = std::numeric_limits<double>::infinity();

namespace {
/// A float, with operators that emit arithmetic.
struct Real {
  /// Returns a constant of this one's type.
  Real like(double number) const {
    return {b, arith::ConstantOp::create(
                   *b, b->getFloatAttr(value.getType(), number))};
  }

  template <typename Op, typename... Others>
  Real apply(Others... others) const {
    return {b, Op::create(*b, value, toValue(others)...)};
  }

  template <typename Other>
  Bool compare(Predicate predicate, Other other) const {
    return {*b, arith::CmpFOp::create(*b, predicate, value, toValue(other))};
  }

  Real castTo(Type type) const {
    if (type == value.getType())
      return *this;
    if (type.getIntOrFloatBitWidth() > value.getType().getIntOrFloatBitWidth())
      return {b, arith::ExtFOp::create(*b, type, value)};
    return {b, arith::TruncFOp::create(*b, type, value)};
  }

  Real abs() const { return apply<math::AbsFOp>(); }
  Real round() const { return apply<math::RoundEvenOp>(); }

  template <typename Other>
  Real operator+(Other other) const {
    return apply<arith::AddFOp>(other);
  }
  template <typename Other>
  Real operator-(Other other) const {
    return apply<arith::SubFOp>(other);
  }
  template <typename Other>
  Real operator*(Other other) const {
    return apply<arith::MulFOp>(other);
  }
  Real operator/(Real other) const { return apply<arith::DivFOp>(other); }
  template <typename Other>
  Bool operator==(Other other) const {
    return compare(Predicate::OEQ, other);
  }
  Bool operator<(double other) const { return compare(Predicate::OLT, other); }

  ImplicitLocOpBuilder *b;
  Value value;

private:
  static Value toValue(Real other) { return other.value; }
  Value toValue(double other) const { return like(other).value; }
};
} // namespace

static Real select(Bool condition, Real ifTrue, Real ifFalse) {
  return {ifTrue.b, selectValue(condition, ifTrue.value, ifFalse.value)};
}

/// Returns the sum of `getCoefficient(k) * x^k`, for `k` up to `degree`.
static Real sumSeries(Real x, int degree, double (*getCoefficient)(int k)) {
  Real sum = x.like(getCoefficient(degree));
  for (int k = degree; k-- > 0;)
    sum = sum.apply<math::FmaOp>(x, getCoefficient(k));
  return sum;
}

static double factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }

//===----------------------------------------------------------------------===//
// Subnormals, which upstream's polynomials clamp or flush
//===----------------------------------------------------------------------===//

/// `logOfTwo` is in the base of `Op`.
template <typename Op>
static Real emitLog(Real x, double logOfTwo) {
  Bool isTiny = x < std::numeric_limits<float>::min();
  Real log = select(isTiny, x * 0x1p24, x).apply<Op>();
  return select(isTiny, log - 24 * logOfTwo, log);
}

static Real emitExp(Real x) {
  Bool isTiny = x < -87.0;
  Real root = select(isTiny, x * 0.5, x).apply<math::ExpOp>();
  return select(isTiny, root * root, root);
}

//===----------------------------------------------------------------------===//
// Functions that are computed in f64
//===----------------------------------------------------------------------===//

/// Returns `sin(x + phase * pi)`, for an `x` that was an f32.
static Real emitSine(Real x, double phase) {
  // 1 / pi, 29 bits at a time, so that each product with an f32 is exact.
  constexpr double kInversePi[] = {
      0x145f306dp-30,  0x19391054p-59,  0x14fe13abp-88, 0x1d1f534dp-117,
      0x1b81b6c5p-146, 0x05664f10p-175, 0x1c820ff2p-204};
  // The angle is `(whole + fraction) * pi`, where only the parity of `whole`
  // matters.
  Real whole = x.like(0), fraction = x.like(phase);
  for (double piece : kInversePi) {
    Real term = x * piece;
    if (piece * std::numeric_limits<float>::max() > 1)
      term = term - (term * 0.5).round() * 2.0;
    fraction = fraction + term;
    whole = whole + fraction.round();
    fraction = fraction - fraction.round();
  }
  Real angle = fraction * numbers::pi;
  Real sine = angle * sumSeries(angle * angle, 7, [](int k) {
                return (k % 2 == 0 ? 1 : -1) / factorial(2 * k + 1);
              });
  Bool isEven = (whole * 0.5).round() * 2.0 == whole;
  sine = select(isEven, sine, sine * -1.0);
  // A zero keeps its sign.
  return phase == 0 ? select(x == 0.0, x, sine) : sine;
}

static constexpr int kFractionBits = 52;
static constexpr int kExponentBias = 1023;

static Int toBits(Real x) {
  return {*x.b,
          arith::BitcastOp::create(*x.b, x.b->getI64Type(), x.value).getOut()};
}

static Real fromBits(ImplicitLocOpBuilder &b, Int bits) {
  return {&b, arith::BitcastOp::create(b, b.getF64Type(), bits.getValue())};
}

/// Returns the natural logarithm of an f64.
static Real emitWideLog(Real x) {
  ImplicitLocOpBuilder &b = *x.b;
  Bool isTiny = x < std::numeric_limits<double>::min();
  Int bits = toBits(select(isTiny, x * 0x1p54, x));
  // This leaves a significand between sqrt(1/2) and sqrt(2).
  Int exponent =
      ashr(bits - llvm::bit_cast<int64_t>(numbers::inv_sqrt2), kFractionBits);
  Real significand = fromBits(b, bits - (exponent << kFractionBits));
  Real ratio = (significand - 1.0) / (significand + 1.0);
  Real log = ratio * sumSeries(ratio * ratio, 10,
                               [](int k) { return 2.0 / (2 * k + 1); });
  Int power = exponent - select(isTiny, 54, 0);
  Real scale{&b, arith::SIToFPOp::create(b, b.getF64Type(), power.getValue())};
  log = select(x == 0.0, x.like(-kInfinity), log + scale * numbers::ln2);
  return select(x < 0.0, x.like(std::nan("")), select(x < kInfinity, log, x));
}

/// Returns 2 to the power of a whole number, for which that is normal.
static Real emitPowerOfTwo(Real exponent) {
  ImplicitLocOpBuilder &b = *exponent.b;
  Int biased(b, arith::FPToSIOp::create(
                    b, b.getI64Type(), (exponent + double{kExponentBias}).value)
                    .getOut());
  return fromBits(b, biased << kFractionBits);
}

/// Returns the exponential of an f64.
static Real emitWideExp(Real x) {
  constexpr double kRestOfLn2 = 0x1.abc9e3b39803fp-56;
  Real bounded =
      x.apply<arith::MaxNumFOp>(-750.0).apply<arith::MinNumFOp>(750.0);
  Real exponent = (bounded * numbers::log2e).round();
  Real rest = exponent.apply<math::FmaOp>(
      -kRestOfLn2, exponent.apply<math::FmaOp>(-numbers::ln2, bounded));
  Real power = sumSeries(rest, 13, [](int k) { return 1 / factorial(k); });
  // In two steps, it reaches the subnormals and infinity.
  Real half = (exponent * 0.5).round();
  return select(x == x,
                power * emitPowerOfTwo(half) * emitPowerOfTwo(exponent - half),
                x);
}

/// The special cases are those of C's `pow`.
static Real emitPower(Real x, Real y) {
  Real magnitude = select((x.abs() == 1.0) & (y == y), x.like(1),
                          emitWideExp(y * emitWideLog(x.abs())));
  Bool isInteger = y.round() == y;
  Bool isOdd = isInteger & !((y * 0.5).round() * 2.0 == y);
  Real power = select(isOdd, magnitude.apply<math::CopySignOp>(x), magnitude);
  Bool isComplex = (x < 0.0) & !(x == -kInfinity) & !isInteger;
  power = select(isComplex, x.like(std::nan("")), power);
  return select((x == 1.0) | (y == 0.0), x.like(1), power);
}

//===----------------------------------------------------------------------===//
// Remainders, which LLVM rounds on a GPU
//===----------------------------------------------------------------------===//

using Reals = SmallVector<Real, 2>;

/// Emits `while (test(state)) state = step(state)`, and returns the last state.
static Reals emitWhile(const Reals &initial,
                       function_ref<Bool(const Reals &)> test,
                       function_ref<Reals(const Reals &)> step) {
  ImplicitLocOpBuilder &b = *initial.front().b;
  auto wrap = [&](ValueRange values) {
    return llvm::map_to_vector<2>(values,
                                  [&](Value value) { return Real{&b, value}; });
  };
  auto unwrap = [](const Reals &reals) {
    return llvm::map_to_vector(reals, std::mem_fn(&Real::value));
  };
  SmallVector<Value> values = unwrap(initial);
  auto loop = scf::WhileOp::create(
      b, ValueRange(values).getTypes(), values,
      [&](OpBuilder &, Location, ValueRange state) {
        scf::ConditionOp::create(b, test(wrap(state)).getValue(), state);
      },
      [&](OpBuilder &, Location, ValueRange state) {
        scf::YieldOp::create(b, unwrap(step(wrap(state))));
      });
  return wrap(loop.getResults());
}

/// Long division, in which every subtraction is exact.
static Real emitRemainder(Real x, Real y) {
  Real dividend = x.abs(), divisor = y.abs();
  Bool isDefined =
      (dividend < kInfinity) & divisor.compare(Predicate::OGT, 0.0);
  auto fits = [&](Real part, Real whole) {
    return isDefined & part.compare(Predicate::OLE, whole);
  };
  Reals greatest = emitWhile(
      {divisor}, [&](const Reals &old) { return fits(old[0] * 2.0, dividend); },
      [](const Reals &old) { return Reals{old[0] * 2.0}; });
  Reals last = emitWhile(
      {dividend, greatest[0]},
      [&](const Reals &old) { return fits(divisor, old[0]); },
      [&](const Reals &old) {
        Real rest = old[0], multiple = old[1];
        return Reals{select(fits(multiple, rest), rest - multiple, rest),
                     multiple * 0.5};
      });
  return select(isDefined, last[0].apply<math::CopySignOp>(x),
                x.like(std::nan("")));
}

//===----------------------------------------------------------------------===//
// Expansion
//===----------------------------------------------------------------------===//

/// Returns whether LLVM compiles `op` for a GPU without a library.
static bool isNative(Operation *op) {
  return isa<math::AbsFOp, math::AbsIOp, math::CeilOp, math::CopySignOp,
             math::FloorOp, math::FmaOp, math::RoundEvenOp, math::RoundOp,
             math::RsqrtOp, math::SqrtOp, math::TruncOp>(op);
}

static bool isExpanded(Operation *op) {
  if (isa<arith::RemFOp, math::ExpOp, math::LogOp>(op))
    return isa<FloatType>(op->getResult(0).getType());
  return isa<math::CosOp, math::ErfOp, math::ExpM1Op, math::Log1pOp,
             math::Log2Op, math::PowFOp, math::SinOp, math::TanhOp>(op) &&
         (op->getResult(0).getType().isF32() ||
          op->getResult(0).getType().isFloat(16));
}

bool kernels::isSupportedMath(Operation *op) {
  return isNative(op) || isExpanded(op);
}

static SmallVector<Operation *> findExpanded(ArrayRef<Operation *> ops) {
  SmallVector<Operation *> found;
  for (Operation *op : ops)
    op->walk([&](Operation *inner) {
      if (isExpanded(inner))
        found.push_back(inner);
    });
  return found;
}

/// Replaces `op`, unless upstream's polynomial is good over all of its range.
static void expandOwn(Operation *op) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  Value old = op->getResult(0);
  Type type = old.getType().getIntOrFloatBitWidth() < 32 ? b.getF32Type()
                                                         : old.getType();
  auto asFloat = [&](unsigned operand) {
    return Real{&b, op->getOperand(operand)}.castTo(type);
  };
  auto asDouble = [&](unsigned operand) {
    return asFloat(operand).castTo(b.getF64Type());
  };
  auto result =
      TypeSwitch<Operation *, std::optional<Real>>(op)
          .Case([&](math::LogOp) {
            return type.isF64()
                       ? emitWideLog(asFloat(0))
                       : emitLog<math::LogOp>(asFloat(0), numbers::ln2);
          })
          .Case([&](math::Log2Op) {
            return emitLog<math::Log2Op>(asFloat(0), 1);
          })
          .Case([&](math::ExpOp) {
            return (type.isF64() ? emitWideExp : emitExp)(asFloat(0));
          })
          .Case([&](math::ErfOp) {
            // The polynomial loses the sign of a zero.
            Real x = asFloat(0);
            return x.apply<math::ErfOp>().apply<math::CopySignOp>(x);
          })
          .Case([&](math::SinOp) { return emitSine(asDouble(0), 0); })
          .Case([&](math::CosOp) { return emitSine(asDouble(0), 0.5); })
          .Case(
              [&](math::PowFOp) { return emitPower(asDouble(0), asDouble(1)); })
          .Case([&](arith::RemFOp) {
            return emitRemainder(asFloat(0), asFloat(1));
          })
          .Default(std::nullopt);
  if (!result)
    return;
  old.replaceAllUsesWith(result->castTo(type).castTo(old.getType()).value);
  op->erase();
}

void kernels::expandMath(ArrayRef<Operation *> ops) {
  llvm::for_each(findExpanded(ops), expandOwn);
  SmallVector<Operation *> remaining = findExpanded(ops);
  if (remaining.empty())
    return;
  RewritePatternSet patterns(ops.front()->getContext());
  populateMathPolynomialApproximationPatterns(patterns);
  GreedyRewriteConfig config;
  config.setStrictness(GreedyRewriteStrictness::ExistingAndNewOps);
  (void)applyOpPatternsGreedily(remaining, std::move(patterns), config);
}
