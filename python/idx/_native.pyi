# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The extension module, whose source is in python/native."""

import enum
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

HOST: int
MAX_RANK: int
# The code of each element type, by its name in NumPy.
ELEMENTS: dict[str, int]

def synchronize() -> None: ...
def synchronize_at_exit() -> None: ...
def forget_streams() -> None: ...
def forget_programs() -> None: ...
def finish_calls() -> None: ...
def forget_other_threads() -> None: ...

# By XLA's name of each platform.
def get_xla_handlers(cache_directory: bytes | None) -> dict[str, object]: ...

class Program:
    def __init__(
        self,
        text: bytes,
        name: str,
        target: str,
        options: str,
        function: str | None,
        cache_directory: bytes | None,
    ) -> None: ...
    def call(self, arguments: tuple[Any, ...], /) -> list[Any]: ...
    def get_scratch_size(self, arguments: tuple[Any, ...], /) -> int: ...
    def get_scalar_parameters(self) -> dict[int, str]: ...
    def get_stages(self) -> list[tuple[str, str]]: ...
    def get_ptx(self) -> str: ...
    def get_plans(self) -> str: ...
    def get_diagnostics(self) -> str: ...

# These mirror idx-c/Ops.h.

class OutOfBounds(enum.Enum):
    ERROR = 0
    CLAMP = 1
    DROP = 2
    ASSUME = 3

class TermKind(enum.Enum):
    READ = 0
    GATHER = 1
    SLICE_GRAD = 2
    CONSTANT = 3
    CONVERT = 4
    ABS = 5
    NEG = 6
    SQRT = 7
    RSQRT = 8
    ADD = 9
    SUB = 10
    MUL = 11
    DIV = 12
    MAXIMUM = 13
    MINIMUM = 14
    WHERE = 15
    EQ = 16
    NE = 17
    LT = 18
    LE = 19
    GT = 20
    GE = 21
    NOT = 22
    AND = 23
    OR = 24
    EXP = 25
    LOG = 26
    SIGMOID = 27
    TANH = 28
    ERF = 29
    SIN = 30
    COS = 31
    POW = 32

class Reduction(enum.Enum):
    SUM = 0
    MEAN = 1
    PROD = 2
    MAX = 3
    MIN = 4
    LAST = 5

class Addressing:
    def __init__(
        self,
        axis: int = 0,
        batch_dims: int = 0,
        packed: bool = False,
        out_of_bounds: OutOfBounds = ...,
        wrap: bool = True,
    ) -> None: ...

class Slice:
    def __init__(
        self, start: int | None, stop: int | None = None, step: int = 1, is_index: bool = False
    ) -> None: ...

class Destination:
    def __init__(
        self, zeros: Sequence[int] | None, in_place: bool = False, has_order: bool = False
    ) -> None: ...

class Term:
    def __init__(
        self,
        kind: TermKind,
        element: int,
        arguments: Sequence[int] = (),
        num_indices: int = 0,
        addressing: Addressing = ...,
        slices: Sequence[Slice] = (),
        real: float = 0.0,
        integer: int = 0,
    ) -> None: ...

class Op:
    @staticmethod
    def gather(addressing: Addressing, /) -> Op: ...
    @staticmethod
    def scatter_add(
        addressing: Addressing,
        destination: Destination,
        sorted: bool = False,
        unique: bool = False,
        relaxed: bool = False,
    ) -> Op: ...
    @staticmethod
    def sort_indices(addressing: Addressing, shape: Sequence[int], /) -> Op: ...
    @staticmethod
    def index_put_grad(
        addressing: Addressing,
        value_shape: Sequence[int],
        accumulate: bool,
        needs_x: bool,
        needs_value: bool,
    ) -> Op: ...
    @staticmethod
    def strided_slice_grad(x_shape: Sequence[int], slices: Sequence[Slice], /) -> Op: ...
    @staticmethod
    def select_grad(
        x_shape: Sequence[int] | None, y_shape: Sequence[int] | None, needs_x: bool, needs_y: bool
    ) -> Op: ...
    @staticmethod
    def fused_map(terms: Sequence[Term], shape: Sequence[int], /) -> Op: ...
    @staticmethod
    def fused_sum(
        terms: Sequence[Term], shape: Sequence[int], out_shape: Sequence[int], /
    ) -> Op: ...
    @staticmethod
    def scatter_reduce(
        addressing: Addressing,
        destination: Destination,
        reduction: Reduction,
        exclude_self: bool = False,
        has_arg: bool = False,
        sorted: bool = False,
        unique: bool = False,
        relaxed: bool = False,
        terms: Sequence[Term] = (),
    ) -> Op: ...
    @staticmethod
    def segment_ids(count: int, /) -> Op: ...
    @staticmethod
    def segment_reduce(axis: int, reduction: Reduction, /) -> Op: ...
    @staticmethod
    def embedding_bag(reduction: Reduction, has_weights: bool, padding_row: int | None) -> Op: ...
    @staticmethod
    def scatter_softmax(axis: int, size: int, log: bool, /) -> Op: ...
    @staticmethod
    def scatter_logsumexp(axis: int, size: int, /) -> Op: ...
    @staticmethod
    def compact_sum(size: int, /) -> Op: ...
    # `idxOpInferSymbolicResults`. An operand is a name, an element type and a shape. It returns
    # the shapes of the results, and the name, extent and wanted extent of each equality.
    def infer_shapes(
        self, operands: Sequence[tuple[str, int, Sequence[int]]], /
    ) -> tuple[list[tuple[int, ...]], list[tuple[str, int, int]]]: ...

class Role(enum.Enum):
    INPUT = 0
    INPUTS = 1
    OPTIONAL_INPUT = 2
    OPTIONAL_OUTPUT = 3

class Dispatcher:
    def __init__(
        self,
        describe: Callable[..., Op],
        parameters: Sequence[tuple[str, Role]],
        are_sizes: Sequence[bool],
        /,
    ) -> None: ...
    def call(
        self, operands: tuple[Any, ...], options: tuple[Any, ...], target: str | None
    ) -> list[Any]: ...

class Binding:
    asserts_on_device: ClassVar[bool]
    def __init__(
        self,
        dispatcher: Dispatcher,
        argument_count: int,
        constants: tuple[Any, ...],
        operand_sources: Sequence[int],
        option_sources: Sequence[int],
        /,
    ) -> None: ...
    def call(self, *arguments: Any) -> Any: ...
    def launch(self, *arguments: Any) -> Any: ...

class Sizes:
    def __init__(
        self, rivals: int = 2, elements: int = 0, row_elements: int = 0, saved_bytes: int = 0
    ) -> None: ...

class Filter:
    def __init__(
        self,
        data_types: int,
        index_types: int,
        least: Sizes,
        urgent_types: int,
        is_elementwise: bool,
        index: int,
        axis: int | None,
        values: int | None,
        accumulate: int | None,
    ) -> None: ...

class Fork:
    def __init__(self, name: str, overload: str, key_name: str, key: int, /) -> None: ...
    def open(self, number: int, filter: Filter, argument_count: int, /) -> None: ...
    def close(self) -> None: ...
