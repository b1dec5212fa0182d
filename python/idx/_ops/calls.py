# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""A kind of call of the library, by the names of its operands and options."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from idx._native import Binding, Dispatcher, Op, Role

_ADDRESSING = ("axis", "batch_dims", "packed", "out_of_bounds", "wrap")
# Options that an `Op` has as its sizes, in the same order, and on which nothing else depends.
_SHAPES = ("out_shape", "shape", "value_shape", "x_shape", "y_shape")
_SIZES = (*_SHAPES, "bounds", "count", "size", "starts", "steps", "stops")


class Call:
    """`describe` takes the views and then the options, among which may be `*addressing`."""

    def __init__(self, describe: Callable[..., Op], **operands: Role) -> None:
        _views, *self._options = inspect.signature(describe).parameters
        if self._options[-1] == "addressing":
            self._options[-1:] = _ADDRESSING
        self._operands = list(operands)
        are_sizes = [name in _SIZES for name in self._options]
        self._dispatcher = Dispatcher(describe, list(operands.items()), are_sizes)
        self.run = self._dispatcher.call

    def bind(self, count: int, positions: Mapping[str, int], **constants: Any) -> Binding:
        """Each operand and option is one of `constants`, or else one of `count` arguments."""
        sources = {**positions, **{name: count + i for i, name in enumerate(constants)}}
        return Binding(
            self._dispatcher,
            count,
            tuple(constants.values()),
            [sources[name] for name in self._operands],
            [sources[name] for name in self._options],
        )
