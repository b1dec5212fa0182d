//===- ControlFlow.cpp - Loops and guards from lambdas --------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/ControlFlow.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::idx;

using Values = SmallVector<Value>;

/// Returns a region callback of an scf builder that yields what `body` returns.
/// Such callbacks run with the very builder that was passed to `create`.
static auto yielding(function_ref<Values()> body) {
  return [body](OpBuilder &builder, Location loc) {
    scf::YieldOp::create(builder, loc, body());
  };
}

SmallVector<Value> idx::emitIfElse(Bool condition,
                                   function_ref<Values()> thenValues,
                                   function_ref<Values()> elseValues) {
  if (!condition.getValue())
    return condition.is(true) ? thenValues() : elseValues();
  return scf::IfOp::create(*condition.getBuilder(), condition.getValue(),
                           yielding(thenValues), yielding(elseValues))
      .getResults();
}

void idx::emitIf(Bool condition, function_ref<void()> thenBody,
                 function_ref<void()> elseBody) {
  auto withoutValues = [](function_ref<void()> body) {
    return [body] {
      if (body)
        body();
      return Values();
    };
  };
  if (elseBody || !condition.getValue())
    emitIfElse(condition, withoutValues(thenBody), withoutValues(elseBody));
  else
    scf::IfOp::create(*condition.getBuilder(), condition.getValue(),
                      yielding(withoutValues(thenBody)));
}

Value idx::emitGuarded(Bool condition, function_ref<Value()> compute,
                       Value fallback) {
  return emitIfElse(
             condition, [&] { return Values{compute()}; },
             [&] { return Values{fallback}; })
      .front();
}

Bool idx::emitAnd(Bool first, function_ref<Bool()> second) {
  if (!first.getValue())
    return first.is(true) ? second() : false;
  ImplicitLocOpBuilder &b = *first.getBuilder();
  return {b, emitGuarded(
                 first, [&] { return second().materialize(b); },
                 Bool(false).materialize(b))};
}

ResultRange idx::emitLoop(ImplicitLocOpBuilder &b, Type type, Int begin,
                          Int end, Int step, ValueRange initial,
                          function_ref<Values(Int, ValueRange)> body) {
  Value lower = begin.materialize(b, type);
  Value upper = end.materialize(b, type);
  // A 32-bit counter may step past 2^31 on its way out.
  bool isUnsigned = !type.isIndex();
  return scf::ForOp::create(
             b, lower, upper, step.materialize(b, type), initial,
             [&](OpBuilder &, Location, Value counter, ValueRange state) {
               scf::YieldOp::create(b, body(Int(b, counter), state));
             },
             isUnsigned)
      .getResults();
}

void idx::emitFor(ImplicitLocOpBuilder &b, Type type, Int begin, Int end,
                  Int step, function_ref<void(Int)> body) {
  emitLoop(b, type, begin, end, step, {}, [&](Int counter, ValueRange) {
    body(counter);
    return Values();
  });
}

Value idx::emitFold(ImplicitLocOpBuilder &b, Type type, Int begin, Int end,
                    Int step, Value initial,
                    function_ref<Value(Int, Value)> body) {
  return emitLoop(b, type, begin, end, step, initial,
                  [&](Int counter, ValueRange state) {
                    return Values{body(counter, state.front())};
                  })
      .front();
}

SmallVector<Int>
idx::emitWhile(ImplicitLocOpBuilder &b, Type type, ArrayRef<Int> initial,
               function_ref<Bool(ArrayRef<Int>)> test,
               function_ref<SmallVector<Int>(ArrayRef<Int>)> body) {
  auto toValues = [&](ArrayRef<Int> state) {
    return llvm::map_to_vector(
        state, [&](Int each) { return each.materialize(b, type); });
  };
  auto toInts = [&](ValueRange state) {
    return llvm::map_to_vector(state, [&](Value each) { return Int(b, each); });
  };
  Values first = toValues(initial);
  auto loop = scf::WhileOp::create(
      b, ValueRange(first).getTypes(), first,
      [&](OpBuilder &, Location, ValueRange state) {
        scf::ConditionOp::create(b, test(toInts(state)).materialize(b), state);
      },
      [&](OpBuilder &, Location, ValueRange state) {
        scf::YieldOp::create(b, toValues(body(toInts(state))));
      });
  return toInts(loop.getResults());
}

Int idx::emitWhile(ImplicitLocOpBuilder &b, Type type, Int initial,
                   function_ref<Bool(Int)> test, function_ref<Int(Int)> body) {
  return emitWhile(
             b, type, ArrayRef(initial),
             [&](ArrayRef<Int> state) { return test(state.front()); },
             [&](ArrayRef<Int> state) {
               return SmallVector<Int>{body(state.front())};
             })
      .front();
}

using NestBody = function_ref<Values(ArrayRef<Int>, ValueRange)>;

static Values emitInnerLoops(ImplicitLocOpBuilder &b, ArrayRef<Int> shape,
                             SmallVectorImpl<Int> &point, ValueRange initial,
                             NestBody body) {
  if (shape.empty())
    return body(point, initial);
  auto step = [&](Int coordinate, ValueRange state) {
    point.push_back(coordinate);
    return emitInnerLoops(b, shape.drop_front(), point, state, body);
  };
  if (shape.front().is(1))
    return step(0, initial);
  return emitLoop(b, b.getIndexType(), 0, shape.front(), 1, initial, step);
}

Values idx::emitFoldNest(ImplicitLocOpBuilder &b, ArrayRef<Int> shape,
                         ValueRange initial, NestBody body) {
  SmallVector<Int> point;
  auto emit = [&] { return emitInnerLoops(b, shape, point, initial, body); };
  // The outer extents of an empty array can be huge.
  Bool hasPoints = shape.size() < 2 ? true : product(shape.drop_front()) != 0;
  if (!initial.empty())
    return emitIfElse(hasPoints, emit, [&] { return Values(initial); });
  emitIf(hasPoints, [&] { emit(); });
  return {};
}

void idx::emitLoopNest(ImplicitLocOpBuilder &b, ArrayRef<Int> shape,
                       function_ref<void(ArrayRef<Int>)> body) {
  emitFoldNest(b, shape, {}, [&](ArrayRef<Int> point, ValueRange) {
    body(point);
    return Values();
  });
}
