# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""A source that would crash or hang MLIR is refused, and one within the limits compiles."""

import numpy as np
import pytest

import idx

MANY = 100_000


def holding(attribute):
    return f"func.func @main() attributes {{a = {attribute}}} {{ return }}"


def affine(expression):
    return holding(f"affine_map<(d0, d1)[s0] -> ({expression})>")


def aliases(name, first, step, count):
    """Defines `name` by `count` steps, in which `@` stands for the alias before."""
    steps = [first, *(step.replace("@", f"{name}{number}") for number in range(count))]
    names = [*(f"{name}{number}" for number in range(count)), name]
    return "".join(f"{alias} = {value}\n" for alias, value in zip(names, steps, strict=True))


def types(step, count):
    return aliases("!t", "i1", step, count) + holding("!t")


def attributes(step, count):
    return aliases("#a", "unit", step, count) + holding("#a")


def locations(step, count):
    return aliases("#l", 'loc("f":1:1)', step, count) + "func.func @main() { return loc(#l) }"


def returning(constant, tensor):
    return f"""func.func @main() -> {tensor} {{
      %0 = arith.constant {constant} : {tensor}
      return %0 : {tensor}
    }}"""


def loading(value, extent):
    memref = f"memref<{extent}xf32>"
    return f"""memref.global "private" constant @g : {memref} = {value}
    func.func @main(%i: index) -> tensor<f32> {{
      %0 = memref.get_global @g : {memref}
      %1 = memref.load %0[%i] : {memref}
      %2 = tensor.from_elements %1 : tensor<f32>
      return %2 : tensor<f32>
    }}"""


TOO_DEEP, TOO_LARGE = "must nest at most 1000 deep", "parts once its aliases are spelled out"
# Which limit comes first depends on how fast the machine is.
TOO_LONG = "must nest|in proportion to its length"

REFUSED = {
    "minus signs": (lambda: affine("-" * 100 * MANY + "d0"), "KiB of stack"),
    "a sum": (lambda: affine("d0 + d1 + " * 501 + "d0"), f"the attribute 'a' {TOO_DEEP}"),
    "a long sum": (lambda: affine("d0 + d1 + " * MANY + "d0"), TOO_LONG),
    "a long product": (lambda: affine("d0" + " * s0" * MANY), TOO_LONG),
    "types": (lambda: types("tuple<@>", MANY), TOO_DEEP),
    "attributes": (lambda: attributes("[@]", MANY), TOO_DEEP),
    "locations": (lambda: locations('loc("n"(@))', MANY), f"a location {TOO_DEEP}"),
    "doubling types": (lambda: types("tuple<@, @>", 100), TOO_LARGE),
    "doubling attributes": (lambda: attributes("[@, @]", 100), TOO_LARGE),
    "doubling locations": (lambda: locations("loc(callsite(@ at @))", 100), TOO_LARGE),
    "a type in an error": (
        lambda: (
            aliases("!t", "i1", "tuple<@, @>", 100)
            + "func.func @main(%x: !t) { %0 = arith.addi %x, %x : i32 return }"
        ),
        TOO_LARGE,
    ),
    "a rank": (lambda: holding(f"tensor<{'1x' * 65}f32>"), "rank of at most 64, but has 65"),
    "a dynamic rank": (lambda: holding(f"tensor<{'?x' * MANY}f32>"), f"but has {MANY}"),
    "a static rank": (lambda: holding(f"tensor<{'1x' * 10 * MANY}f32>"), "a huge rank"),
    "a sparse constant": (
        lambda: returning("sparse<[[0, 1]], [2.0]>", "tensor<1000000x1000000xf32>"),
        "a sparse constant .* at most 67108864 elements, but has .*1000000x1000000xf32",
    ),
    "a splat": (lambda: returning("dense<2>", f"tensor<{10**12}xui8>"), "a splat constant"),
    "a global": (lambda: loading("dense<2.0>", 10**12), "a splat constant"),
    "a resource": (
        lambda: returning("dense_resource<absent>", f"tensor<{10**12}xf32>"),
        "resource does not exist",
    ),
    "no name": (lambda: 'func.func @""() { return }', "the name of a public function"),
}

ACCEPTED = {
    "minus signs": lambda: affine("-" * 1000 + "d0"),
    "parentheses": lambda: affine("d0 + 2 * -(" * 197 + "d1" + ")" * 197),
    "a sum": lambda: affine("d0 + d1 + " * 490 + "d0"),
    "types": lambda: types("tuple<@>", 990),
    "locations": lambda: locations('loc(callsite("g":2:2 at @))', 990),
    "a rank": lambda: holding(f"tensor<{'1x' * 64}f32>"),
    "a long list": lambda: holding("[" + "unit, " * 2**20 + "unit]"),
    "a type that holds itself": lambda: holding('!llvm.struct<"s", (struct<"s">)>'),
    "regions": lambda: (
        "func.func @main() { %c = arith.constant true "
        + "scf.if %c { " * 199
        + "} " * 199
        + "return }"
    ),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refused(name):
    make, message = REFUSED[name]
    with pytest.raises(idx.CompileError, match=message):
        idx.compile(make())


@pytest.mark.parametrize("name", ACCEPTED)
def test_accepted(name):
    assert idx.compile(ACCEPTED[name]())() is None


def test_a_sparse_constant_with_many_values():
    expected = np.zeros((1024, 1024), np.float32)
    points = np.divmod(np.arange(20_000) * 37, 1024)
    expected[points] = values = np.arange(1.0, 20_001)
    constant = f"sparse<{np.transpose(points).tolist()}, {values.tolist()}>"
    found = idx.compile(returning(constant, "tensor<1024x1024xf32>"))()
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize(
    ("constant", "tensor", "expected"),
    [
        ("sparse<>", "2xi32", [0, 0]),
        ("sparse<1, 5>", "2x2xi64", [[0, 0], [0, 5]]),
        ("sparse<[2, 0], 7>", "3xui8", [7, 0, 7]),
        ("sparse<[[1], [1]], [3, 4]>", "2xindex", [0, 3]),
        ("sparse<[[1]], [true]>", "2xi1", [False, True]),
        ("sparse<[[0]], [(1.0, 2.0)]>", "2xcomplex<f32>", [1 + 2j, 0]),
    ],
)
def test_the_forms_of_a_sparse_constant(constant, tensor, expected):
    assert idx.compile(returning(constant, f"tensor<{tensor}>"))().tolist() == expected


def test_zeros_may_be_many():
    assert idx.compile(loading("dense<0.0>", 2**26 + 1))(2**26) == 0
