# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Calls idx on one target, makes data, and compares results."""

import contextlib
import functools
import re
import zlib

import ml_dtypes
import numpy as np
import pytest

import idx

HALVES = ("float16", "bfloat16")

_LIMITS = {
    "is (summed|multiplied), so .* has the element type bool$|its elements cannot be summed$": (
        "i1 cannot be summed or multiplied"
    )
}
# What an XPU may refuse, as "Types" in docs/xpu.md lists it.
_XPU_LIMITS = {
    r"cannot sum elements of type '(f64|complex<f64>)'": "An XPU cannot sum f64 and complex<f64>",
}

_MLIR_TYPES = {
    "bool": "i1",
    "uint8": "ui8",
    **{f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)},
    **{f"float{bits}": f"f{bits}" for bits in (16, 32, 64)},
    "bfloat16": "bf16",
    "complex64": "complex<f32>",
    "complex128": "complex<f64>",
}


def not_expressible(reason):
    pytest.skip(f"not expressible: {reason}")


def differs(reason):
    """Leaves out a case that meets one of the differences in test_differences.py."""
    pytest.skip(f"differs: {reason}")


def has_duplicates(shape, indices):
    """Returns whether `indices` address an element of an array of `shape` twice."""
    extents = shape[: len(indices)]
    written = np.arange(np.prod(extents)).reshape(extents)[indices]
    return np.unique(written).size < written.size


_compile = functools.cache(idx.compile)


def _tensor_type(array):
    return f"tensor<{'?x' * array.ndim}{_MLIR_TYPES[array.dtype.name]}>"


class OnTarget:
    """The package `idx` with `target=` filled in, so that forms read as docs/porting.md does."""

    def __init__(self, target):
        self.target = target
        for name in (
            "gather",
            "scatter_add",
            "scatter_reduce",
            "segment_reduce",
            "embedding_bag",
            "scatter_softmax",
            "scatter_logsumexp",
            "compact_sum",
            "index_put_grad",
            "strided_slice_grad",
            "select_grad",
        ):
            setattr(self, name, functools.partial(self._call, getattr(idx, name)))

    def compile(self, text):
        with self._documented_limits():
            return _compile(text, self.target)

    def scatter(self, dest, indices, updates):
        """`dest[indices] = updates`, for distinct indices. The op has no Python function."""
        table, rows = _tensor_type(dest), _tensor_type(updates)
        names, types = [f"%index{n}" for n in range(len(indices))], [*map(_tensor_type, indices)]
        parameters = ", ".join(map("{}: {}".format, names, types))
        program = self.compile(f"""
          func.func @main(%dest: {table}, %updates: {rows}, {parameters}) -> {table} {{
            %new = idx.scatter %updates into %dest[{", ".join(names)}] unique
                : {rows} into {table}[{", ".join(types)}]
            return %new : {table}
          }}""")
        return program(dest, updates, *indices)

    def _call(self, function, *arguments, **keywords):
        with self._documented_limits():
            return function(*arguments, **keywords, target=self.target)

    @contextlib.contextmanager
    def _documented_limits(self):
        try:
            yield
        # A refusal that depends on a dynamic extent or a mask fails the call, as a ValueError.
        except (TypeError, ValueError, idx.CompileError) as error:
            limits = _LIMITS | (_XPU_LIMITS if self.target == "xpu-sim" else {})
            for pattern, reason in limits.items():
                if re.search(pattern, str(error)):
                    not_expressible(reason)
            raise


def seed_of(name):
    return zlib.crc32(str(name).encode())


def make_data(rng, shape, dtype):
    """Returns values on a grid so coarse that their sums are exact, in any order."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    if dtype.kind in "iu":
        return np.asarray(rng.integers(0 if dtype.kind == "u" else -100, 100, shape), dtype)
    if dtype.kind == "c":
        real, imaginary = (make_data(rng, shape, np.finfo(dtype).dtype) for _ in range(2))
        return np.asarray(real + 1j * imaginary, dtype)
    # An f64 gets more bits than an f32 holds, so that a detour through f32 shows.
    steps = 2**36 if dtype == np.float64 else 2**10
    return np.asarray(rng.integers(-steps, steps, shape) / (steps / 4)).astype(dtype)


def widen(array):
    """The references run halves in f32: some lack kernels, and some round after each addition."""
    return array.astype(np.float32) if array.dtype.name in HALVES else array


def assert_same(actual, expected, *, is_rounded_sum=False):
    """Compares arrays, or tuples of arrays and None: exactly, unless `is_rounded_sum`."""
    if isinstance(expected, tuple):
        for one, other in zip(actual, expected, strict=True):
            assert_same(one, other, is_rounded_sum=is_rounded_sum)
        return
    if expected is None:
        assert actual is None
        return
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    if is_rounded_sum and expected.dtype.kind not in "biu":
        # One unit in the last place, and what reordering a few addends below 10 can change.
        last_place = float(ml_dtypes.finfo(expected.dtype).eps)
        reordering = 64 * float(np.finfo(widen(expected).dtype).eps)
        np.testing.assert_allclose(widen(actual), widen(expected), last_place, reordering)
    elif not np.array_equal(actual, expected):
        np.testing.assert_array_equal(widen(actual), widen(expected))


def assert_close(actual, expected, *, rounded_terms=0):
    """Compares products, quotients and their sums, whose roundings depend on the order.

    `rounded_terms` bounds the magnitude of the terms that may be kept in the element type.
    """
    if isinstance(expected, tuple):
        for one, other in zip(actual, expected, strict=True):
            assert_close(one, other, rounded_terms=rounded_terms)
        return
    if expected.dtype.kind in "biu":
        assert_same(actual, expected)
        return
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    last_place = float(ml_dtypes.finfo(expected.dtype).eps)
    step = float(np.finfo(widen(expected).dtype).eps)
    relative, absolute = last_place + 8 * step, rounded_terms * last_place + 64 * step
    np.testing.assert_allclose(widen(actual), widen(expected), relative, absolute)


def assert_reduced(actual, expected, reduce):
    """An extreme or a last value is one of the terms, so it must be exact."""
    compare = assert_same if reduce in ("max", "min", "last") else assert_close
    compare(actual, expected)


def choose_quick(cases, count, kind):
    """Returns, of each `kind(case)`, `count` cases in f32, which all targets have, and two more."""
    groups = {}
    for case in cases:
        groups.setdefault((kind(case), case.dtype == "float32"), []).append(case)
    chosen = []
    for (name, is_f32), group in groups.items():
        rng = np.random.default_rng(seed_of(name))
        chosen += [group[n] for n in rng.permutation(len(group))[: count if is_f32 else 2]]
    return chosen
