# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The command line. It loads no framework until its arguments are known good."""

import argparse
import os
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from benchmark import chart, options, report, threads, workload_file
from benchmark.choices import choose
from benchmark.results import DETERMINISTIC_PEERS, PEERS, STRATEGIES, Result
from benchmark.workloads import Workload

_PEER_CHOICES = {
    "eager": ("eager",),
    "compile": ("compile",),
    "jax": ("jax",),
    "csr": ("csr",),
    "numpy": ("numpy",),
    "deterministic": DETERMINISTIC_PEERS,
}
# The deterministic modes exist to avoid a GPU's atomics.
_CPU_PEERS = tuple(peer for peer in PEERS if peer not in DETERMINISTIC_PEERS)


def _peers(text: str) -> tuple[str, ...]:
    chosen = choose([] if text == "none" else text.split(","), _PEER_CHOICES, "peer", "none")
    return tuple(peer for name in chosen for peer in _PEER_CHOICES[name])


def _peers_on(device: str, asked: tuple[str, ...] | None) -> tuple[str, ...]:
    if device == "cpu":
        return _CPU_PEERS if asked is None else asked
    return tuple(peer for peer in (PEERS if asked is None else asked) if peer != "numpy")


def _strategies(text: str) -> tuple[str, ...]:
    return choose(STRATEGIES if text == "all" else text.split(","), STRATEGIES, "strategy", "all")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m benchmark",
        description="Checks and times idx, PyTorch, JAX and NumPy on the same workloads.",
        epilog="Exits with 1 if idx fails a workload, and 2 if the run cannot start.",
    )
    parser.add_argument(
        "--workloads",
        type=Path,
        metavar="FILE",
        help="a JSON list of workloads (default: benchmark/workloads.json, or cpu.json on a CPU)",
    )
    options.add_common(parser, "workload")
    parser.add_argument(
        "--peers",
        type=_peers,
        metavar="LIST",
        help=f"none, or some of {','.join(_PEER_CHOICES)} (default: all that suit the device)",
    )
    parser.add_argument(
        "--strategies",
        type=_strategies,
        default=(),
        metavar="LIST",
        help=f"also time scatters with these forced: all, or some of {','.join(STRATEGIES)}",
    )
    parser.add_argument(
        "--backend",
        action="store_true",
        help='also time the code of the peer compile under backend="idx"',
    )
    parser.add_argument(
        "--dynamic",
        action="store_true",
        help="compile idx with every extent dynamic; the peers stay static",
    )
    parser.add_argument("--options", default="", metavar="TEXT", help="options of idx's pipeline")
    parser.add_argument(
        "--chart",
        type=Path,
        metavar="OUT",
        help="draw idx against the best peer in this SVG file, after each workload",
    )
    return parser


def _complain(message: str) -> None:
    print(f"benchmark: error: {message}", file=sys.stderr)


def _run(args: argparse.Namespace, workloads: list[Workload]) -> int:
    # JAX would otherwise take most of the card from PyTorch and idx.
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    try:
        from benchmark.runner import DeviceError, Runner, Settings, versions
    except ImportError as error:
        _complain(f"idx, PyTorch and ml_dtypes must be importable: {error}")
        return 2
    thread_count = threads.equalize(args.device)
    peers = _peers_on(args.device, args.peers)
    settings = Settings(
        args.device, peers, args.strategies, args.dynamic, args.options, args.backend
    )
    try:
        runner = Runner(settings)
    except DeviceError as error:
        _complain(str(error))
        return 2

    setup = {
        **asdict(settings),
        **versions(),
        "device_name": runner.device_name,
        "threads": thread_count,
        "copy_bytes_per_second": runner.copy_bytes_per_second,
    }
    table = report.Table([w.name for w in workloads], settings.peers)
    print(report.title(setup), table.header(), sep="\n", flush=True)
    results: list[Result] = []
    try:
        for workload in workloads:
            results.append(runner.run(workload))
            print(table.rows(results[-1]), flush=True)
            if args.json:
                args.json.write_text(report.to_json(setup, results))
            if args.chart:
                args.chart.write_text(chart.draw(setup, results), encoding="utf-8")
            runner.release_memory()
    except DeviceError as error:
        _complain(f"stopped after {results[-1].name}: {error}")
        return 1
    finally:
        if settings.strategies:
            print(f"\n{report.strategy_table(results, settings.strategies)}")
        print(f"\n{report.summary(results)}", flush=True)
    return int(any(result.idx_failed for result in results))


def main(argv: Sequence[str] | None = None) -> int:
    parser = _parser()
    args = parser.parse_args(argv)
    if args.chart and args.peers == ():
        _complain("--chart compares idx with its peers, but --peers is none")
        return 2
    default = workload_file.CPU_FILE if args.device == "cpu" else workload_file.DEFAULT_FILE
    try:
        workloads = workload_file.select(workload_file.load(args.workloads or default), args.filter)
    except workload_file.WorkloadError as error:
        _complain(str(error))
        return 2
    options.check_outputs(parser, args.json, args.chart)
    return _run(args, workloads)
