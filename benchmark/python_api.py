# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Times what a Python user sees beside the kernels: a call, a compilation, compiled models.

python -m benchmark.python_api [--device cpu] [--small]
"""

import argparse
from collections.abc import Sequence

import torch

from benchmark import first_calls, fusion, small_calls, threads, training

_PARTS = ("calls", "switch", "scatters", "compilations", "training", "fusion")
# The others have their sizes from a GPU.
_CPU_PARTS = ("calls", "training")


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmark.python_api", description=__doc__)
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda")
    parser.add_argument("--small", action="store_true", help="only try the benchmark out")
    parser.add_argument("--only", choices=_PARTS)
    args = parser.parse_args(argv)
    if args.device == "cuda" and not torch.cuda.is_available():
        parser.error("PyTorch finds no CUDA GPU")
    if thread_count := threads.equalize(args.device):
        print(threads.describe("CPU", thread_count))

    parts = {
        "calls": small_calls.time_calls(args.device, 10 if args.small else 2000),
        "switch": small_calls.time_switch(args.device, 1 if args.small else 200),
        "scatters": small_calls.time_small_scatters(args.device, args.small),
        "compilations": first_calls.time_compilations(args.device, args.small),
        "training": training.time_steps(args.device, args.small),
        "fusion": fusion.time_patterns(args.device, args.small),
    }
    default = _CPU_PARTS if args.device == "cpu" and not args.small else _PARTS
    for name in [args.only] if args.only else default:
        print(f"{name}:")
        for line in parts[name]:
            print(f"  {line}", flush=True)


if __name__ == "__main__":
    main()
