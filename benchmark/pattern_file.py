# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Reads and validates files of patterns. README.md has the format."""

from dataclasses import dataclass
from pathlib import Path

from benchmark.workload_file import Entry, load_with
from benchmark.workloads import DISTRIBUTIONS

DEFAULT_FILE = Path(__file__).with_name("patterns.json")
CPU_FILE = Path(__file__).with_name("cpu_patterns.json")

_ATTENTIONS = ("gat", "gatv2", "dot-attention")
OPS = ("max", "mean", "gather-max", "weighted-messages", "softmax", *_ATTENTIONS, "edge-dot", "bag")


@dataclass(frozen=True)
class Pattern:
    name: str
    op: str
    rows: int
    edges: int
    # Of all heads together.
    width: int
    # Of the edges' targets.
    distribution: str
    heads: int
    bags: int


def parse(fields: object) -> Pattern:
    entry = Entry(fields)
    name, op = entry.name(), entry.choice("op", OPS)
    rows, edges, width = (entry.integer(key, 1) for key in ("rows", "n", "width"))
    distribution = entry.choice("dist", DISTRIBUTIONS)
    heads = entry.integer("heads", 1) if op in _ATTENTIONS and "heads" in entry.given else 1
    if width % heads:
        entry.reject("heads", f"divide the width {width}")
    bags = entry.integer("bags", 1) if op == "bag" else 1
    entry.reject_strays(op)
    return Pattern(name, op, rows, edges, width, distribution, heads, bags)


def load(path: Path) -> list[Pattern]:
    return load_with(parse, path)
