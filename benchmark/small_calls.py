# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Times calls so small that the host's share of them shows.

python -m benchmark.python_api --only calls|switch|scatters
"""

import itertools
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

import idx
import idx.torch
from benchmark import timing
from benchmark.contender import synchronize
from benchmark.data import draw_indices


def _time_each(calls: list[Callable[[], object]], device: str, repeats: int) -> list[float]:
    """Returns the median microseconds of each call. They take turns, so that drift hits all."""
    samples: list[list[float]] = [[] for _ in calls]
    for _ in range(9):
        for call, times in zip(calls, samples, strict=True):
            start = time.perf_counter()
            for _ in range(repeats):
                call()
            synchronize(device)
            times.append((time.perf_counter() - start) / repeats * 1e6)
    return [statistics.median(times) for times in samples]


def time_calls(device: str, repeats: int) -> Iterator[str]:
    table = torch.randn(1000, 64, device=device)
    ids = torch.randint(1000, (64,), device=device)
    spellings: dict[str, Callable[[], object]] = {
        "idx.gather(table, ids)": lambda: idx.gather(table, ids),
        "idx.torch.gather(table, ids)": lambda: idx.torch.gather(table, ids),
        "table[ids]": lambda: table[ids],
        "table.index_select(0, ids)": lambda: table.index_select(0, ids),
    }
    for call in spellings.values():
        torch.testing.assert_close(call(), table[ids], rtol=0, atol=0)
    times = _time_each(list(spellings.values()), device, repeats)
    for name, microseconds in zip(spellings, times, strict=True):
        yield f"{name:32} {microseconds:8.1f} µs"
    if device == "cpu":
        yield from time_numpy_calls(repeats)


def time_numpy_calls(repeats: int) -> Iterator[str]:
    generator = np.random.default_rng(0)
    table, ids = (
        generator.standard_normal((1000, 64), np.float32),
        generator.integers(1000, size=64),
    )
    calls: list[Callable[[], Any]] = [
        lambda: idx.gather(table, ids),
        lambda: np.take(table, ids, 0),
    ]
    for call in calls:
        np.testing.assert_array_equal(call(), table[ids], strict=True)
    own, peer = _time_each(calls, "cpu", repeats)
    yield f"{'NumPy: idx.gather(table, ids)':32} {own:8.1f} µs, {own - peer:+.1f} µs beside take"
    yield f"{'NumPy: take(table, ids, 0)':32} {peer:8.1f} µs"


def time_switch(device: str, repeats: int) -> Iterator[str]:
    """Times small calls of PyTorch with `idx.torch.enable()` and without."""
    table, rows = torch.zeros(1000, 64, device=device), torch.ones(64, 64, device=device)
    ids, counts = (torch.randint(1000, (count,), device=device) for count in (64, 1000))
    spread, one = ids[:, None].expand_as(rows), table.new_ones(())
    lengths = itertools.cycle(range(5000, 10_000))
    many_ids, many_ones = torch.randint(1000, (10_000,), device=device), table.new_ones(10_000, 64)

    def add_new_shape() -> Tensor:
        length = next(lengths)
        return table.index_add_(0, many_ids[:length], many_ones[:length])

    calls: dict[str, Callable[[], object]] = {
        "left: index_select": lambda: table.index_select(0, ids),
        "left: table[ids]": lambda: table[ids],
        "left: table[ids] = 1": lambda: table.index_put_((ids,), one),
        "left: index_add_ of integers": lambda: counts.index_add_(0, ids, ids),
        "taken: index_add_": lambda: table.index_add_(0, ids, rows),
        "taken: scatter_add_": lambda: table.scatter_add_(0, spread, rows),
        "taken: a new shape each call": add_new_shape,
    }
    samples: list[list[list[float]]] = [[], []]
    for _ in range(5):
        samples[0].append(_time_each(list(calls.values()), device, repeats))
        with idx.torch.enable():
            samples[1].append(_time_each(list(calls.values()), device, repeats))
    off, on = (map(statistics.median, zip(*runs, strict=True)) for runs in samples)
    for name, before, after in zip(calls, off, on, strict=True):
        yield f"{name:32} {before:8.1f} µs, enabled {after:8.1f} µs"


def _time_replays(call: Callable[[], object]) -> float:
    """Returns the microseconds that a call takes the GPU alone."""
    graph, calls = torch.cuda.CUDAGraph(), 20
    with torch.cuda.graph(graph):
        for _ in range(calls):
            call()
    return timing.microseconds(graph.replay, lambda _: synchronize("cuda")) / calls


def _time_small_scatter(count: int, distribution: str, device: str) -> str:
    shape = (count // 2, 64)
    with torch.device(device):
        ids, updates = draw_indices(distribution, count, shape[0]), torch.randn(count, shape[1])
    calls: list[Callable[[], object]] = [
        lambda: idx.scatter_add(shape, ids, updates),
        lambda: updates.new_zeros(shape).index_add_(0, ids, updates),
    ]
    torch.testing.assert_close(calls[0](), calls[1](), rtol=1e-4, atol=1e-2)
    times = {"called": _time_each(calls, device, repeats=100)}
    if device == "cuda":
        times["replayed"] = [*map(_time_replays, calls)]
    return f"{count:6} rows, {distribution:7}: " + "; ".join(
        f"{how} idx {own:5.1f} µs, eager {peer:5.1f} µs, ratio {peer / own:.2f}"
        for how, (own, peer) in times.items()
    )


def time_small_scatters(device: str, is_small: bool) -> Iterator[str]:
    torch.manual_seed(0)
    for count in [16] if is_small else [1024 << shift for shift in range(8)]:
        for distribution in ("uniform", "zipf"):
            yield _time_small_scatter(count, distribution, device)
