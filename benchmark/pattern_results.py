# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""What a run of the patterns finds, as a table and as JSON."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from benchmark.report import number

PEERS = ("eager", "compile")
MODES = ("idx", *PEERS)

_HEADINGS = (*MODES, "vs best", "MB", "of compile", "error")


@dataclass(frozen=True)
class Measurement:
    # "wrong" for a result that fails the check, "failed" for an exception.
    status: str = "ok"
    message: str = ""
    error: float | None = None
    microseconds: float | None = None
    # Beyond the inputs, and only on a GPU.
    peak_bytes: int | None = None
    has_equal_bits: bool | None = None


@dataclass(frozen=True)
class Result:
    name: str
    by_mode: dict[str, Measurement]

    def get(self, mode: str) -> Measurement:
        return self.by_mode.get(mode, Measurement())

    @property
    def speedup(self) -> float | None:
        own = self.get("idx").microseconds
        peers = [time for peer in PEERS if (time := self.get(peer).microseconds)]
        return min(peers) / own if own and peers else None

    @property
    def memory_ratio(self) -> float | None:
        own, peer = self.get("idx").peak_bytes, self.get("compile").peak_bytes
        return own / peer if own and peer else None


def _line(name: str, name_width: int, cells: Sequence[str], last: str) -> str:
    return name.ljust(name_width) + "".join(f"{cell:>12}" for cell in cells) + f"  {last}"


def header(name_width: int) -> str:
    return _line("", name_width, _HEADINGS, "equal bits")


def rows(result: Result, name_width: int) -> str:
    """Returns the pattern's row, and a line for each mode that failed or was wrong."""
    own, by_mode = result.get("idx"), {mode: result.get(mode) for mode in MODES}
    cells = [
        *(
            number(m.microseconds, ".0f") if m.status == "ok" else m.status
            for m in by_mode.values()
        ),
        number(result.speedup, ".2f"),
        number(own.peak_bytes and own.peak_bytes / 1e6, ".0f"),
        number(result.memory_ratio, ".2f"),
        number(own.error, ".0e"),
    ]
    reproducible = ", ".join(mode for mode, m in by_mode.items() if m.has_equal_bits)
    problems = [
        f"  {mode}: {m.message.splitlines()[0]}" for mode, m in by_mode.items() if m.message
    ]
    return "\n".join([_line(result.name, name_width, cells, reproducible or "none"), *problems])


def to_json(setup: Mapping[str, Any], results: Sequence[Result]) -> str:
    patterns = [
        asdict(result) | {"speedup": result.speedup, "memory_ratio": result.memory_ratio}
        for result in results
    ]
    return json.dumps({"setup": setup, "patterns": patterns}, indent=1) + "\n"
