# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Checks of an op's arguments, with messages in the caller's terms."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from idx._frameworks.adapter import Shape
from idx._native import MAX_RANK, Operand


def get_integer(name: str, value: Any) -> int:
    try:
        if not isinstance(value, bool):
            return operator.index(value)
    except TypeError:
        pass
    raise TypeError(f"'{name}' must be an integer, but is {type(value).__name__}")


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
    if len(value) > MAX_RANK:
        raise ValueError(f"'{name}' must have at most {MAX_RANK} extents, but has {len(value)}")
    shape = tuple(get_integer(f"{name}[{axis}]", extent) for axis, extent in enumerate(value))
    if not all(0 <= extent < 2**63 for extent in shape):
        raise ValueError(f"'{name}' must have extents from 0 to 2**63 - 1, but is {shape}")
    return shape


def check_shape(operand: Operand, wanted: Shape, reason: str) -> None:
    if operand.shape != wanted:
        raise ValueError(
            f"{operand.name} must have the shape {wanted}, {reason}, but has {operand.shape}"
        )


def check_same_element(operand: Operand, model: Operand) -> None:
    if operand.element != model.element:
        raise TypeError(
            f"{operand.name} must have the element type {model.element}, "
            f"as {model.name} has, but has {operand.element}"
        )


def check_summable(operand: Operand) -> None:
    if operand.element.startswith(("bool", "float8")):
        raise TypeError(
            f"{operand.name} is summed, so it must hold neither bools nor 8-bit floats, "
            f"but has the element type {operand.element}"
        )


def check_broadcast(name: str, shape: Shape, full: Sequence[int | None], what: str) -> bool:
    """Returns whether `shape` is known to be stretched. None is an extent not yet known."""
    surplus = max(len(shape) - len(full), 0)
    aligned = (1,) * (len(full) - len(shape)) + shape[surplus:]
    pairs = [(own, other) for own, other in zip(aligned, full, strict=True) if other is not None]
    if set(shape[:surplus]) - {1} or any(own not in (1, other) for own, other in pairs):
        wanted = str(tuple(full)).replace("None", "?")
        raise ValueError(f"{name} must broadcast to {wanted}, {what}, but its shape is {shape}")
    return any(own != other for own, other in pairs)
