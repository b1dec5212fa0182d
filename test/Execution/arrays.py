# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Test data, memory layouts and exact comparison. Types go by their MLIR names."""

import math

import ml_dtypes
import numpy as np

INTEGERS = {
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "i64": np.int64,
    "ui8": np.uint8,
    "ui16": np.uint16,
    "ui32": np.uint32,
    "ui64": np.uint64,
}
FLOATS = {
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f32": np.float32,
    "f64": np.float64,
    "complex<f32>": np.complex64,
    "complex<f64>": np.complex128,
}
ONLY_MOVED = {
    "i1": np.bool_,
    "f8E5M2": ml_dtypes.float8_e5m2,
    "f8E4M3": ml_dtypes.float8_e4m3,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "f8E5M2FNUZ": ml_dtypes.float8_e5m2fnuz,
    "f8E4M3FNUZ": ml_dtypes.float8_e4m3fnuz,
    "f8E4M3B11FNUZ": ml_dtypes.float8_e4m3b11fnuz,
    "f8E3M4": ml_dtypes.float8_e3m4,
    "f8E8M0FNU": ml_dtypes.float8_e8m0fnu,
}
SUMMED = INTEGERS | FLOATS
ELEMENTS = SUMMED | ONLY_MOVED

INT64_MIN, INT64_MAX = -(2**63), 2**63 - 1

# Repeated, this byte is huge or NaN in every type, so no sum can absorb it.
POISON = 0x7F

rng = np.random.default_rng(0)


def reseed():
    rng.bit_generator.state = np.random.default_rng(0).bit_generator.state


def array(values, element="f32"):
    return np.array(values, ELEMENTS[element])


def ones(shape, element="f32"):
    return np.ones(shape, ELEMENTS[element])


def ids(values, element="i64"):
    return array(values, element)


def mask(shape, density=0.5):
    return np.asarray(rng.random(shape) < density)


def indices(shape, extent, element="i64"):
    """Random valid indices, with duplicates and, if the type has them, negative ones."""
    low = 0 if element.startswith("u") else -extent
    return array(rng.integers(low, extent, shape), element)


def bits(shape, element="f32"):
    """Random bit patterns, NaNs included, for data that only moves."""
    if element == "i1":
        return mask(shape)
    dtype = np.dtype(ELEMENTS[element])
    size = math.prod(shape) * dtype.itemsize
    return rng.integers(0, 256, size, np.uint8).view(dtype).reshape(shape)


def data(shape, element="f32", limit=100):
    """Values whose sums have one right answer in any order.

    Floats are whole numbers up to `limit`, which f32 adds exactly. Integers wrap.
    """
    if element not in FLOATS:
        return bits(shape, element)
    return _floats(lambda: rng.integers(-limit, limit + 1, shape), element)


def factors(shape, element="f32"):
    """Values whose products are exact in any order: mostly 1 and -1, and a few powers of 2."""
    if element not in FLOATS:
        return array(bits(shape, element) | 1, element)
    share = min(8 / max(math.prod(shape), 1), 0.5)
    sizes = np.where(mask(shape, share), rng.choice([0.5, 2], shape), 1)
    return array(sizes * rng.choice([-1, 1], shape), element)


def noise(shape, element="f32"):
    """Floats whose sums depend on the order."""
    return _floats(lambda: rng.standard_normal(shape), element)


def _floats(draw, element):
    values = draw() + 1j * draw() if element.startswith("complex") else draw()
    return np.asarray(values).astype(FLOATS[element])


def poison(shape, dtype):
    """A read-only array of poison that takes no memory."""
    element = np.full(np.dtype(dtype).itemsize, POISON, np.uint8).view(dtype)
    return np.broadcast_to(element.reshape(()), shape)


def _block(shape, dtype, offset=0):
    """A contiguous array `offset` bytes past a 16-byte boundary, with poison all around."""
    margin = 64
    memory = np.full(math.prod(shape) * dtype.itemsize + 2 * margin, POISON, np.uint8)
    assert memory.ctypes.data % 16 == 0
    return np.ndarray(shape, dtype, memory, margin + offset)


def _padded(shape, dtype, padding):
    if not shape:
        return _block(shape, dtype)
    return _block((*shape[:-1], shape[-1] + padding), dtype)[..., : shape[-1]]


def _stepped(shape, dtype, steps):
    block = _block([extent * abs(step) for extent, step in zip(shape, steps, strict=False)], dtype)
    return block[(*(slice(None, None, step) for step in steps[: len(shape)]), ...)]


def _least_alignment(dtype):
    return dtype.itemsize // 2 if dtype.kind == "c" else dtype.itemsize


CONTIGUOUS_LAYOUTS = {
    "aligned": _block,
    "misaligned": lambda shape, dtype: _block(shape, dtype, _least_alignment(dtype)),
    "half-aligned": lambda shape, dtype: _block(shape, dtype, 8),
}
LAYOUTS = CONTIGUOUS_LAYOUTS | {
    "padded-by-1": lambda shape, dtype: _padded(shape, dtype, 1),
    "padded-by-16": lambda shape, dtype: _padded(shape, dtype, 16),
    "transposed": lambda shape, dtype: _block(shape[::-1], dtype).T,
    "every-other": lambda shape, dtype: _stepped(shape, dtype, [2] * 8),
    "reversed": lambda shape, dtype: _stepped(shape, dtype, [-1] * 8),
    "rows-reversed": lambda shape, dtype: _stepped(shape, dtype, [-1] + [1] * 7),
}


def lay_out(values, layout):
    """Copies `values` into a view whose `base`, an array of bytes, is otherwise poison."""
    view = LAYOUTS[layout](values.shape, values.dtype)
    view[...] = values
    return view


def take_back(view):
    """Returns the contents of a `lay_out` view, and checks that its neighbours are intact."""
    values = view.copy()
    view[...] = poison(view.shape, view.dtype)
    assert np.all(view.base == POISON), "memory outside the destination was written"
    return values


def assert_same(actual, expected):
    """Compares bit for bit, so that NaN payloads and the sign of zero count."""
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if actual.tobytes() != expected.tobytes():
        raw = f"V{actual.itemsize}"
        wrong = np.argwhere(actual.view(raw) != expected.view(raw))
        first = tuple(wrong[0].tolist())
        raise AssertionError(
            f"{len(wrong)} of {actual.size} elements differ; at {first}, "
            f"{actual[first]} should be {expected[first]}\n{actual}\nshould be\n{expected}"
        )


def assert_all_same(actual, expected):
    assert len(actual) == len(expected)
    for one, other in zip(actual, expected, strict=True):
        assert_same(one, other)
