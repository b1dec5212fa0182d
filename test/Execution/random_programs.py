# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Random programs of ops, branches, loops and calls, each with its meaning in NumPy.

All tensors have one type, so any can stand anywhere, and many compete for one buffer.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from random_draws import between, chance, one_of, start, weighted

IDS, MASK = np.array([3, 0, 0, 2]), np.array([True, False, False, True])
_SCALARS = "%ids: tensor<4xi64>, %mask: tensor<4xi1>, %n: index"


def _scatter_add(updates, dest):
    sums = dest.copy()
    np.add.at(sums, IDS, updates)
    return sums


# Each takes two tensors. Most only write the second, whose value must still survive.
_OPS = {
    "arith.addi {}, {} : !t": np.add,
    "arith.muli {}, {} : !t": np.multiply,
    "arith.constant dense<[5, 7, 11, 13]> : !t": lambda x, y: np.int32([5, 7, 11, 13]),
    "tensor.extract_slice {}[0] [4] [1] : !t to !t": lambda x, y: x,
    "linalg.copy ins({} : !t) outs({} : !t) -> !t": lambda x, y: x,
    "idx.gather {}[%ids] into {} : !t[tensor<4xi64>] into !t": lambda x, y: x[IDS],
    "idx.scatter_add {} into {}[%ids] : !t into !t[tensor<4xi64>]": _scatter_add,
    "idx.scatter_add {} into {}[%ids] zero_init : !t into !t[tensor<4xi64>]": (
        lambda x, y: _scatter_add(x, 0 * y)
    ),
    "idx.index_put_grad {}[%ids] x_grad({} : !t) : !t[tensor<4xi64>]": (
        lambda x, y: x * ~np.isin(range(4), IDS)
    ),
    "idx.strided_slice_grad {} into {}[::-1] : !t into !t": lambda x, y: x[::-1],
    "idx.select_grad %mask, {} x_grad({} : !t) : tensor<4xi1>, !t": lambda x, y: x * MASK,
}


@dataclass
class Code:
    text: str
    results: list[str]
    # Takes the values by name, `%n` among them, and returns those of `results`.
    evaluate: Callable[[dict], list]

    def __call__(self, values, names=(), arguments=()):
        return self.evaluate(values | dict(zip(names, arguments, strict=True)))


def _list(names):
    return ", ".join(names)


def _types(names):
    return _list("!t" for _ in names)


class _Writer:
    def __init__(self):
        self.numbers, self.functions = itertools.count(), []

    def names(self, count):
        return [f"%v{next(self.numbers)}" for _ in range(count)]

    def pick(self, visible, count):
        return [one_of(visible[-3:] if chance(0.5) else visible) for _ in range(count)]

    def block(self, visible, count, depth, terminator="scf.yield"):
        visible, steps = list(visible), []
        for _ in range(between(0, 3 * depth + 2)):
            nesting = dict.fromkeys([self.branch, self.switch, self.loop, self.call], depth)
            steps.append(weighted({self.op: 16} | nesting)(visible, depth - 1))
            visible += steps[-1].results
        results = self.pick(visible, count)

        def evaluate(values):
            for step in steps:
                values.update(zip(step.results, step(values), strict=True))
            return [values[name] for name in results]

        lines = [f"{_list(step.results)} = {step.text}" for step in steps]
        lines.append(f"{terminator} {_list(results)} : {_types(results)}")
        return Code("\n".join(["{", *lines, "}"]), results, evaluate)

    def op(self, visible, depth):
        syntax, (x, y) = one_of(_OPS), self.pick(visible, 2)
        return Code(syntax.format(x, y), self.names(1), lambda at: [_OPS[syntax](at[x], at[y])])

    def branch(self, visible, depth):
        results = self.names(between(1, 2))
        one, other = (self.block(visible, len(results), depth) for _ in range(2))
        text = f"scf.if %is_one -> ({_types(results)}) {one.text} else {other.text}"
        return Code(text, results, lambda at: (one if at["%n"] == 1 else other)(at))

    def switch(self, visible, depth):
        results = self.names(between(1, 2))
        cases = [self.block(visible, len(results), depth) for _ in range(3)]
        text = "scf.index_switch %n -> {} case 0 {} case 1 {} default {}".format(
            _types(results), *(case.text for case in cases)
        )
        return Code(text, results, lambda at: cases[min(at["%n"], 2)](at))

    def loop(self, visible, depth):
        carried = self.names(between(1, 3))
        inits = self.pick(visible, len(carried))
        body = self.block(visible + carried, len(carried), depth)

        def evaluate(values):
            state = [values[name] for name in inits]
            for _ in range(values["%n"]):
                state = body(values, carried, state)
            return state

        pairs = _list(map(" = ".join, zip(carried, inits, strict=True)))
        header = f"scf.for {self.names(1)[0]} = %c0 to %n step %c1 iter_args({pairs})"
        return Code(f"{header} -> ({_types(inits)}) {body.text}", self.names(len(inits)), evaluate)

    def function(self, name, parameters, count, depth):
        body = self.block(parameters, count, depth, "return")
        signature = _list([*(f"{one}: !t" for one in parameters), _SCALARS])
        self.functions.append(
            f"func.func {name}({signature}) -> ({_types(body.results)}) {{\n"
            "%c0 = arith.constant 0 : index\n"
            "%c1 = arith.constant 1 : index\n"
            f"%is_one = arith.cmpi eq, %n, %c1 : index{body.text[1:]}"
        )
        return lambda n, arguments: body({"%n": n}, parameters, arguments)

    def call(self, visible, depth):
        name, arguments = f"@f{next(self.numbers)}", self.pick(visible, 2)
        results = self.names(between(1, 3))
        callee = self.function(f"private {name}", self.names(2), len(results), depth)
        text = (
            f"func.call {name}({_list(arguments)}, %ids, %mask, %n) "
            f": (!t, !t, tensor<4xi64>, tensor<4xi1>, index) -> ({_types(results)})"
        )
        return Code(text, results, lambda at: callee(at["%n"], [at[one] for one in arguments]))


def draw_program(seed):
    """Returns the text of `@main(x, y, IDS, MASK, n)`, and its three results by `n, [x, y]`."""
    start(seed)
    writer = _Writer()
    evaluate = writer.function("@main", writer.names(2), count=3, depth=3)
    return "\n".join(["!t = tensor<4xi32>", *writer.functions]), evaluate
