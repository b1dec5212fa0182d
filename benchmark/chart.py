# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Draws idx's default mode against the best peer, a bar for each workload, as SVG."""

import argparse
import json
import math
import statistics
import sys
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

from benchmark import report
from benchmark.results import PEERS, Attempt, Result

# An image cannot know the theme of its page, so these mid tones show on white and on black.
_INK, _FASTER, _SLOWER = "#727c87", "#2f81d6", "#d9730d"

# In pixels. `_LETTER` is a generous width for a character of a name.
_PLOT_WIDTH, _LETTER, _LABEL_WIDTH, _MARGIN = 520, 7, 52, 12
_TOP, _ROW, _BAR, _GROUP_GAP = 60, 19, 13, 9


def _text(x: float, y: float, content: str, anchor: str = "start", style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"{style}>{escape(content)}</text>'


class _Axis:
    """A logarithmic axis between powers of two, which holds 1/2, 2 and every ratio."""

    def __init__(self, ratios: Sequence[float], left: float) -> None:
        self._left = left
        self._low = math.floor(math.log2(min([0.5, *ratios])))
        self._high = math.ceil(math.log2(max([2, *ratios])))

    def place(self, ratio: float) -> float:
        return self._left + _PLOT_WIDTH * (math.log2(ratio) - self._low) / (self._high - self._low)

    def draw(self, top: float, bottom: float) -> list[str]:
        parts = []
        for power in range(self._low, self._high + 1):
            x = self.place(2**power)
            style = 'stroke-opacity="0.25"' if power else 'stroke-width="1.5"'
            parts += [
                f'<path d="M{x:.1f} {top}V{bottom}" stroke="{_INK}" {style}/>',
                _text(x, bottom + 16, f"{2**power}" if power >= 0 else f"1/{2**-power}", "middle"),
            ]
        return parts


def _draw_bar(result: Result, axis: _Axis, y: float) -> list[str]:
    one, ratio = axis.place(1), result.speedup("default")
    if ratio is None:
        own = result.best(["default"])
        note = "no peer" if own and own.microseconds else own.status if own else "not run"
        return [_text(one + 6, y + 4, note, style=' font-style="italic"')]
    end, label = axis.place(ratio), f"{ratio:.2f}"
    is_faster = float(label) >= 1
    return [
        f'<rect x="{min(one, end):.1f}" y="{y - _BAR / 2}" width="{abs(end - one):.1f}"'
        f' height="{_BAR}" fill="{_FASTER if is_faster else _SLOWER}"/>',
        _text(end + 6, y + 4, label) if is_faster else _text(end - 6, y + 4, label, "end"),
    ]


def _heading(ratios: Sequence[float], workloads: int) -> str:
    heading = "Speed of idx against the best peer"
    if not ratios:
        return heading
    # A mean that leaves workloads out must not pass for one over all of them.
    share = "" if len(ratios) == workloads else f" over {len(ratios)} of {workloads}"
    return f"{heading}: geometric mean {statistics.geometric_mean(ratios):.2f}{share}"


def draw(setup: Mapping[str, Any], results: Sequence[Result]) -> str:
    """Returns an SVG document. A gap parts the groups of names that agree up to a "/"."""
    ratios = [ratio for result in results if (ratio := result.speedup("default"))]
    names_end = _MARGIN + _LETTER * max((len(result.name) for result in results), default=0)
    axis = _Axis(ratios, names_end + _LABEL_WIDTH)

    rows, y = [], _TOP
    for position, result in enumerate(results):
        if position and result.name.split("/")[0] != results[position - 1].name.split("/")[0]:
            y += _GROUP_GAP
        middle = y + _ROW / 2
        rows += [_text(_MARGIN, middle + 4, result.name), *_draw_bar(result, axis, middle)]
        y += _ROW

    heading, subtitle = _heading(ratios, len(results)), report.title(setup)
    peers = ", ".join(peer for peer in PEERS if any(result.time([peer]) for result in results))
    caption = f"Time of the fastest peer ({peers or 'none'}) over idx's. Above 1, idx is faster."
    width = max(
        names_end + _PLOT_WIDTH + 2 * _LABEL_WIDTH,
        _MARGIN + _LETTER * max(len(subtitle), len(caption)),
    )
    height = y + 54
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        f' viewBox="0 0 {width} {height}" role="img" fill="{_INK}" font-size="12"'
        ' font-family="Helvetica, Arial, sans-serif">',
        f"<title>{escape(heading)}</title>",
        _text(_MARGIN, 24, heading, style=' font-size="15" font-weight="bold"'),
        _text(_MARGIN, 43, subtitle),
        *axis.draw(_TOP - 4, y + 4),
        *rows,
        _text(_MARGIN, y + 42, caption),
        "</svg>\n",
    ]
    return "\n".join(parts)


def _draw_json(text: str) -> str:
    document = json.loads(text)
    results = [
        Result(**entry | {"attempts": [Attempt(**attempt) for attempt in entry["attempts"]]})
        for entry in document["workloads"]
    ]
    return draw(document["setup"], results)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmark.chart", description=__doc__)
    parser.add_argument("results", type=Path, help="a file from python -m benchmark --json")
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
