# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Draws idx's default mode against the best peer, a bar for each workload, as SVG."""

import argparse
import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from benchmark import bars, report
from benchmark.models import chart as model_chart
from benchmark.models.results import from_json
from benchmark.results import PEERS, Attempt, Result


def _bar(result: Result) -> bars.Bar:
    own = result.best(["default"])
    note = "no peer" if own and own.microseconds else own.status if own else "not run"
    return bars.Bar(result.name, result.name.split("/")[0], result.speedup("default"), note)


def draw(setup: Mapping[str, Any], results: Sequence[Result]) -> str:
    """Returns an SVG document. A gap parts the groups of names that agree up to a "/"."""
    rows = [_bar(result) for result in results]
    heading = bars.with_mean("Speed of idx against the best peer", rows)
    peers = ", ".join(peer for peer in PEERS if any(result.time([peer]) for result in results))
    caption = f"Time of the fastest peer ({peers or 'none'}) over idx's. Above 1, idx is faster."
    return bars.draw(rows, heading, report.title(setup), caption)


def _draw_json(text: str) -> str:
    document = json.loads(text)
    if "models" in document:
        return model_chart.draw(document["setup"], [*map(from_json, document["models"])])
    results = [
        Result(**entry | {"attempts": [Attempt(**attempt) for attempt in entry["attempts"]]})
        for entry in document["workloads"]
    ]
    return draw(document["setup"], results)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmark.chart", description=__doc__)
    parser.add_argument(
        "results", type=Path, help="a file from --json of benchmark or benchmark.models"
    )
    parser.add_argument("out", type=Path, help="the SVG file to write")
    args = parser.parse_args(argv)
    try:
        svg = _draw_json(args.results.read_text())
    except OSError as error:
        parser.error(f"cannot read {args.results}: {error.strerror}")
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        parser.error(f"{args.results} is not a file from --json: {error!r}")
    try:
        args.out.write_text(svg, encoding="utf-8")
    except OSError as error:
        parser.error(f"cannot write {args.out}: {error.strerror}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
