# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Reads, validates and filters workload files. README.md has the format."""

import json
import math
import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, NoReturn, Protocol, TypeVar

from benchmark.workloads import (
    DISTRIBUTIONS,
    ELEMENT_BYTES,
    EvenOddGrad,
    Gather,
    GatherNd,
    IndexPutGrad,
    MaskPutGrad,
    MessagePassing,
    ScatterAdd,
    SelectGrad,
    Shape,
    SliceGrad,
    Workload,
)

DEFAULT_FILE = Path(__file__).with_name("workloads.json")
CPU_FILE = Path(__file__).with_name("cpu.json")
_MAX_RANK = 8


class WorkloadError(ValueError):
    """A workload file or filter that cannot be used."""


class _Named(Protocol):
    @property
    def name(self) -> str: ...


_Item = TypeVar("_Item", bound=_Named)


def _is_int(value: object) -> bool:
    return isinstance(value, int) and not isinstance(value, bool)


class Entry:
    """One workload's fields. Reading removes a field, so that strays are left."""

    def __init__(self, fields: object) -> None:
        if not isinstance(fields, dict):
            raise WorkloadError(f"must be an object, got {json.dumps(fields)}")
        self.given: dict[str, Any] = fields
        self.unread = dict(fields)

    def take(self, key: str) -> Any:
        if key not in self.unread:
            raise WorkloadError(f'"{key}" is missing')
        return self.unread.pop(key)

    def reject(self, key: str, rule: str) -> NoReturn:
        raise WorkloadError(f'"{key}" must {rule}, got {json.dumps(self.given[key])}')

    def reject_strays(self, op: str) -> None:
        if self.unread:
            raise WorkloadError(f'"{next(iter(self.unread))}" does not apply to this {op}')

    def name(self) -> str:
        value = self.take("name")
        if not isinstance(value, str) or not value:
            self.reject("name", "be a string that is not empty")
        return value

    def choice(self, key: str, choices: Collection[str]) -> str:
        value = self.take(key)
        if not isinstance(value, str) or value not in choices:
            self.reject(key, f"be one of {', '.join(choices)}")
        return value

    def integer(self, key: str, low: int, high: int | None = None) -> int:
        value = self.take(key)
        if not _is_int(value) or value < low or (high is not None and value > high):
            limit = "up" if high is None else f"to {high}"
            self.reject(key, f"be an integer from {low} {limit}")
        return int(value)

    def shape(self, key: str) -> Shape:
        value = self.take(key)
        if not (
            isinstance(value, list)
            and 1 <= len(value) <= _MAX_RANK
            and all(_is_int(extent) and extent > 0 for extent in value)
        ):
            self.reject(key, f"be a list of 1 to {_MAX_RANK} positive integers")
        return tuple(value)


def _along_axis(entry: Entry, shape: Shape) -> tuple[int, int, str]:
    axis = entry.integer("axis", 0, len(shape) - 1)
    return axis, entry.integer("n", 1), entry.choice("dist", DISTRIBUTIONS)


def _gather(entry: Entry, name: str, dtype: str, shape: Shape) -> Workload:
    return Gather(name, dtype, shape, *_along_axis(entry, shape))


def _gather_nd(entry: Entry, name: str, dtype: str, shape: Shape) -> Workload:
    depth = entry.integer("k", 1, len(shape))
    return GatherNd(name, dtype, shape, depth, entry.integer("n", 1))


def _scatter_add(entry: Entry, name: str, dtype: str, shape: Shape) -> Workload:
    addressing = _along_axis(entry, shape)
    in_place = entry.choice("init", ("zero", "in-place")) == "in-place"
    return ScatterAdd(name, dtype, shape, *addressing, in_place)


def _index_put_grad(entry: Entry, name: str, dtype: str, shape: Shape) -> Workload:
    if "mask" in entry.given:
        density = entry.take("mask")
        if not (_is_int(density) or isinstance(density, float)) or not (0 <= density <= 1):
            entry.reject("mask", "be a number from 0 to 1")
        entry.choice("value", ("scalar",))
        return MaskPutGrad(name, dtype, shape, float(density))
    depth = entry.integer("k", 1, len(shape))
    count = entry.integer("n", 1, math.prod(shape[:depth]))  # The tuples are unique.
    broadcast = entry.choice("value", ("full", "row")) == "row"
    return IndexPutGrad(name, dtype, shape, depth, count, broadcast)


def _is_slice(bounds: object) -> bool:
    return bounds is None or (
        isinstance(bounds, list)
        and len(bounds) == 3
        and all(bound is None or _is_int(bound) for bound in bounds)
        and bounds[2] != 0
    )


def _slice_grad(entry: Entry, name: str, dtype: str, shape: Shape) -> Workload:
    given = entry.take("slices")
    if not isinstance(given, list) or len(given) != len(shape):
        entry.reject("slices", f"be a list with one item for each of {len(shape)} axes")
    if not all(map(_is_slice, given)):
        entry.reject("slices", "hold null or [start, end, step], with no step of 0")
    slices = tuple(slice(None) if s is None else slice(*s) for s in given)
    workload = SliceGrad(name, dtype, shape, slices)
    if not workload.sliced_axes or 0 in workload.grad_shape:
        entry.reject("slices", "slice some axis and select some element")
    return workload


def _select_grad(entry: Entry, name: str, dtype: str, shape: Shape) -> Workload:
    cond = entry.shape("cond")
    if len(cond) > len(shape) or any(
        c not in (1, n) for c, n in zip(cond[::-1], shape[::-1], strict=False)
    ):
        entry.reject("cond", f"broadcast to {list(shape)}")
    broadcast = entry.choice("other", ("full", "row")) == "row"
    if broadcast and len(shape) < 2:
        entry.reject("x", 'have 2 or more axes when "other" is "row"')
    return SelectGrad(name, dtype, shape, cond, broadcast)


def _message_passing(entry: Entry, name: str, dtype: str, shape: Shape) -> Workload:
    if len(shape) != 2:
        entry.reject("x", "have 2 axes")
    count = entry.integer("n", 1)
    distribution = entry.choice("dist", DISTRIBUTIONS)
    return MessagePassing(name, dtype, shape, count, distribution)


def _even_odd_grad(entry: Entry, name: str, dtype: str, shape: Shape) -> Workload:
    if shape[-1] % 2:
        entry.reject("x", "end in an even extent")
    return EvenOddGrad(name, dtype, shape)


_PARSERS: dict[str, Callable[[Entry, str, str, Shape], Workload]] = {
    "gather": _gather,
    "gather_nd": _gather_nd,
    "scatter_add": _scatter_add,
    "index_put_grad": _index_put_grad,
    "strided_slice_grad": _slice_grad,
    "select_grad": _select_grad,
    "gather_scale_scatter": _message_passing,
    "even_odd_slice_grad_sum": _even_odd_grad,
}


def parse(fields: object) -> Workload:
    """Returns the workload that one item of a file describes."""
    entry = Entry(fields)
    name = entry.name()
    op = entry.choice("op", _PARSERS)
    dtype = entry.choice("dtype", ELEMENT_BYTES)
    workload = _PARSERS[op](entry, name, dtype, entry.shape("x"))
    entry.reject_strays(op)
    return workload


def load(path: Path) -> list[Workload]:
    return load_with(parse, path)


def load_with(parse_item: Callable[[object], _Item], path: Path) -> list[_Item]:
    """Returns the workloads of a file, all validated before any is run."""
    try:
        items = json.loads(path.read_bytes())
    except OSError as error:
        raise WorkloadError(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise WorkloadError(f"{path} is not valid JSON: {error}") from None
    if not isinstance(items, list) or not items:
        raise WorkloadError(f"{path} must hold a list of one or more workloads")

    workloads: dict[str, _Item] = {}
    for position, item in enumerate(items, start=1):
        where = f"{path}: workload {position}"
        if isinstance(item, dict) and isinstance(item.get("name"), str):
            where += f" ({item['name']})"
        try:
            workload = parse_item(item)
        except WorkloadError as error:
            raise WorkloadError(f"{where}: {error}") from None
        if workload.name in workloads:
            raise WorkloadError(f"{where}: an earlier workload has the same name")
        workloads[workload.name] = workload
    return list(workloads.values())


def select(workloads: list[_Item], pattern: str) -> list[_Item]:
    """Returns the workloads in whose names the regular expression is found."""
    try:
        regex = re.compile(pattern)
    except re.error as error:
        message = f"the filter '{pattern}' is not a regular expression: {error}"
        raise WorkloadError(message) from None
    chosen = [w for w in workloads if regex.search(w.name)]
    if not chosen:
        names = ", ".join(w.name for w in workloads)
        raise WorkloadError(f"the filter '{pattern}' matches none of: {names}")
    return chosen
