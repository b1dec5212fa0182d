# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Draws ratios as bars on a logarithmic axis, in SVG."""

import itertools
import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape

# An image cannot know the theme of its page, so these mid tones show on white and on black.
_INK, _FASTER, _SLOWER = "#727c87", "#2f81d6", "#d9730d"

# In pixels. `_LETTER` is a generous width for a character of a name.
_PLOT_WIDTH, _LETTER, _LABEL_WIDTH, _MARGIN = 520, 7, 52, 12
_TOP, _ROW, _BAR, _GROUP_GAP = 60, 19, 13, 9


@dataclass(frozen=True)
class Bar:
    name: str
    # A gap parts the groups.
    group: str
    ratio: float | None
    # Takes the place of a bar that has no ratio.
    note: str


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

    def draw(self, top: float, bottom: float, titles: Sequence[float]) -> list[str]:
        """The lines skip the rows that start at `titles`."""
        gaps = "".join(f"V{y}m0 {_ROW}" for y in titles)
        parts = []
        for power in range(self._low, self._high + 1):
            x = self.place(2**power)
            style = 'stroke-opacity="0.25"' if power else 'stroke-width="1.5"'
            parts += [
                f'<path d="M{x:.1f} {top}{gaps}V{bottom}" stroke="{_INK}" {style}/>',
                _text(x, bottom + 16, f"{2**power}" if power >= 0 else f"1/{2**-power}", "middle"),
            ]
        return parts


def _draw_bar(bar: Bar, axis: _Axis, y: float) -> list[str]:
    one = axis.place(1)
    if bar.ratio is None:
        return [_text(one + 6, y + 4, bar.note, style=' font-style="italic"')]
    end, label = axis.place(bar.ratio), f"{bar.ratio:.2f}"
    is_faster = float(label) >= 1
    return [
        f'<rect x="{min(one, end):.1f}" y="{y - _BAR / 2}" width="{abs(end - one):.1f}"'
        f' height="{_BAR}" fill="{_FASTER if is_faster else _SLOWER}"/>',
        _text(end + 6, y + 4, label) if is_faster else _text(end - 6, y + 4, label, "end"),
    ]


def _ratios(bars: Sequence[Bar]) -> list[float]:
    return [bar.ratio for bar in bars if bar.ratio]


def with_mean(heading: str, bars: Sequence[Bar]) -> str:
    if not (ratios := _ratios(bars)):
        return heading
    # A mean that leaves bars out must not pass for one over all of them.
    share = "" if len(ratios) == len(bars) else f" over {len(ratios)} of {len(bars)}"
    return f"{heading}: geometric mean {statistics.geometric_mean(ratios):.2f}{share}"


def draw(
    bars: Sequence[Bar],
    heading: str,
    subtitle: str,
    caption: str,
    group_titles: Mapping[str, str] | None = None,
) -> str:
    """Returns an SVG document."""
    names_end = _MARGIN + _LETTER * max((len(bar.name) for bar in bars), default=0)
    axis = _Axis(_ratios(bars), names_end + _LABEL_WIDTH)

    rows: list[str] = []
    title_tops, y = [], _TOP
    for group, members in itertools.groupby(bars, lambda bar: bar.group):
        y += _GROUP_GAP if rows else 0
        if group_titles:
            title_tops.append(y - 4)
            rows.append(_text(_MARGIN, y + 11, group_titles[group], style=' font-weight="bold"'))
            y += _ROW
        for bar in members:
            middle = y + _ROW / 2
            rows += [_text(_MARGIN, middle + 4, bar.name), *_draw_bar(bar, axis, middle)]
            y += _ROW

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
        *axis.draw(_TOP - 4, y + 4, title_tops),
        *rows,
        _text(_MARGIN, y + 42, caption),
        "</svg>\n",
    ]
    return "\n".join(parts)
