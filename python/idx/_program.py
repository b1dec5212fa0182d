# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Programs that are written in MLIR."""

import contextlib
import functools
import math
import numbers
import re
from typing import Any, NamedTuple

import numpy as np

from idx import _native
from idx._frameworks.numpy import get_dtype
from idx._runtime import cache


class Stage(NamedTuple):
    """The IR after the pass called `name`."""

    name: str
    ir: str


class Program:
    """A compiled function; `compile` makes one. Several threads may call it at once."""

    def __init__(
        self, text: bytes, target: str, options: str, function: str | None, name: str
    ) -> None:
        self._native = _native.Program(text, name, target, options, function, cache.get_directory())
        self._scalars = self._native.get_scalar_parameters()

    @property
    def ptx(self) -> str:
        """The kernels' PTX; empty unless the target is "cuda"."""
        return self._native.get_ptx()

    @property
    def diagnostics(self) -> str:
        """The compiler's warnings and remarks."""
        return self._native.get_diagnostics()

    @property
    def plan(self) -> str:
        """How each op is run, a line for each plan; empty except on "cuda" and "cuda-sim"."""
        return self._native.get_plans()

    @functools.cached_property
    def stages(self) -> tuple[Stage, ...]:
        """The IR after each pass that changes it, in order."""
        return tuple(Stage(*stage) for stage in self._native.get_stages())

    def __call__(self, *arguments: Any) -> Any:
        """Calls the function; returns None, its one result, or a tuple of its results.

        Arrays are taken, and results given, as by `idx.gather`.
        """
        results = self._native.call(self._encode(arguments))
        return results[0] if len(results) == 1 else tuple(results) or None

    def scratch_bytes(self, *arguments: Any) -> int:
        """Returns the most scratch that a call with these arguments would hold at one time.

        Results do not count. Nothing is allocated or launched, and no array is read.
        Targets other than "cuda" and "cuda-sim" raise ValueError.
        """
        return self._native.get_scratch_size(self._encode(arguments))

    def _encode(self, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        if not self._scalars:
            return arguments
        return tuple(
            _encode_scalar(at, value, self._scalars[at]) if at in self._scalars else value
            for at, value in enumerate(arguments)
        )


def _convert(value: Any, dtype: np.dtype[Any]) -> np.ndarray[Any, Any] | None:
    """Returns `value` as `dtype`, or None if it overflows or rounds to 0."""
    if dtype.kind in "biu":
        exact = np.array(int(value), dtype)
        return exact if int(exact) == value else None
    real = float(value)
    with np.errstate(all="ignore"):
        rounded = np.array(real, dtype)
    # Types without an infinity or a 0 give NaN or their least number instead.
    is_near = abs(float(rounded) - real) < abs(real)
    return rounded if is_near or float(rounded) == value or math.isnan(real) else None


def _encode_scalar(position: int, value: Any, element: str) -> bytes:
    dtype = get_dtype(element)
    if isinstance(value, np.generic):
        value = value.item()
    if not isinstance(value, numbers.Integral if dtype.kind in "biu" else numbers.Real):
        raise TypeError(
            f"argument #{position} must be a scalar of type {element}, "
            f"but is {type(value).__name__}"
        )
    with contextlib.suppress(OverflowError):
        if (converted := _convert(value, dtype)) is not None:
            return converted.tobytes()
    raise ValueError(f"argument #{position} must fit {element}, but is {value}")


def _check_text(name: str, value: object) -> None:
    if not isinstance(value, str):
        raise TypeError(f"'{name}' must be a str, but is {type(value).__name__}")
    if re.search("[\0\ud800-\udfff]", value):
        raise ValueError(f"'{name}' must be Unicode text without NUL, but is {value!r}")


def compile(
    mlir_text: str,
    target: str = "cpu",
    *,
    options: str = "",
    function: str | None = None,
    name: str = "<source>",
) -> Program:
    """Compiles a module of MLIR text, or takes it from the disk cache.

    Args:
        target: "cpu", "cuda", "cuda-sim", "reference", "xpu" or "xpu-sim".
        options: Those of the target's pipeline, such as "chip=sm_80".
        function: The one to call; by default the only public one, or `main`.
        name: The file name in messages.

    Raises:
        CompileError: The module does not parse, verify or lower.

    >>> rows = idx.compile('''
    ...   func.func @main(%x: tensor<4xf64>, %i: tensor<2xi64>) -> tensor<2xf64> {
    ...     %init = tensor.empty() : tensor<2xf64>
    ...     %rows = idx.gather %x[%i] into %init
    ...         : tensor<4xf64>[tensor<2xi64>] into tensor<2xf64>
    ...     return %rows : tensor<2xf64>
    ...   }''', target="cuda-sim")
    >>> rows(np.array([1.0, 2.0, 3.0, 4.0]), np.array([3, 0]))
    array([4., 1.])
    >>> "strategy = map" in rows.plan
    True
    """
    if not isinstance(mlir_text, str):
        raise TypeError(f"'mlir_text' must be a str, but is {type(mlir_text).__name__}")
    for label, value in (("target", target), ("options", options), ("name", name)):
        _check_text(label, value)
    if function is not None:
        _check_text("function", function)
    text = mlir_text.encode(errors="surrogatepass")
    return Program(text, target, options, function, name)
