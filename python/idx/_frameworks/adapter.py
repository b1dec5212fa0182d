# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""What the extension needs of an array library, beyond DLPack."""

import abc
from collections.abc import Callable
from typing import Any

Shape = tuple[int, ...]

# A DLPack capsule, and its true element type if the capsule has a stand-in.
Export = tuple[object, str | None]

# A function of a shape, its dense strides and one more argument, and that argument. It can be one
# of the framework's own, so that no Python runs.
Allocator = tuple[Callable[[Shape, Shape, Any], Any], Any]


class Adapter(abc.ABC):
    """A `device` is the ordinal of a GPU, or `_native.HOST`. A `name` is for messages."""

    name: str
    # Whether calls on a GPU are queued on its current stream, and not waited for.
    has_streams = False
    # Whether it exports a negative stride as the unsigned quotient of its bytes.
    has_unsigned_strides = False
    # The `__dlpack_c_exchange_api__` of its arrays, which is faster than `export`.
    exchange: object = None
    # Arrays of exactly this type need no `check` if Python's buffer protocol can describe them.
    buffer_type: type | None = None

    @abc.abstractmethod
    def check(self, array: Any, name: str, is_written: bool) -> Any:
        """Raises if an op cannot take `array`. Returns it, or a copy that DLPack can describe."""

    def export(self, array: Any, name: str) -> Export:
        return export_capsule(array, name), None

    @abc.abstractmethod
    def empty(self, shape: Shape, element: str, device: int) -> Any:
        """Returns a new dense array."""

    def get_allocator(self, element: str, device: int) -> Allocator:
        """Returns what does that whenever the thread has the current GPU that it has now."""
        return lambda shape, _strides, _: self.empty(shape, element, device), None

    @abc.abstractmethod
    def view(self, owner: Any, element: str, shape: Shape, strides: Shape, offset: int) -> Any:
        """Returns the array `offset` bytes from the start of `owner`; strides count elements."""

    def get_stream(self, device: int) -> int:
        """Returns the address of the calling thread's current stream."""
        raise NotImplementedError

    def watch_stream(self, device: int) -> Callable[[], object]:
        """Returns a weak reference to what keeps the current stream alive.

        It gives None if the stream may be gone, or has no address that other threads can use.
        """
        raise NotImplementedError


def export_capsule(array: Any, name: str, **options: Any) -> object:
    try:
        try:
            return array.__dlpack__(max_version=(1, 0), **options)
        except TypeError:  # It predates DLPack 1.
            return array.__dlpack__(**options)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array that DLPack can share, but: {error}") from None


def reject_element(name: str, element: object) -> TypeError:
    return TypeError(f"{name} has the unsupported element type {element}")
