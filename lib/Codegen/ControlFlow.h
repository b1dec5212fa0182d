//===- ControlFlow.h - Loops and guards from lambdas ----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each helper moves the builder into the new region while a lambda runs, so the
// lambda goes on using the one builder in scope. A guard whose condition is
// constant emits only the side that is taken.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CODEGEN_CONTROLFLOW_H
#define IDX_LIB_CODEGEN_CONTROLFLOW_H

#include "Codegen/Arithmetic.h"

namespace mlir::idx {

void emitIf(Bool condition, function_ref<void()> thenBody,
            function_ref<void()> elseBody = nullptr);

/// Returns the values of the side that runs.
SmallVector<Value> emitIfElse(Bool condition,
                              function_ref<SmallVector<Value>()> thenValues,
                              function_ref<SmallVector<Value>()> elseValues);

/// Returns what `compute` gives, which runs only if `condition` holds, or else
/// `fallback`.
Value emitGuarded(Bool condition, function_ref<Value()> compute,
                  Value fallback);

/// Returns `first && second()`, where `second` runs only if it matters.
Bool emitAnd(Bool first, function_ref<Bool()> second);

/// Emits `for (i = begin; i < end; i += step) body(i)`, where `i` has `type`.
void emitFor(ImplicitLocOpBuilder &b, Type type, Int begin, Int end, Int step,
             function_ref<void(Int)> body);

/// Like `emitFor`, with `state = body(i, state)`. Returns the last state.
Value emitFold(ImplicitLocOpBuilder &b, Type type, Int begin, Int end, Int step,
               Value initial, function_ref<Value(Int, Value)> body);

/// Like `emitFold`, with several values of state.
ResultRange emitLoop(ImplicitLocOpBuilder &b, Type type, Int begin, Int end,
                     Int step, ValueRange initial,
                     function_ref<SmallVector<Value>(Int, ValueRange)> body);

/// Emits `while (test(state)) state = body(state)`, where `state` has `type`.
/// Returns the last state.
Int emitWhile(ImplicitLocOpBuilder &b, Type type, Int initial,
              function_ref<Bool(Int)> test, function_ref<Int(Int)> body);

/// Like `emitWhile`, with several integers of state.
SmallVector<Int> emitWhile(ImplicitLocOpBuilder &b, Type type,
                           ArrayRef<Int> initial,
                           function_ref<Bool(ArrayRef<Int>)> test,
                           function_ref<SmallVector<Int>(ArrayRef<Int>)> body);

/// Emits a nest of loops over `shape`, in row-major order.
void emitLoopNest(ImplicitLocOpBuilder &b, ArrayRef<Int> shape,
                  function_ref<void(ArrayRef<Int>)> body);

/// Like `emitLoopNest`, with `state = body(point, state)`. Returns the last
/// state.
SmallVector<Value>
emitFoldNest(ImplicitLocOpBuilder &b, ArrayRef<Int> shape, ValueRange initial,
             function_ref<SmallVector<Value>(ArrayRef<Int>, ValueRange)> body);

} // namespace mlir::idx

#endif // IDX_LIB_CODEGEN_CONTROLFLOW_H
