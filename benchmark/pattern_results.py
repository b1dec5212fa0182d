# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""What a run of the patterns finds, as a table and as JSON."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from benchmark import threads
from benchmark.report import number
from benchmark.results import ratio

GPU_MODES = ("idx", "eager", "compile")
MODES = (*GPU_MODES, "jax", "numpy", "sparse")
DEVICE_MODES = {"cuda": GPU_MODES, "cpu": MODES}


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
    # Without the modes that cannot express the pattern.
    by_mode: dict[str, Measurement]
    # Only on a CPU.
    least_bytes: int | None = None
    floor_microseconds: float | None = None

    def get(self, mode: str) -> Measurement:
        return self.by_mode.get(mode, Measurement())

    @property
    def speedups(self) -> dict[str, float]:
        """Each timed peer's time over idx's."""
        own = self.get("idx").microseconds
        ratios = {mode: ratio(m.microseconds, own) for mode, m in self.by_mode.items()}
        return {mode: value for mode, value in ratios.items() if value and mode != "idx"}

    @property
    def speedup(self) -> float | None:
        return min(self.speedups.values(), default=None)

    @property
    def floor_share(self) -> float | None:
        return ratio(self.floor_microseconds, self.get("idx").microseconds)

    @property
    def memory_ratio(self) -> float | None:
        return ratio(self.get("idx").peak_bytes, self.get("compile").peak_bytes)


def _cells(result: Result, device: str) -> dict[str, str]:
    """Returns them by heading."""
    own, by_mode = result.get("idx"), {mode: result.get(mode) for mode in DEVICE_MODES[device]}
    cells = {
        mode: number(m.microseconds, ".0f") if m.status == "ok" else m.status
        for mode, m in by_mode.items()
    }
    cells["vs best"] = number(result.speedup, ".2f")
    if device == "cpu":
        cells["floor"] = number(result.floor_microseconds, ".0f")
        cells["of floor"] = number(result.floor_share, ".0%")
    else:
        cells["MB"] = number(own.peak_bytes and own.peak_bytes / 1e6, ".0f")
        cells["of compile"] = number(result.memory_ratio, ".2f")
    return cells | {"error": number(own.error, ".0e")}


def _line(name: str, name_width: int, cells: Iterable[str], last: str) -> str:
    return name.ljust(name_width) + "".join(f"{cell:>12}" for cell in cells) + f"  {last}"


def title(setup: Mapping[str, Any]) -> str:
    device = threads.describe(setup["device_name"], setup["threads"])
    versions = f"PyTorch {setup['torch']}"
    if rate := setup["copy_bytes_per_second"]:
        device += f", copying at {rate / 1e9:.0f} GB/s"
        versions += f"; JAX {setup['jax']}; NumPy {setup['numpy']}"
    return f"{device}; {versions}; microseconds, forward and backward"


def header(name_width: int, device: str) -> str:
    return _line("", name_width, _cells(Result("", {}), device), "equal bits")


def rows(result: Result, name_width: int, device: str) -> str:
    """Returns the pattern's row, and a line for each mode that failed or was wrong."""
    cells, measured = _cells(result, device).values(), result.by_mode.items()
    reproducible = ", ".join(mode for mode, m in measured if m.has_equal_bits)
    problems = [f"  {mode}: {m.message.splitlines()[0]}" for mode, m in measured if m.message]
    return "\n".join([_line(result.name, name_width, cells, reproducible or "none"), *problems])


def to_json(setup: Mapping[str, Any], results: Sequence[Result]) -> str:
    figures = ("speedup", "speedups", "floor_share", "memory_ratio")
    patterns = [asdict(r) | {name: getattr(r, name) for name in figures} for r in results]
    return json.dumps({"setup": setup, "patterns": patterns}, indent=1) + "\n"
