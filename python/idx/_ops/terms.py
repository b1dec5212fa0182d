# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The terms of an expression as lists of numbers, which a PyTorch operator can take.

`IdxTermKind` in idx-c/Ops.h says what each kind computes. A term's `arguments` are the positions
of earlier terms, except in these:

    READ        None.
    GATHER      The count of its indices, then axis, batch_dims, wrap and whether it drops.
                In a scatter, a count of 0 stands for the scatter's own.
    SLICE_GRAD  The axes that its operand lacks. The call has the bounds.
    CONSTANT    Its value.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from idx import _native
from idx._native import ELEMENTS, TermKind
from idx._ops.arguments import get_slice

_NAMES = {code: name for name, code in ELEMENTS.items()}


class Term(NamedTuple):
    kind: TermKind
    element: str
    arguments: tuple[Any, ...] = ()


def _is_real_constant(kind: TermKind, element: str) -> bool:
    return (kind, element) == (TermKind.CONSTANT, "float64")


def flatten(terms: Sequence[Term]) -> tuple[list[int], list[float]]:
    """Returns each term's kind, element type, count and arguments; real constants go apart."""
    codes: list[int] = []
    reals: list[float] = []
    for kind, element, arguments in terms:
        codes += (kind.value, ELEMENTS[element], len(arguments))
        (reals if _is_real_constant(kind, element) else codes).extend(arguments)
    return codes, reals


def unflatten(codes: Sequence[int], reals: Sequence[float]) -> Iterator[Term]:
    next_code, next_real = iter(codes), iter(reals)
    for kind in map(TermKind, next_code):
        element, count = _NAMES[next(next_code)], next(next_code)
        source = next_real if _is_real_constant(kind, element) else next_code
        yield Term(kind, element, tuple(islice(source, count)))


def describe(
    codes: Sequence[int], reals: Sequence[float], bounds: Sequence[int]
) -> list[_native.Term]:
    """`bounds` has a start, stop and step for each axis of each slice gradient."""
    terms = list(unflatten(codes, reals))
    slices = list(map(slice, bounds[0::3], bounds[1::3], bounds[2::3]))
    rank = len(slices) // max(sum(term.kind == TermKind.SLICE_GRAD for term in terms), 1)
    next_slice = iter(slices)
    return [_describe_term(term, islice(next_slice, rank)) for term in terms]


def _describe_term(term: Term, slices: Iterator[slice]) -> _native.Term:
    kind, element, arguments = term.kind, ELEMENTS[term.element], term.arguments
    if kind == TermKind.GATHER:
        count, axis, batch_dims, wrap, drops = arguments
        mode = _native.OutOfBounds.DROP if drops else _native.OutOfBounds.ERROR
        addressing = _native.Addressing(axis, batch_dims, out_of_bounds=mode, wrap=bool(wrap))
        return _native.Term(kind, element, num_indices=count, addressing=addressing)
    if kind == TermKind.SLICE_GRAD:
        entries = [entry.start if axis in arguments else entry for axis, entry in enumerate(slices)]
        return _native.Term(kind, element, slices=list(map(get_slice, entries)))
    if _is_real_constant(kind, term.element):
        return _native.Term(kind, element, real=arguments[0])
    if kind == TermKind.CONSTANT:
        return _native.Term(kind, element, integer=arguments[0])
    return _native.Term(kind, element, arguments)
