# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Times indexing patterns of real models: under `backend="idx"`, and beside its peers.

python -m benchmark.patterns
"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmark import (
    floor,
    options,
    pattern_file,
    pattern_results,
    pattern_runner,
    threads,
    workload_file,
)
from benchmark.pattern_results import DEVICE_MODES, MODES, Result
from benchmark.runner import versions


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
    options.add_modes(parser, MODES, "all that suit the device")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    parser = _parser()
    args = parser.parse_args(argv)
    modes = args.modes or DEVICE_MODES[args.device]
    if unsuited := [mode for mode in modes if mode not in DEVICE_MODES[args.device]]:
        parser.error(f"the mode '{unsuited[0]}' needs --device cpu")
    default = pattern_file.CPU_FILE if args.device == "cpu" else pattern_file.DEFAULT_FILE
    try:
        patterns = workload_file.select(pattern_file.load(args.patterns or default), args.filter)
    except workload_file.WorkloadError as error:
        parser.error(str(error))
    options.check_outputs(parser, args.json)

    device_name = options.find_device(parser, args.device)
    thread_count = threads.equalize(args.device)
    copy_rate = floor.measure_copy_rate("cpu") if args.device == "cpu" else None
    setup = {
        "device_name": device_name,
        "threads": thread_count,
        **versions(),
        "copy_bytes_per_second": copy_rate,
    }
    name_width = max(len(pattern.name) for pattern in patterns)
    print(
        pattern_results.title(setup),
        pattern_results.header(name_width, args.device),
        sep="\n",
        flush=True,
    )
    results: list[Result] = []
    for pattern in patterns:
        results.append(pattern_runner.run(pattern, modes, args.device, copy_rate))
        print(pattern_results.rows(results[-1], name_width, args.device), flush=True)
        if args.json:
            args.json.write_text(pattern_results.to_json(setup, results))
    return int(any(result.get("idx").status != "ok" for result in results))


if __name__ == "__main__":
    sys.exit(main())
