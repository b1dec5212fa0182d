# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Times `idx.jax` inside `jax.jit`: the scatter workloads, and unchanged code under `rewrite`.

python -m benchmark.jax_api [--device cpu --small]
"""

import argparse
import functools
import os
import statistics
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

# JAX would otherwise take most of the card from PyTorch, which draws the data.
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

import jax
import jax.numpy as jnp
import torch
from jax import Array
from torch.utils.dlpack import from_dlpack

import idx.jax
from benchmark import data, jax_peers, reference, timing, workload_file
from benchmark.check import check, check_norms
from benchmark.contender import Spelling, synchronize, torch_binder
from benchmark.workloads import ScatterAdd, is_sorted

Function = Callable[..., Any]


class Timed(NamedTuple):
    microseconds: float
    has_equal_bits: bool

    def __str__(self) -> str:
        return (
            f"{self.microseconds:8.0f} µs ({'same bits' if self.has_equal_bits else 'bits vary'})"
        )


def _measure(spelling: Spelling, find_problem: Callable[[list[torch.Tensor]], str]) -> Timed:
    def call_once() -> list[torch.Tensor]:
        results = spelling.bind()()
        spelling.wait(results)
        return [spelling.to_torch(result) for result in jax.tree.leaves(results)]

    first = call_once()
    if problem := find_problem(first):
        raise AssertionError(problem)
    has_equal_bits = all(all(map(torch.equal, first, call_once())) for _ in range(3))
    return Timed(timing.microseconds(spelling.bind(), spelling.wait), has_equal_bits)


def _scatter_by(module: Any, w: ScatterAdd) -> Function:
    add = functools.partial(module.scatter_add, axis=w.axis, sorted=is_sorted(w))
    if not w.in_place:
        return functools.partial(add, w.shape)
    return add if module is idx.jax else lambda dest, *rest: add(dest, *rest, out=dest)


def _time_scatter(w: ScatterAdd, device: str) -> tuple[Timed, Timed, Timed]:
    """Returns the times of `idx.jax`, of JAX's own scatter, and of a direct call."""
    drawn = data.draw(w, device).arguments
    expected = reference.expected(w, drawn)
    tensors = jax_peers.with_narrow_indices(drawn)
    direct = Spelling(
        "", torch_binder(w, _scatter_by(idx, w), tensors), lambda _: synchronize(device)
    )
    (peer,) = jax_peers.spellings(w, tensors, deterministic=False)
    own = jax_peers.jit(w, _scatter_by(idx.jax, w), tensors)

    def measure(spelling: Spelling) -> Timed:
        return _measure(
            spelling, lambda got: check(got, expected, accurate=spelling is not peer).problem
        )

    return measure(own), measure(peer), measure(direct)


def time_scatters(workloads: Path, device: str) -> Iterator[str]:
    ratios = []
    for w in workload_file.load(workloads):
        if isinstance(w, ScatterAdd):
            own, peer, direct = _time_scatter(w, device)
            torch.cuda.empty_cache()
            ratios.append(peer.microseconds / own.microseconds)
            yield (
                f"{w.name:27} idx.jax {own}, JAX {peer}, ratio {ratios[-1]:6.2f}; "
                f"over a direct call {own.microseconds / direct.microseconds:.2f}"
            )
    yield f"geometric mean {statistics.geometric_mean(ratios):.2f}"


def _draw_indices(distribution: str, count: int, rows: int, device: str) -> Array:
    with torch.device(device):
        return jnp.asarray(data.draw_indices(distribution, count, rows).int().cpu().numpy())


def _draw_floats(seed: int, *shape: int) -> Array:
    return jax.random.normal(jax.random.key(seed), shape)


def graph_network(scale: int, device: str) -> tuple[Function, tuple[Any, ...]]:
    """The gradients of three layers of weighted message passing."""
    nodes, edges, features = 250_000 // scale, 4_000_000 // scale, 128

    def find_loss(
        layers: list[Array], x: Array, sources: Array, targets: Array, weights: Array
    ) -> Array:
        for layer in layers:
            messages = (x @ layer)[sources] * weights[:, None]
            x = jax.nn.relu(x + jax.ops.segment_sum(messages, targets, nodes))
        return (x**2).mean()

    layers = [_draw_floats(seed, features, features) / features for seed in range(3)]
    ends = [_draw_indices("uniform", edges, nodes, device) for _ in range(2)]
    return jax.grad(find_loss), (
        layers,
        _draw_floats(3, nodes, features),
        *ends,
        _draw_floats(4, edges),
    )


def embedding(scale: int, device: str) -> tuple[Function, tuple[Any, ...]]:
    """The gradient of a language model's table in bf16, at tokens that follow Zipf's law."""
    rows, count, width = 128_256 // scale, 65_536 // scale, 4096

    def find_gradient(table: Array, tokens: Array, grad: Array) -> Any:
        return jax.vjp(lambda table: table[tokens], table)[1](grad)

    table, grad = (_draw_floats(0, length, width).astype(jnp.bfloat16) for length in (rows, count))
    return find_gradient, (table, _draw_indices("zipf", count, rows, device), grad)


def _widen(array: Array) -> Array:
    return array.astype(jnp.float32) if array.dtype == jnp.bfloat16 else array


def time_program(build: Function, scale: int, device: str) -> str:
    torch.manual_seed(0)
    function, arguments = build(scale, device)
    exact = jax.jit(function)(*jax.tree.map(_widen, arguments))
    expected = [*map(from_dlpack, jax.block_until_ready(jax.tree.leaves(exact)))]

    def measure(function: Function, tolerance: float) -> Timed:
        call = functools.partial(jax.jit(function), *arguments)
        spelling = Spelling(
            "", lambda: call, jax.block_until_ready, lambda x: from_dlpack(x).float()
        )
        return _measure(spelling, lambda got: check_norms(got, expected, tolerance).problem)

    # XLA adds halves one by one, and so loses most of a popular row.
    own, peer = measure(idx.jax.rewrite(function), 1e-2), measure(function, 1.0)
    ratio = peer.microseconds / own.microseconds
    return f"{build.__name__:27} rewrite {own}, JAX {peer}, ratio {ratio:6.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmark.jax_api", description=__doc__)
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda")
    parser.add_argument(
        "--workloads", type=Path, default=workload_file.DEFAULT_FILE, metavar="FILE"
    )
    parser.add_argument("--small", action="store_true", help="only try the programs out")
    args = parser.parse_args()
    if args.device == "cuda" and not torch.cuda.is_available():
        parser.error("PyTorch finds no CUDA GPU")
    with jax.default_device(jax.devices(args.device)[0]):
        for line in time_scatters(args.workloads, args.device):
            print(line, flush=True)
        for build in (graph_network, embedding):
            print(time_program(build, 1000 if args.small else 1, args.device), flush=True)


if __name__ == "__main__":
    main()
