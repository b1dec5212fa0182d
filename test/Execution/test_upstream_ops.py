# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Upstream's gathers, scatters and gradients as idx ops, and `linalg.index`."""

import numpy as np
import pytest

from arrays import ELEMENTS, assert_all_same, assert_same, bits, data, ids, mask, rng
from opt import run_opt

pytestmark = pytest.mark.targets("cpu", "cuda-sim", "cuda", "xpu-sim:kl3", "xpu")
on_cpu = pytest.mark.targets("cpu")
on_gpus = pytest.mark.targets("cuda-sim", "cuda")


def tensor(shape, element="f32"):
    return f"tensor<{'x'.join([*map(str, shape), element])}>"


def function(parameters, results, body):
    """The body takes `%a0`, `%a1` and so on, and defines `%r0`, `%r1` and so on."""
    signature = ", ".join(f"%a{n}: {type}" for n, type in enumerate(parameters))
    names, types = ", ".join(f"%r{n}" for n in range(len(results))), ", ".join(results)
    return f"func.func @main({signature}) -> ({types}) {{\n{body}\nreturn {names} : {types}\n}}"


class Indexing:
    """A `tensor.gather` and a `tensor.scatter` with one set of distinct tuples."""

    def __init__(self, shape, dims, batch, reduced, dynamic=False, element="f32", index="index"):
        extents = [shape[dim] for dim in dims]
        rows = rng.permutation(np.prod(extents))[: np.prod(batch, dtype=int)].reshape(batch)
        self.tuples = np.stack(np.unravel_index(rows, extents), -1)
        self.tuples = self.tuples.astype(ELEMENTS.get(index, np.int64))
        self.dims, self.table = list(dims), bits(shape, element)

        def addressed(batch, shape):
            kept = [1 if axis in dims else n for axis, n in enumerate(shape)]
            return (*batch, *(n for axis, n in enumerate(kept) if not (reduced and axis in dims)))

        self.updates = bits(addressed(batch, shape), element)
        if dynamic:
            batch, shape = "?" * len(batch), "?" * len(shape)
        table, tuples = tensor(shape, element), tensor((*batch, len(dims)), index)
        rows = tensor(addressed(batch, shape), element)
        self.text = function(
            [table, tuples, rows],
            [rows, table],
            f"""%r0 = tensor.gather %a0[%a1] gather_dims({self.dims})
                    : ({table}, {tuples}) -> {rows}
                %r1 = tensor.scatter %a2 into %a0[%a1] scatter_dims({self.dims}) unique
                    : ({rows}, {table}, {tuples}) -> {table}""",
        )

    def check(self, program):
        scattered = self.table.copy()
        front = np.moveaxis(scattered, self.dims, range(len(self.dims)))
        key = (*np.moveaxis(self.tuples, -1, 0), ...)
        gathered = front[key].copy()
        front[key] = self.updates.reshape(gathered.shape)
        expected = [gathered.reshape(self.updates.shape), scattered]
        assert_all_same(program(self.table, self.tuples, self.updates), expected)


# The table's shape, the addressed axes, the tuples' shape, and whether the rank is reduced.
INDEXINGS = {
    "rows": lambda: Indexing((7, 8), [0], (2, 3), reduced=True),
    "leading-kept": lambda: Indexing((3, 4, 5), [0, 1], (6,), False, dynamic=True, index="i32"),
    "columns": lambda: Indexing((4, 9), [1], (5,), reduced=True, element="f16", index="i8"),
    "apart-kept": lambda: Indexing((3, 4, 5, 2), [0, 2], (2, 3), reduced=False, element="i1"),
    "apart-dynamic": lambda: Indexing((2, 3, 4, 5, 2), [1, 3], (7,), reduced=True, dynamic=True),
    "last-dynamic-kept": lambda: Indexing((2, 3, 4), [2], (1, 3), reduced=False, dynamic=True),
    "one-element": lambda: Indexing((3, 4), [0, 1], (), reduced=False),
    "one-column": lambda: Indexing((3, 4), [1], (), reduced=True, element="complex<f32>"),
    "no-tuples": lambda: Indexing((3, 4), [1], (0,), reduced=False),
}


@pytest.mark.parametrize("name", INDEXINGS)
def test_tensor_gather_and_scatter(runner, name):
    indexing = INDEXINGS[name]()
    indexing.check(runner.compile(indexing.text))


@pytest.mark.parametrize("dim", [0, 1])
def test_a_negative_or_large_index_is_an_error(runner, dim):
    indexing = Indexing((4, 4), [dim], (3,), reduced=True)
    program = runner.compile(indexing.text)
    for bad in [-1, 4]:
        with pytest.raises(IndexError, match=rf"index {bad} is out of range for axis {dim}"):
            program(indexing.table, ids([[0], [bad], [2]]), indexing.updates)


@on_cpu
@pytest.mark.parametrize("mode", ["clamp", "drop"])
def test_the_option_for_a_bad_index(runner, mode):
    indexing = Indexing((3, 4), [1], (3,), reduced=True)
    table, updates = indexing.table, indexing.updates
    text = run_opt(indexing.text, f"--convert-tensor-to-idx=out-of-bounds={mode}")
    gathered, scattered = table.T[[0, 2, 3]], table.copy()
    if mode == "drop":
        gathered[[0, 2]] = 0
    scattered[:, 2] = updates[1]
    results = runner.compile(text)(table, ids([[-1], [2], [4]]), updates)
    assert_all_same(results, [gathered, scattered])


@pytest.mark.parametrize(
    "shapes",
    [("2x5x4", "2x3", "2x3x4"), ("?x?x?", "?x?", "?x?x?"), ("2x?x?", "?x3", "?x?x4")],
    ids=["static", "dynamic", "mixed"],
)
def test_tosa_gather(runner, shapes):
    table, index, rows = map(tensor, [[shape] for shape in shapes], ["f32", "i32", "f32"])
    body = f"%r0 = tosa.gather %a0, %a1 : ({table}, {index}) -> {rows}"
    program = runner.compile(function([table, index], [rows], body))
    values, index = bits((2, 5, 4)), ids([[4, 0, 4], [1, 3, 2]], "i32")
    assert_same(program(values, index), np.take_along_axis(values, index[..., None], 1))
    with pytest.raises(IndexError, match="index -1 "):
        program(values, index - 1)


def raised(text, op):
    text = run_opt(text, "--convert-tensor-to-idx")
    assert text.count(f"idx.{op}") == 1
    return text


def test_a_slice_inserted_into_zeros(runner):
    text = """
      func.func @main(%grad: tensor<3x2xf32>) -> tensor<6x4x7xf32> {
        %zeros = arith.constant dense<0.0> : tensor<6x4x7xf32>
        %r = tensor.insert_slice %grad into %zeros[1, 3, 2] [3, 1, 2] [2, 5, 4]
            : tensor<3x2xf32> into tensor<6x4x7xf32>
        return %r : tensor<6x4x7xf32>
      }"""
    grad, expected = bits((3, 2)), np.zeros((6, 4, 7), np.float32)
    expected[1::2, 3, 2::4] = grad
    assert_same(runner.compile(raised(text, "strided_slice_grad"))(grad), expected)


def test_a_dynamic_slice_inserted_into_zeros(runner):
    text = """
      func.func @main(%grad: tensor<?xf32>, %n: index, %first: index) -> tensor<?xf32> {
        %c0 = arith.constant 0 : index
        %zero = arith.constant 0.0 : f32
        %size = tensor.dim %grad, %c0 : tensor<?xf32>
        %e = tensor.empty(%n) : tensor<?xf32>
        %zeros = linalg.fill ins(%zero : f32) outs(%e : tensor<?xf32>) -> tensor<?xf32>
        %r = tensor.insert_slice %grad into %zeros[%first] [%size] [3]
            : tensor<?xf32> into tensor<?xf32>
        return %r : tensor<?xf32>
      }"""
    program = runner.compile(raised(text, "strided_slice_grad"))
    for size, n, first in [(3, 7, 0), (3, 20, 2), (1, 5, 4), (0, 5, 0), (0, 5, 2)]:
        grad, expected = bits((size,)), np.zeros(n, np.float32)
        expected[first::3][:size] = grad
        assert_same(program(grad, n, first), expected)


def generic_selects(cond_type, cond_map):
    return "%zero = arith.constant 0.0 : f32\n" + "\n".join(
        f"""%r{n} = linalg.generic {{
                indexing_maps = [affine_map<(i, j) -> ({cond_map})>, #all, #all],
                iterator_types = ["parallel", "parallel"]}}
                ins(%a0, %a1 : {cond_type}, !t) outs(%zeros : !t) {{
            ^bb0(%c: i1, %g: f32, %unused: f32):
              %s = arith.select %c, {sides} : f32
              linalg.yield %s : f32
            }} -> !t"""
        for n, sides in enumerate(["%g, %zero", "%zero, %g"])
    )


def selects(template):
    sides = ["%a1, %zeros", "%zeros, %a1"]
    return "\n".join(f"%r{n} = " + template.format(one) for n, one in enumerate(sides))


# The condition's shape, how NumPy broadcasts it, whether the pair is raised, and the pair.
SELECTS = {
    "arith": ((4, 4), None, True, selects("arith.select %a0, {} : tensor<4x4xi1>, !t")),
    "tosa": ((4, 1), None, True, selects("tosa.select %a0, {} : (tensor<4x1xi1>, !t, !t) -> !t")),
    "named": (
        (4, 4),
        None,
        True,
        selects("linalg.select ins(%a0, {} : tensor<4x4xi1>, !t, !t) outs(%zeros : !t) -> !t"),
    ),
    "by-column": ((4,), None, True, generic_selects("tensor<4xi1>", "j")),
    "by-unit-row": ((4, 1), None, True, generic_selects("tensor<4x1xi1>", "i, 0")),
    "by-row": ((4,), lambda cond: cond[:, None], False, generic_selects("tensor<4xi1>", "i")),
    "transposed": ((4, 4), np.transpose, False, generic_selects("tensor<4x4xi1>", "j, i")),
    "first-row": ((4, 4), lambda cond: cond[0], False, generic_selects("tensor<4x4xi1>", "0, j")),
}


@on_cpu
@pytest.mark.parametrize("name", SELECTS)
def test_a_pair_of_selects(runner, name):
    shape, spread, is_raised, body = SELECTS[name]
    text = "!t = tensor<4x4xf32>\n#all = affine_map<(i, j) -> (i, j)>\n" + function(
        [tensor(shape, "i1"), "!t"],
        ["!t", "!t"],
        f"%zeros = arith.constant dense<0.0> : !t\n{body}",
    )
    text = run_opt(text, "--convert-tensor-to-idx")
    assert ("idx.select_grad" in text) == is_raised
    cond, grad = np.arange(np.prod(shape)).reshape(shape) % 3 == 1, bits((4, 4))
    cond.flat[-2] = True
    full = spread(cond) if spread else cond
    expected = [np.where(full, grad, 0), np.where(full, 0, grad)]
    assert_all_same(runner.compile(text)(cond, grad), expected)


def test_a_dynamic_pair_of_selects(runner):
    body = """%c0 = arith.constant 0 : index
        %zero = arith.constant 0.0 : f32
        %n = tensor.dim %a1, %c0 : tensor<?xf32>
        %zeros = tensor.splat %zero[%n] : tensor<?xf32>
        """ + selects("arith.select %a0, {} : tensor<?xi1>, tensor<?xf32>")
    text = function(["tensor<?xi1>", "tensor<?xf32>"], ["tensor<?xf32>"] * 2, body)
    program = runner.compile(raised(text, "select_grad"))
    for count in [0, 1, 37]:
        cond, grad = mask((count,)), bits((count,))
        assert_all_same(program(cond, grad), [np.where(cond, grad, 0), np.where(cond, 0, grad)])


def coordinates(shape, axes, element="i32", out_map="i, j, k"):
    """`%a0` plus the coordinates along `axes`, each times its own power of 100."""
    type = tensor(shape, element)
    steps = "".join(
        f"""%i{n} = linalg.index {axis} : index
            %c{n} = arith.constant {100**axis} : index
            %p{n} = arith.muli %i{n}, %c{n} : index
            %t{n} = arith.index_cast %p{n} : index to {element}
            %s{n + 1} = arith.addi %s{n}, %t{n} : {element}
        """
        for n, axis in enumerate(axes)
    )
    map = f"affine_map<(i, j, k) -> ({out_map})>"
    body = f"""%r0 = linalg.generic {{indexing_maps = [{map}, {map}],
            iterator_types = ["parallel", "parallel", "parallel"]}}
            ins(%a0 : {type}) outs(%a0 : {type}) {{
        ^bb0(%s0: {element}, %unused: {element}):
          {steps}
          linalg.yield %s{len(axes)} : {element}
        }} -> {type}"""
    return function([type], [type], body)


def with_coordinates(values, axes):
    grid = np.indices(values.shape)
    return (values + sum(grid[axis] * 100**axis for axis in axes)).astype(values.dtype)


@on_gpus
@pytest.mark.parametrize(
    ("shape", "axes", "element"),
    [
        ((3, 5, 8), [0, 1, 2], "i32"),
        # The axes whose coordinates are not used may merge, and a vector may span them.
        ((3, 4, 6), [0], "i32"),
        ((3, 5, 32), [2], "i8"),
        ((4, 8, 1), [1, 2], "i16"),
        ((2, 2, 2), [1, 1], "i16"),
        # Narrow loads of this many scalars pass through shared memory.
        ((8, 700, 3), [1, 2], "i16"),
    ],
    ids=str,
)
def test_linalg_index(runner, shape, axes, element):
    values = bits(shape, element)
    program = runner.compile(coordinates(shape, axes, element))
    assert_same(program(values), with_coordinates(values, axes))


@pytest.mark.parametrize("axes", [[0, 1, 2], [1]], ids=str)
def test_linalg_index_with_dynamic_extents(runner, axes):
    program = runner.compile(coordinates("???", axes))
    for shape in [(3, 5, 8), (2, 3, 7), (5, 4, 1), (1, 1, 1), (2, 0, 4), (2, 40, 36)]:
        values = bits(shape, "i32")
        assert_same(program(values), with_coordinates(values, axes))


@on_gpus
def test_linalg_index_counts_loops_and_not_the_axes_of_a_result(runner):
    program, values = (
        runner.compile(coordinates((4, 3, 8), [0, 2], out_map="k, j, i")),
        bits((4, 3, 8), "i32"),
    )
    assert_same(program(values), with_coordinates(values.T, [0, 2]).T)


@pytest.mark.parametrize("clauses", ["", "relaxed"])
def test_linalg_index_in_the_updates_of_a_scatter(runner, clauses):
    program = runner.compile(f"""
      !u = tensor<40x8xf32>
      func.func @main(%dest: tensor<5x8xf32>, %ids: tensor<40xi64>) -> tensor<5x8xf32> {{
        %e = tensor.empty() : !u
        %updates = linalg.generic {{indexing_maps = [affine_map<(i, j) -> (i, j)>],
            iterator_types = ["parallel", "parallel"]}} outs(%e : !u) {{
        ^bb0(%unused: f32):
          %i = linalg.index 0 : index
          %j = linalg.index 1 : index
          %product = arith.muli %i, %j : index
          %integer = arith.index_cast %product : index to i32
          %real = arith.sitofp %integer : i32 to f32
          linalg.yield %real : f32
        }} -> !u
        %sums = idx.scatter_add %updates into %dest[%ids] {clauses}
            : !u into tensor<5x8xf32>[tensor<40xi64>]
        return %sums : tensor<5x8xf32>
      }}""")
    dest, index = data((5, 8)), rng.integers(0, 5, 40)
    expected = dest.copy()
    np.add.at(expected, index, np.outer(range(40), range(8)))
    assert_same(program(dest, index), expected)
