# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Times first calls, which compile, each in a new process.

python -m benchmark.python_api --only compilations
"""

import contextlib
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
from torch import Tensor

import idx
import idx.torch
from benchmark.contender import synchronize

# Each is a signature that a process has not seen, after one that warms it up.
_WIDTHS = (24, 32, 48, 64, 96, 128)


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
