# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""What a run of the models found, and its form in JSON."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from benchmark.models.catalog import IDX_MODES
from benchmark.results import Mean, mean, ratio

# A mode of idx, and the peer that it is compared with.
Comparison = tuple[str, str]
COMPARISONS = (
    ("backend", "compile"),
    ("backend", "eager"),
    ("backend-graphs", "compile-graphs"),
    ("enable", "eager"),
)


@dataclass(frozen=True)
class Measurement:
    # "wrong" for gradients that fail the check, "failed" for an exception or a crash, or "skipped".
    status: str = "ok"
    message: str = ""
    # |gradients - eager's| / |eager's| in the 2-norm.
    error: float | None = None
    has_equal_bits: bool | None = None
    # Of a step: the median, and the mean in each batch.
    milliseconds: float | None = None
    batches: list[float] = field(default_factory=list)


@dataclass
class Result:
    name: str
    by_mode: dict[str, Measurement]
    description: str = ""

    def get(self, mode: str) -> Measurement:
        return self.by_mode.get(mode, Measurement("not run"))

    def speedup(self, comparison: Comparison) -> float | None:
        """Returns the peer's time over idx's: above 1, idx is faster."""
        own, peer = comparison
        return ratio(self.get(peer).milliseconds, self.get(own).milliseconds)

    @property
    def idx_failed(self) -> bool:
        return any(self.get(mode).status in ("failed", "wrong") for mode in IDX_MODES)


def mean_speedup(results: Sequence[Result], comparison: Comparison) -> Mean | None:
    return mean([result.speedup(comparison) for result in results])


def label(comparison: Comparison) -> str:
    return " vs ".join(comparison)


def to_json(setup: Mapping[str, Any], results: Sequence[Result]) -> str:
    document = {
        "setup": setup,
        "models": [asdict(result) for result in results],
        "summary": {label(c): asdict(m) for c in COMPARISONS if (m := mean_speedup(results, c))},
    }
    return json.dumps(document, indent=1) + "\n"


def from_json(entry: Mapping[str, Any]) -> Result:
    """Reads one of a document's "models"."""
    by_mode = {mode: Measurement(**fields) for mode, fields in entry["by_mode"].items()}
    return Result(entry["name"], by_mode, entry["description"])
