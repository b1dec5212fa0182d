# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The functions that kernels compute themselves, over the whole range of each type."""

import math

import ml_dtypes
import numpy as np
import pytest

from arrays import rng
from runner import Runner

pytestmark = pytest.mark.targets("cpu", "cuda-sim", "cuda")

TYPES = {"f32": np.float32, "f16": np.float16, "bf16": ml_dtypes.bfloat16}

# Each with its greatest error, in units of the last place.
FUNCTIONS = {
    "cos": (np.cos, 1),
    "erf": (np.vectorize(math.erf), 4),
    "exp": (np.exp, 5),
    "expm1": (np.expm1, 6),
    "log": (np.log, 2),
    "log1p": (np.log1p, 4),
    "log2": (np.log2, 3),
    "sin": (np.sin, 1),
    "tanh": (np.tanh, 6),
}

SPECIAL = [
    0,
    1e-45,
    1e-40,
    2**-126,
    0.5,
    1,
    2,
    2.5,
    3,
    9,
    10,
    2**24 - 1,
    1e10,
    3e38,
    np.inf,
    np.nan,
]
# Of all floats, this is among the nearest to a multiple of pi / 2.
HARD_ANGLE = 16367173 * 2.0**72


def sample(dtype):
    if dtype is not np.float32:
        return np.arange(2**16, dtype=np.uint16).view(dtype)
    anything = rng.integers(0, 2**32, 50_000, np.uint32).view(dtype)
    chosen = np.array([*SPECIAL, HARD_ANGLE, 2 * HARD_ANGLE, *(np.arange(200) * np.pi / 2)], dtype)
    return np.concatenate([anything, chosen, -chosen, np.linspace(-110, 110, 20_000, dtype=dtype)])


def apply(runner, name, element, *operands):
    type = f"tensor<?x{element}>"
    names = [f"%x{number}" for number in range(len(operands))]
    return runner.compile(f"""
      func.func @main({", ".join(f"{each}: {type}" for each in names)}) -> {type} {{
        %y = {name} {", ".join(names)} : {type}
        return %y : {type}
      }}""")(*operands)


def assert_close(result, reference, operands, units):
    with np.errstate(all="ignore"):
        exact = reference(*(operand.astype(np.float64) for operand in operands))
        rounded = exact.astype(result.dtype).astype(np.float64)
        limits = ml_dtypes.finfo(result.dtype)
        size = np.maximum(np.abs(exact), float(limits.smallest_normal))
        unit = 2.0 ** (np.floor(np.log2(size)) - limits.nmant)
        found = result.astype(np.float64)
        is_close = (found == rounded) | (np.abs(found - exact) <= units * unit)
    is_right = np.where(np.isnan(exact), np.isnan(found), is_close)
    is_right &= (exact != 0) | (np.signbit(found) == np.signbit(exact))
    assert is_right.all(), [each[~is_right][:8] for each in (*operands, found, exact)]


@pytest.mark.covering("name", "element")
@pytest.mark.parametrize("element", TYPES)
@pytest.mark.parametrize("name", FUNCTIONS)
def test_function(runner, name, element):
    reference, units = FUNCTIONS[name]
    x = sample(TYPES[element])
    assert_close(
        apply(runner, f"math.{name}", element, x), reference, [x], units if element == "f32" else 1
    )


@pytest.mark.parametrize("name", ["exp", "log"])
def test_function_of_doubles(runner, name):
    special = [*SPECIAL, 5e-324, 1e-310, 709.78, 709.79, 745.1, 745.2, 1.7e308]
    anything = np.frombuffer(rng.bytes(8 * 20_000))
    ranges = np.linspace(-750, 750, 20_000), np.linspace(0.5, 2, 5000)
    x = np.concatenate([anything, special, np.negative(special), *ranges])
    # NumPy may be one unit off itself.
    assert_close(apply(runner, f"math.{name}", "f64", x), FUNCTIONS[name][0], [x], units=3)


@pytest.mark.parametrize("element", TYPES)
def test_powf(runner, element):
    special = np.array([*SPECIAL, *np.negative(SPECIAL)])
    x, y = (grid.ravel() for grid in np.meshgrid(special, special))
    # These powers span the range, and a little more.
    bases = np.abs(rng.integers(0, 2**32, 20_000, np.uint32).view(np.float32))
    bases[::2] = rng.uniform(0.99, 1.01, 10_000)
    with np.errstate(all="ignore"):
        exponents = rng.uniform(-155, 132, len(bases)) / np.log2(bases)
        x = np.concatenate([x, bases, rng.uniform(-4, 0, 500)]).astype(TYPES[element])
        y = np.concatenate([y, exponents, rng.integers(-20, 20, 500)]).astype(TYPES[element])
    # C leaves a signalling NaN's power of 0 open.
    x[np.isnan(x.astype(np.float32))] = np.nan
    assert_close(apply(runner, "math.powf", element, x, y), np.power, [x, y], 1)


EXACT = {
    "arith.remf": np.fmod,
    "math.copysign": np.copysign,
    "math.floor": np.floor,
    "math.roundeven": np.rint,
    "math.sqrt": np.sqrt,
}


@pytest.mark.covering("name", "element")
@pytest.mark.parametrize("element", [*TYPES, "f64"])
@pytest.mark.parametrize("name", EXACT)
def test_exact_function(runner, name, element):
    dtype, reference = np.dtype(TYPES.get(element, np.float64)), EXACT[name]
    special = np.meshgrid(*[[*SPECIAL, *np.negative(SPECIAL)]] * 2)
    with np.errstate(all="ignore"):
        operands = [
            np.concatenate(
                [grid.ravel().astype(dtype), np.frombuffer(rng.bytes(5000 * dtype.itemsize), dtype)]
            )
            for grid in special[: reference.nin]
        ]
    assert_close(apply(runner, name, element, *operands), reference, operands, units=0)


@pytest.mark.targets("cuda")
@pytest.mark.parametrize("name", [*FUNCTIONS, "powf"])
def test_the_simulator_gives_the_same_bits(runner, name):
    operands = [sample(np.float32) for _ in range(2 if name == "powf" else 1)]
    real, simulated = (
        apply(each, f"math.{name}", "f32", *operands) for each in (runner, Runner("cuda-sim"))
    )
    np.testing.assert_array_equal(real, simulated)
