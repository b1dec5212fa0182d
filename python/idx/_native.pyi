# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The extension module, whose source is in python/native."""

import enum
from collections.abc import Callable, Sequence
from typing import Any

HOST: int
MAX_RANK: int
MLIR_ELEMENTS: dict[str, str]

def synchronize() -> None: ...
def synchronize_at_exit() -> None: ...
def forget_streams() -> None: ...
def finish_calls() -> None: ...
def forget_other_threads() -> None: ...

class Program:
    def __init__(
        self,
        text: bytes,
        name: str,
        target: str,
        options: str,
        function: str | None,
        cache_directory: bytes | None,
        device: int,
    ) -> None: ...
    def call(self, arguments: tuple[Any, ...], /) -> list[Any]: ...
    def get_scratch_size(self, arguments: tuple[Any, ...], /) -> int: ...
    def get_scalar_parameters(self) -> dict[int, str]: ...
    def get_stages(self) -> list[tuple[str, str]]: ...
    def get_ptx(self) -> str: ...
    def get_diagnostics(self) -> str: ...

class Operand:
    name: str
    element: str
    shape: tuple[int, ...]
    position: int
    identity: int

class Role(enum.Enum):
    INPUT = 0
    INPUTS = 1
    OPTIONAL_INPUT = 2
    OPTIONAL_OUTPUT = 3

class Dispatcher:
    def __init__(
        self, planner: Callable[..., object], parameters: Sequence[tuple[str, Role]], /
    ) -> None: ...
    def call(
        self, operands: tuple[Any, ...], options: tuple[Any, ...], target: str | None
    ) -> list[Any]: ...
