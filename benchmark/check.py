# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Compares results with the reference."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from benchmark.reference import Expected, Sum, chunks

# A sum of n terms errs by at most n - 1 roundings of its magnitude, a bound that
# a long sum would meet whatever it held. Our terms have random signs, so that
# even a serial sum errs by about half of one such rounding, whatever n is.
_MAX_ROUNDINGS = 16


@dataclass(frozen=True)
class Verdict:
    # The largest relative error of a result, in the 2-norm, if it is finite.
    error: float | None
    # What is wrong; empty if nothing is.
    problem: str = ""


def check(results: Sequence[Tensor], expected: Sequence[Expected], *, accurate: bool) -> Verdict:
    """Moved data must be exact.

    An `accurate` sum may add in f32 and round once; any other may round to the
    element type at each step, as atomics do.
    """
    if len(results) != len(expected):
        return Verdict(None, f"{len(results)} results, expected {len(expected)}")
    error = 0.0
    for position, (result, want) in enumerate(zip(results, expected, strict=True)):
        verdict = _check_one(result, want, accurate)
        if verdict.problem:
            return Verdict(verdict.error, f"result {position} {verdict.problem}")
        error = max(error, verdict.error or 0.0)
    return Verdict(error)


def check_norms(results: Sequence[Tensor], expected: Sequence[Tensor], tolerance: float) -> Verdict:
    """Compares f32 results with f64 ones as wholes, where no element has a simple bound."""
    largest = 0.0
    for position, (result, want) in enumerate(zip(results, expected, strict=True)):
        if (result.dtype, result.shape) != (torch.float32, want.shape):
            found = f"{result.dtype}{list(result.shape)}"
            wanted = f"{torch.float32}{list(want.shape)}"
            return Verdict(None, f"result {position} is {found}, expected {wanted}")
        # The floor is for a gradient that cancels, as that of a softmax of one logit does.
        error = float((result - want).norm()) / max(float(want.norm()), 1.0)
        if not math.isfinite(error):
            return Verdict(None, f"result {position} is not finite")
        if error > tolerance:
            return Verdict(error, f"result {position} is off by {error:.1e} of its norm")
        largest = max(largest, error)
    return Verdict(largest)


def _check_one(result: Tensor, want: Expected, accurate: bool) -> Verdict:
    value = want.value if isinstance(want, Sum) else want
    if result.shape != value.shape or result.dtype != want.dtype:
        return Verdict(
            None,
            f"is {result.dtype}{list(result.shape)}, expected {want.dtype}{list(value.shape)}",
        )
    if isinstance(want, Sum):
        error, wrong = _compare_sum(result, want, accurate)
    else:
        wrong = result != want
        error = None if wrong.any() else 0.0
    if not wrong.any():
        return Verdict(error)
    first = wrong.flatten().to(torch.uint8).argmax()
    at = tuple(int(i) for i in torch.unravel_index(first, wrong.shape))
    return Verdict(
        error,
        f"differs in {int(wrong.count_nonzero())} of {wrong.numel()} elements, "
        f"first at {list(at)}: {float(result[at]):.9g}, "
        f"expected {float(value[at]):.9g}",
    )


def _compare_sum(result: Tensor, want: Sum, accurate: bool) -> tuple[float | None, Tensor]:
    """Returns the relative error, and a mask of the elements out of tolerance."""
    element = torch.finfo(want.dtype)
    rounding = element.eps / 2
    addition = min(rounding, torch.finfo(torch.float32).eps / 2) if accurate else rounding
    addition += torch.finfo(torch.float64).eps / 2  # The reference rounds too.
    drift = (want.terms - 1).clamp(0, _MAX_ROUNDINGS) * addition
    drift += rounding * want.of_products
    underflow = want.terms * (element.smallest_normal * element.eps)

    result_rows, value, magnitude, drift, underflow = (
        t.expand(result.shape or (1,))
        for t in (result, want.value, want.magnitude, drift, underflow)
    )
    wrong = torch.empty_like(value, dtype=torch.bool)
    squared_error, squared_value = value.new_zeros(()), value.new_zeros(())
    for piece in chunks(len(value), value[0].numel()):
        exact = value[piece]
        difference = (result_rows[piece].double() - exact).abs()
        slack = drift[piece] * magnitude[piece]
        tolerance = slack + rounding * (exact.abs() + slack) + underflow[piece]
        wrong[piece] = ~(difference <= tolerance)  # So that NaN is wrong.
        squared_error += difference.square().sum()
        squared_value += exact.square().sum()
    error = math.sqrt(float(squared_error) / (float(squared_value) or 1.0))
    return error if math.isfinite(error) else None, wrong.view(result.shape)
