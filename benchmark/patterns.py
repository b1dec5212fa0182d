# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Times indexing patterns of real models: eagerly, under `torch.compile` and `backend="idx"`.

python -m benchmark.patterns
"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import torch

from benchmark import options, pattern_file, pattern_results, pattern_runner, threads, workload_file
from benchmark.pattern_results import MODES, Result


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m benchmark.patterns",
        description="Checks and times the forward and backward pass of patterns in plain PyTorch.",
        epilog="Exits with 1 if idx fails a pattern, and 2 if the run cannot start.",
    )
    parser.add_argument(
        "--patterns",
        type=Path,
        metavar="FILE",
        help="a JSON list of patterns (default: patterns.json, or cpu_patterns.json on a CPU)",
    )
    options.add_common(parser, "pattern")
    options.add_modes(parser, MODES)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    parser = _parser()
    args = parser.parse_args(argv)
    default = pattern_file.CPU_FILE if args.device == "cpu" else pattern_file.DEFAULT_FILE
    try:
        patterns = workload_file.select(pattern_file.load(args.patterns or default), args.filter)
    except workload_file.WorkloadError as error:
        parser.error(str(error))
    options.check_outputs(parser, args.json)

    device_name = options.find_device(parser, args.device)
    thread_count = threads.equalize(args.device)
    setup = {"device_name": device_name, "threads": thread_count, "torch": str(torch.__version__)}
    name_width = max(len(pattern.name) for pattern in patterns)
    device = threads.describe(device_name, thread_count)
    print(f"{device}; PyTorch {torch.__version__}; microseconds, forward and backward")
    print(pattern_results.header(name_width), flush=True)
    results: list[Result] = []
    for pattern in patterns:
        results.append(pattern_runner.run(pattern, args.modes, args.device))
        print(pattern_results.rows(results[-1], name_width), flush=True)
        if args.json:
            args.json.write_text(pattern_results.to_json(setup, results))
    return int(any(result.get("idx").status != "ok" for result in results))


if __name__ == "__main__":
    sys.exit(main())
