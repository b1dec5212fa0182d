# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Upstream's ops fail the call where they would be undefined, and the next call works."""

import numpy as np
import pytest

from arrays import INT64_MAX, INT64_MIN, assert_same, data, ids

on_cpu = pytest.mark.targets("reference", "cpu")


def fails(program, message, *arguments):
    with pytest.raises(ValueError, match=rf"^case\.mlir:\d+:\d+: '.*' op .*{message}"):
        program(*arguments)


def test_a_cast_to_a_static_shape(runner):
    program = runner.compile("""
      func.func @main(%x: tensor<?xf32>, %ids: tensor<1xi64>) -> tensor<1xf32> {
        %table = tensor.cast %x : tensor<?xf32> to tensor<1000xf32>
        %init = tensor.empty() : tensor<1xf32>
        %y = idx.gather %table[%ids] into %init : tensor<1000xf32>[tensor<1xi64>] into tensor<1xf32>
        return %y : tensor<1xf32>
      }""")
    x = data((1001,))
    for extent in [0, 4, 1001]:
        fails(program, f"extent 1000 on axis 0, .* has {extent}$", x[:extent], ids([999]))
    assert_same(program(x[:1000], ids([999])), x[999:1000])


def test_a_cast_to_a_static_layout(runner):
    program = runner.compile("""
      !any = memref<?x?xf32, strided<[?, ?]>>
      func.func @main(%x: !any, %y: memref<?x?xf32>) {
        %dense = memref.cast %x : !any to memref<?x?xf32>
        memref.copy %dense, %y : memref<?x?xf32> to memref<?x?xf32>
        return
      }""")
    x, y = data((4, 6)), np.zeros((4, 3), np.float32)
    fails(program, "stride 3 on axis 0, .* has 6$", x[:, :3], y)
    program(x[:, :3].copy(), y)
    assert_same(y, x[:, :3])


def test_collapsed_axes(runner):
    program = runner.compile("""
      !any = memref<?x?xf32, strided<[?, ?]>>
      !flat = memref<?xf32, strided<[?]>>
      func.func @main(%x: !any, %y: memref<?xf32>) {
        %flat = memref.collapse_shape %x [[0, 1]] : !any into !flat
        memref.copy %flat, %y : !flat to memref<?xf32>
        return
      }""")
    x, y = data((4, 6)), np.zeros(12, np.float32)
    fails(program, "stride 3 on axis 0 to join it to the next, but has 6$", x[:, :3], y)
    for view in [x[:, ::2], x[:1, :4], x[:, :1]]:
        program(view, y[: view.size])
        assert_same(y[: view.size], view.ravel())


SLICES = {
    "extract": """
      %part = tensor.extract_slice %x[%offset] [%size] [%step] : tensor<8xf32> to tensor<?xf32>
      %y = arith.negf %part : tensor<?xf32>""",
    "insert": """
      %e = tensor.empty(%size) : tensor<?xf32>
      %zero = arith.constant 0.0 : f32
      %part = linalg.fill ins(%zero : f32) outs(%e : tensor<?xf32>) -> tensor<?xf32>
      %all = tensor.insert_slice %part into %x[%offset] [%size] [%step]
          : tensor<?xf32> into tensor<8xf32>
      %y = tensor.cast %all : tensor<8xf32> to tensor<?xf32>""",
}


@pytest.mark.parametrize("name", SLICES)
def test_a_slice(runner, name):
    program = runner.compile(f"""
      func.func @main(%x: tensor<8xf32>, %offset: index, %size: index, %step: index)
          -> tensor<?xf32> {{
        {SLICES[name]}
        return %y : tensor<?xf32>
      }}""")
    x = np.arange(1, 9, dtype=np.float32)
    bad = [(6, 4, 1), (-1, 2, 1), (2**40, 1, 1), (1, 3, -1), (0, 5, 2**62), (7, 2, INT64_MIN)]
    for offset, size, step in [*bad, (INT64_MAX, 2, 1)]:
        message = f"extent 8 of axis 0, but has the offset {offset}, size {size} and stride {step}"
        fails(program, message, x, offset, size, step)
    with pytest.raises(ValueError, match="-1"):
        program(x, 4, -1, 1)
    for offset, size, step in [(4, 4, 1), (1, 3, 3), (7, 8, -1), (8, 0, 1), (7, 1, 99)]:
        picked = offset + step * np.arange(size)
        zeroed = np.where(np.isin(np.arange(8), picked), np.float32(0), x)
        assert_same(program(x, offset, size, step), -x[picked] if name == "extract" else zeroed)


def test_an_expanded_shape(runner):
    program = runner.compile("""
      func.func @main(%x: tensor<?xf32>, %m: index, %n: index) -> tensor<?x?xf32> {
        %y = tensor.expand_shape %x [[0, 1]] output_shape [%m, %n]
            : tensor<?xf32> into tensor<?x?xf32>
        %z = arith.negf %y : tensor<?x?xf32>
        return %z : tensor<?x?xf32>
      }""")
    x = data((12,))
    for extents in [(4, 4), (5, 2), (0, 12), (4, 2**62 + 3)]:
        fails(program, "must keep the number of elements, 12", x, *extents)
    fails(program, "no negative extent, but has -3", x, -3, -4)
    assert_same(program(x, 3, 4), -x.reshape(3, 4))
    assert program(x[:0], 5, 0).shape == (5, 0)


@on_cpu
def test_a_reshape(runner):
    program = runner.compile("""
      func.func @main(%x: tensor<?xf32>, %shape: tensor<2xindex>) -> tensor<?x4xf32> {
        %y = tensor.reshape %x(%shape) : (tensor<?xf32>, tensor<2xindex>) -> tensor<?x4xf32>
        return %y : tensor<?x4xf32>
      }""")
    x = data((12,))
    fails(program, "number of elements, 12, but has extents for 400", x, ids([100, 4]))
    fails(program, "extent 4 on axis 1, .* has 6", x, ids([2, 6]))
    assert_same(program(x, ids([3, 4])), x.reshape(3, 4))


# Each reads `%x[%i]` into `%value`, and fails for the index 8.
READS = {
    "extract": "%value = tensor.extract %x[%i] : tensor<8xf32>",
    "insert": """
      %c3 = arith.constant 3 : index
      %third = tensor.extract %x[%c3] : tensor<8xf32>
      %new = tensor.insert %third into %x[%i] : tensor<8xf32>
      %value = tensor.extract %new[%c3] : tensor<8xf32>""",
    "affine": "%value = affine.load %memory[symbol(%i)] : memref<8xf32>",
    "vector": """
      %pair = vector.load %memory[%i] : memref<8xf32>, vector<2xf32>
      %value = vector.extract %pair[0] : f32 from vector<2xf32>""",
    "affine-vector": """
      %pair = affine.vector_load %memory[symbol(%i)] : memref<8xf32>, vector<2xf32>
      %value = vector.extract %pair[0] : f32 from vector<2xf32>""",
    "in-a-body": """
      %e = tensor.empty() : tensor<f32>
      %one = linalg.generic {indexing_maps = [affine_map<() -> ()>], iterator_types = []}
          outs(%e : tensor<f32>) {
      ^bb0(%old: f32):
        %read = memref.load %memory[%i] : memref<8xf32>
        linalg.yield %read : f32
      } -> tensor<f32>
      %value = tensor.extract %one[] : tensor<f32>""",
}


@on_cpu
@pytest.mark.parametrize("name", READS)
def test_an_element(runner, name):
    program = runner.compile(f"""
      func.func @main(%x: tensor<8xf32>, %memory: memref<8xf32>, %i: index) -> tensor<1xf32> {{
        {READS[name]}
        %y = tensor.splat %value : tensor<1xf32>
        return %y : tensor<1xf32>
      }}""")
    x = data((8,))
    for index in [8, -1, 2**40]:
        fails(program, f"(index|offset) {index}[ ,]", x, x, index)
    assert_same(program(x, x, 3), x[3:4])


def _truncating(x, y):
    return np.sign(x) * np.sign(y) * (abs(x) // abs(y))


DIVISIONS = {
    "divsi": _truncating,
    "remsi": np.fmod,
    "floordivsi": np.floor_divide,
    "ceildivsi": lambda x, y: -(-x // y),
    "divui": np.floor_divide,
    "remui": np.remainder,
    "ceildivui": lambda x, y: (x + y - 1) // y,
}


def divide(runner, name, element):
    return runner.compile(f"""
      func.func @main(%x: tensor<?x{element}>, %y: tensor<?x{element}>) -> tensor<?x{element}> {{
        %z = arith.{name} %x, %y : tensor<?x{element}>
        return %z : tensor<?x{element}>
      }}""")


@pytest.mark.parametrize("name", DIVISIONS)
def test_a_divisor_of_0(runner, name):
    program, signs = divide(runner, name, "i32"), [1, -1 if "si" in name else 1]
    x, y = ids([7, 9, 0, 100, 5] * 2, "i32"), ids(np.outer(signs, [4, 5, 3, 1, 2]).ravel(), "i32")
    fails(program, "must not divide by 0", x, np.where(np.arange(10) == 9, 0, y))
    assert_same(program(x, y), DIVISIONS[name](x, y))


@pytest.mark.parametrize(("element", "least"), [("i8", -128), ("i64", INT64_MIN)])
def test_the_least_integer_by_minus_1(runner, element, least):
    x, y = ids([least, least, 7], element), ids([-1, 2, -1], element)
    fails(divide(runner, "divsi", element), f"least integer of {element[1:]} bits by -1", x, y)
    assert_same(divide(runner, "remsi", element)(x, y), np.zeros_like(x))


def test_a_division_that_is_fused_into_a_scatter(runner):
    program = runner.compile("""
      !data = tensor<300x4xi32>
      func.func @main(%x: !data, %y: !data, %ids: tensor<300xi64>) -> tensor<2x4xi32> {
        %rests = arith.remsi %x, %y : !data
        %init = tensor.empty() : tensor<2x4xi32>
        %sums = idx.scatter_add %rests into %init[%ids] zero_init
            : !data into tensor<2x4xi32>[tensor<300xi64>]
        return %sums : tensor<2x4xi32>
      }""")
    x, y, index = np.full((300, 4), 7, np.int32), np.full((300, 4), 5, np.int32), np.arange(300) % 2
    assert_same(program(x, y, index), np.full((2, 4), 300, np.int32))
    y[123, 2] = 0
    fails(program, "must not divide by 0", x, y, index)


# Each makes `%size`, which is 4 if `%n` is 2, and fails if that is 0.
SCALARS = {
    "arith": "%size = arith.divui %c8, %n : index",
    "index": "%size = index.ceildivs %c8, %n",
    "affine": "%size = affine.apply affine_map<()[n] -> (8 floordiv n)>()[%n]",
    "delinearize": "%size, %rest = affine.delinearize_index %c8 into (%n) : index, index",
    "vector": """
      %eights = arith.constant dense<8> : vector<2xindex>
      %both = vector.from_elements %c8, %n : vector<2xindex>
      %sizes = arith.divsi %eights, %both : vector<2xindex>
      %size = vector.extract %sizes[1] : index from vector<2xindex>""",
    "affine-if": """
      %size = affine.if affine_set<(i)[n] : (i mod n == 0)>(%c8)[%n] -> index {
        %c4 = arith.constant 4 : index
        affine.yield %c4 : index
      } else {
        affine.yield %c0 : index
      }""",
    "affine-parallel": """
      %count = affine.parallel (%i) = (0) to (8 floordiv symbol(%n)) reduce ("addi") -> i64 {
        %one = arith.constant 1 : i64
        affine.yield %one : i64
      }
      %size = arith.index_cast %count : i64 to index""",
    "parallel-step": """
      %c1 = arith.constant 1 : index
      %size = scf.parallel (%i) = (%c0) to (%c8) step (%n) init (%c0) -> index {
        scf.reduce(%c1 : index) {
        ^bb0(%left: index, %right: index):
          %sum = arith.addi %left, %right : index
          scf.reduce.return %sum : index
        }
      }""",
    "step": """
      %size = scf.for %i = %c0 to %c8 step %n iter_args(%count = %c0) -> index {
        %c1 = arith.constant 1 : index
        %more = arith.addi %count, %c1 : index
        scf.yield %more : index
      }""",
}


@pytest.mark.parametrize("name", SCALARS)
def test_scalar_code(runner, name):
    program = runner.compile(f"""
      func.func @main(%x: tensor<8xf32>, %n: index) -> tensor<?xf32> {{
        %c0 = arith.constant 0 : index
        %c8 = arith.constant 8 : index
        {SCALARS[name]}
        %y = tensor.extract_slice %x[0] [%size] [1] : tensor<8xf32> to tensor<?xf32>
        return %y : tensor<?xf32>
      }}""")
    x = data((8,))
    fails(program, "(divide by|but has) 0", x, 0)
    assert_same(program(x, 2), x[:4])


def test_an_axis(runner):
    program = runner.compile("""
      func.func @main(%x: tensor<?x?xf32>, %axis: index) -> tensor<?xf32> {
        %n = tensor.dim %x, %axis : tensor<?x?xf32>
        %one = arith.constant 1.0 : f32
        %e = tensor.empty(%n) : tensor<?xf32>
        %y = linalg.fill ins(%one : f32) outs(%e : tensor<?xf32>) -> tensor<?xf32>
        return %y : tensor<?xf32>
      }""")
    fails(program, "below the rank 2, but has 2", data((2, 3)), 2)
    assert program(data((2, 3)), 1).tolist() == [1, 1, 1]


def test_operands_of_a_concatenation(runner):
    program = runner.compile("""
      !any = tensor<?x?xf32>
      func.func @main(%x: !any, %y: !any) -> !any {
        %z = tensor.concat dim(0) %x, %y : (!any, !any) -> !any
        return %z : !any
      }""")
    x = data((2, 3))
    for other in [(1, 2), (1, 4)]:
        fails(program, "extent", x, data(other))
    assert_same(program(x, x[:1]), np.concatenate([x, x[:1]]))


JOINS = {
    "concat": "tensor.concat dim(0) %x, %x : (tensor<?xf32>, tensor<?xf32>) -> tensor<8xf32>",
    "pad": """tensor.pad %x low[0] high[4] {
      ^bb0(%i: index):
        tensor.yield %zero : f32
      } : tensor<?xf32> to tensor<8xf32>""",
}


@pytest.mark.parametrize("name", JOINS)
def test_an_extent_that_only_the_result_states(runner, name):
    program = runner.compile(f"""
      func.func @main(%x: tensor<?xf32>) -> tensor<8xf32> {{
        %zero = arith.constant 0.0 : f32
        %y = {JOINS[name]}
        return %y : tensor<8xf32>
      }}""")
    x = data((4,))
    fails(program, "extent 8 on axis 0", x[:2])
    assert_same(program(x), np.concatenate([x, x if name == "concat" else np.zeros_like(x)]))
