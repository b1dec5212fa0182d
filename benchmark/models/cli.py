# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The command line. It loads no framework until its arguments are known good."""

import argparse
import importlib.metadata
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from benchmark import options, workload_file
from benchmark.models import chart, report, runner
from benchmark.models.catalog import MODELS, MODES, Model
from benchmark.models.results import Result, to_json


def _jobs(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a positive integer, got '{text}'")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m benchmark.models",
        description="Checks and times a training step of whole models, with and without idx.",
        epilog="Exits with 1 if idx fails a model, and 2 if the run cannot start.",
    )
    options.add_common(parser, "model")
    options.add_modes(parser, MODES)
    parser.add_argument(
        "--chart",
        type=Path,
        metavar="OUT",
        help="draw idx against its peers in this SVG file, after each model",
    )
    parser.add_argument(
        "--jobs",
        type=_jobs,
        default=1,
        metavar="N",
        help="compile this many models at once; they are still timed one by one (default: 1)",
    )
    return parser


def _versions(models: Sequence[Model]) -> dict[str, str]:
    found = {}
    for package in ["torch", *(model.package for model in models if model.package)]:
        with suppress(importlib.metadata.PackageNotFoundError):
            found[package] = importlib.metadata.version(package)
    return found


def main(argv: Sequence[str] | None = None) -> int:
    parser = _parser()
    args = parser.parse_args(argv)
    try:
        models = workload_file.select(list(MODELS), args.filter)
    except workload_file.WorkloadError as error:
        parser.error(str(error))
    options.check_outputs(parser, args.json, args.chart)
    setup = {"device_name": options.find_device(parser, args.device), "versions": _versions(models)}

    results: list[Result] = []
    try:
        for result in runner.run(models, args.modes, args.device, args.jobs):
            results.append(result)
            if args.json:
                args.json.write_text(to_json(setup, results))
            if args.chart:
                args.chart.write_text(chart.draw(setup, results), encoding="utf-8")
    finally:
        if results:
            print(report.tables(setup, results), flush=True)
    return int(any(result.idx_failed for result in results))
