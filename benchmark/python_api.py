# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Times what a Python user sees beside the kernels: a call, a compilation, compiled models.

python -m benchmark.python_api [--device cpu --small]
"""

import argparse
import contextlib
import copy
import itertools
import multiprocessing
import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import Any
from unittest import mock

import torch
from examples.torch import graph_network
from torch import Tensor

import idx
import idx.torch
from benchmark import fusion, timing
from benchmark.contender import synchronize
from benchmark.data import draw_indices

# Nodes, edges, features and the mode of `torch.compile`. Without CUDA graphs, the first one's step
# can take the host longer than the GPU.
_GRAPHS = [
    (170_000, 1_200_000, 128, "default"),
    (170_000, 1_200_000, 128, "reduce-overhead"),
    (250_000, 4_000_000, 128, "default"),
    (100_000, 10_000_000, 64, "default"),
]
_SMALL_GRAPHS = [(30, 200, 8, "default")]

# Each is a signature that a process has not seen, after one that warms it up.
_WIDTHS = (24, 32, 48, 64, 96, 128)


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


def _gather(table: Tensor, ids: Tensor) -> Tensor:
    return table[ids]


def _scatter(table: Tensor, ids: Tensor) -> Tensor:
    return torch.zeros_like(table).index_add(0, ids, table)


_OPS: dict[str, tuple[Callable[..., Any], Callable[..., Any]]] = {
    "gather": (_gather, idx.gather),
    "scatter_add": (_scatter, lambda table, ids: idx.scatter_add(table.shape, ids, table)),
}


def _time_first_calls(op: str, uses_idx: bool, device: str) -> float:
    """Returns the median milliseconds from the first call of a signature to its result."""
    eager, own = _OPS[op]
    function = own if uses_idx else torch.compile(eager, dynamic=False)
    times = []
    for width in _WIDTHS:
        table = torch.randn(4096, width, device=device)
        ids = torch.randint(4096, (4096,), device=device)
        synchronize(device)
        start = time.perf_counter()
        result = function(table, ids)
        synchronize(device)
        times.append((time.perf_counter() - start) * 1e3)
        torch.testing.assert_close(result, eager(table, ids), rtol=1e-4, atol=1e-4)
    return statistics.median(times[1:])


_DYNAMIC_SCATTER = """
func.func @main(%updates: tensor<?x?xf32>, %ids: tensor<?xi64>, %dest: tensor<?x?xf32>)
    -> tensor<?x?xf32> {
  %sums = idx.scatter_add %updates into %dest[%ids]
      : tensor<?x?xf32> into tensor<?x?xf32>[tensor<?xi64>]
  return %sums : tensor<?x?xf32>
}"""

# Indices, rows and their width. Each takes another strategy, or other kernels of one.
_DYNAMIC_SIZES = [(64, 100, 64), (1_000_000, 100_000, 64), (100_000, 10, 64), (1_000_000, 1000, 1)]


def _time_dynamic_scatter(count: int, rows: int, width: int, device: str) -> float:
    """Returns the milliseconds from the text of a scatter with no static extent to its result."""
    updates = torch.randint(8, (count, width), device=device).float()
    ids = torch.randint(rows, (count,), device=device)
    dest = torch.ones(rows, width, device=device)
    idx.gather(dest, ids[:3])  # As above, the process has compiled before.
    synchronize(device)
    start = time.perf_counter()
    result = idx.compile(_DYNAMIC_SCATTER, device)(updates, ids, dest)
    synchronize(device)
    milliseconds = (time.perf_counter() - start) * 1e3
    torch.testing.assert_close(result, dest.index_add(0, ids, updates), rtol=0, atol=0)
    return milliseconds


@contextlib.contextmanager
def _emptying_caches() -> Iterator[None]:
    """Gives new processes empty caches, the driver's too."""
    names = ("IDX_CACHE_DIR", "CUDA_CACHE_PATH", "TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR")
    with (
        tempfile.TemporaryDirectory() as root,
        mock.patch.dict(os.environ, {name: os.path.join(root, name) for name in names}),
    ):
        yield


def _in_new_process(measure: Callable[..., float], *arguments: object) -> float:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, *arguments).result()


def time_compilations(device: str, is_small: bool) -> Iterator[str]:
    for op in _OPS:
        with _emptying_caches():
            new, cached, peer = (
                _in_new_process(_time_first_calls, op, uses_idx, device)
                for uses_idx in (True, True, False)
            )
        yield f"{op}: new {new:.1f} ms, from disk {cached:.1f} ms, torch.compile {peer:.1f} ms"
    for sizes in _DYNAMIC_SIZES[: 1 if is_small else None]:
        with _emptying_caches():
            new = _in_new_process(_time_dynamic_scatter, *sizes, device)
        yield "dynamic scatter_add, {} indices into {} x {}: new {:.1f} ms".format(*sizes, new)


def _get_gradients(model: Any, graph: graph_network.Graph) -> Tensor:
    model.zero_grad()
    model(graph).backward()
    return torch.cat([parameter.grad.flatten() for parameter in model.parameters()])


def time_training_step(nodes: int, edges: int, features: int, mode: str, device: str) -> str:
    torch.manual_seed(0)
    graph = graph_network.make_graph(nodes, edges, features, device)
    original = graph_network.GraphNetwork(features).to(device)
    expected = _get_gradients(original, graph)

    torch.compiler.reset()
    # Compiling keeps other processes busy, so all of it comes before any timing.
    models: dict[str, Any] = {}
    for backend in ("idx", "inductor"):
        models[backend] = torch.compile(copy.deepcopy(original), backend=backend, mode=mode)
        _get_gradients(models[backend], graph)

    def measure(backend: str) -> tuple[float, str]:
        model = models[backend]
        runs = [_get_gradients(model, graph) for _ in range(5)]
        if not (runs[0] - expected).norm() <= 1e-3 * expected.norm():
            raise AssertionError(f"the gradients of the backend '{backend}' are wrong")
        optimizer = torch.optim.Adam(model.parameters())
        microseconds = timing.microseconds(
            lambda: graph_network.train_step(model, optimizer, graph), lambda _: synchronize(device)
        )
        is_reproducible = all(torch.equal(run, runs[0]) for run in runs)
        return microseconds / 1e3, "same bits" if is_reproducible else "bits vary"

    (own, own_bits), (peer, peer_bits) = measure("idx"), measure("inductor")
    idx.synchronize()
    return (
        f"{nodes} nodes, {edges} edges, {features} features, {mode}: "
        f"idx {own:.2f} ms ({own_bits}), "
        f"torch.compile {peer:.2f} ms ({peer_bits}), ratio {peer / own:.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmark.python_api", description=__doc__)
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda")
    parser.add_argument("--small", action="store_true", help="only try the benchmark out")
    parser.add_argument(
        "--only", choices=("calls", "switch", "scatters", "compilations", "training", "fusion")
    )
    args = parser.parse_args()
    if args.device == "cuda" and not torch.cuda.is_available():
        parser.error("PyTorch finds no CUDA GPU")

    graphs = _SMALL_GRAPHS if args.small else _GRAPHS
    parts = {
        "calls": time_calls(args.device, 10 if args.small else 2000),
        "switch": time_switch(args.device, 1 if args.small else 200),
        "scatters": time_small_scatters(args.device, args.small),
        "compilations": time_compilations(args.device, args.small),
        "training": (time_training_step(*graph, args.device) for graph in graphs),
        "fusion": fusion.time_patterns(args.device, args.small),
    }
    for name, lines in parts.items():
        if args.only in (None, name):
            print(f"{name}:")
            for line in lines:
                print(f"  {line}", flush=True)


if __name__ == "__main__":
    main()
