# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Turns Python's values into the fields of an `Op`. Whether those fit is for the library to say."""

import operator
from collections.abc import Mapping, Sequence
from types import EllipsisType
from typing import Any, Literal, SupportsIndex, TypeVar

import numpy as np

from idx import _native
from idx._frameworks.adapter import Shape

# Results are of the caller's kind: a NumPy, PyTorch, CuPy, JAX or Paddle array.
Array = TypeVar("Array")
ShapeLike = Sequence[int] | int
OutOfBounds = Literal["error", "clamp", "drop", "assume"]
Reduce = Literal["sum", "mean", "prod", "max", "min", "last"]
Slice = slice | SupportsIndex | EllipsisType

# The optional arrays that a call has. Two have equal numbers if they are the same view.
Views = Mapping[str, int]

SHAPE_TYPES = (tuple, list, int, np.integer)

_MODES = {mode.name.lower(): mode for mode in _native.OutOfBounds}
_REDUCTIONS = {kind.name.lower(): kind for kind in _native.Reduction}
_LARGEST = 2**63 - 1


def _get_integer(name: str, value: Any) -> int:
    try:
        if not isinstance(value, bool):
            return operator.index(value)
    except TypeError:
        pass
    raise TypeError(f"'{name}' must be an integer, but is {type(value).__name__}")


def get_int64(name: str, value: Any) -> int:
    number = _get_integer(name, value)
    if abs(number) > _LARGEST:
        raise ValueError(f"'{name}' must fit in 64 bits, but is {number}")
    return number


def get_flag(name: str, value: Any) -> bool:
    if not isinstance(value, int | np.bool_):
        raise TypeError(f"'{name}' must be True or False, but is {type(value).__name__}")
    return bool(value)


def get_need(need: Any) -> tuple[bool, bool]:
    if not isinstance(need, tuple | list) or len(need) != 2:
        raise TypeError(f"'need' must be a pair of bools, but is {need!r}")
    return get_flag("need[0]", need[0]), get_flag("need[1]", need[1])


def get_shape(name: str, value: Any) -> Shape:
    """Takes a sequence of extents, or one alone."""
    if isinstance(value, int | np.integer):
        value = (value,)
    if not isinstance(value, tuple | list):
        raise TypeError(f"'{name}' must be a tuple of integers, but is {type(value).__name__}")
    if len(value) > _native.MAX_RANK:
        raise ValueError(
            f"'{name}' must have at most {_native.MAX_RANK} extents, but has {len(value)}"
        )
    shape = tuple(_get_integer(f"{name}[{axis}]", extent) for axis, extent in enumerate(value))
    if not all(0 <= extent <= _LARGEST for extent in shape):
        raise ValueError(f"'{name}' must have extents from 0 to 2**63 - 1, but is {shape}")
    return shape


def _get_mode(value: Any) -> _native.OutOfBounds:
    if isinstance(value, str) and value in _MODES:
        return _MODES[value]
    error = ValueError if isinstance(value, str) else TypeError
    raise error(f"'out_of_bounds' must be 'error', 'clamp', 'drop' or 'assume', but is {value!r}")


def get_reduction(name: str, value: Any) -> _native.Reduction:
    if isinstance(value, str) and value in _REDUCTIONS:
        return _REDUCTIONS[value]
    error = ValueError if isinstance(value, str) else TypeError
    raise error(f"'{name}' must be 'sum', 'mean', 'prod', 'max', 'min' or 'last', but is {value!r}")


def get_addressing(
    axis: Any, batch_dims: Any, packed: Any, out_of_bounds: Any, wrap: Any
) -> _native.Addressing:
    return _native.Addressing(
        get_int64("axis", axis),
        get_int64("batch_dims", batch_dims),
        get_flag("packed", packed),
        _get_mode(out_of_bounds),
        get_flag("wrap", wrap),
    )


def get_destination(views: Views, shape: Any) -> _native.Destination:
    """`shape` is that of the zeros, if there is no array `dest`."""
    if "dest" not in views:
        return _native.Destination(get_shape("dest", shape), has_order="order" in views)
    return _native.Destination(None, views["dest"] == views.get("out"), "order" in views)


def expand_slices(slices: Any, rank: int) -> list[Any]:
    """Returns an entry for each leading axis, with whole slices in place of an Ellipsis."""
    entries = list(slices) if isinstance(slices, tuple) else [slices]
    ellipses = [position for position, entry in enumerate(entries) if entry is Ellipsis]
    if len(ellipses) > 1:
        raise IndexError(f"'slices' must hold at most one Ellipsis, but holds {len(ellipses)}")
    count = len(entries) - len(ellipses)
    if count > rank:
        raise IndexError(f"'slices' must name at most the {rank} axes of x, but names {count}")
    if not ellipses:
        return entries
    return [*entries[: ellipses[0]], *[slice(None)] * (rank - count), *entries[ellipses[0] + 1 :]]


def _get_bound(value: Any) -> int | None:
    return None if value is None else max(-_LARGEST, min(operator.index(value), _LARGEST))


def get_slice(entry: Any) -> _native.Slice:
    """Takes a slice or an integer."""
    try:
        if isinstance(entry, slice):
            start, stop, step = map(_get_bound, (entry.start, entry.stop, entry.step))
            if step == 0:
                raise ValueError(f"'slices' must have no step of 0, but holds {entry!r}")
            return _native.Slice(start, stop, step or 1)
        position = _get_integer("slices", entry)
    except TypeError:
        raise TypeError(
            f"'slices' must hold integers, slices of integers or Ellipsis, but holds {entry!r}"
        ) from None
    if abs(position) > _LARGEST:
        raise IndexError(f"index {position} in 'slices' is out of range for any axis")
    return _native.Slice(position, is_index=True)
