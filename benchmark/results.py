# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""What a run found, and the figures that follow from it."""

import statistics
from collections.abc import Collection
from dataclasses import dataclass, field

SCATTER_MODES = ("default", "relaxed", "repeated", "prepared")
IDX_MODES = (*SCATTER_MODES, "backend")
# The values of the option scatter-strategy. The last two are for `relaxed` alone.
STRATEGIES = ("sorted", "staged", "binned", "scan", "replicated", "atomic", "cached")
RELAXED_STRATEGIES = STRATEGIES[-2:]
IDX_CONTENDERS = (*IDX_MODES, *STRATEGIES)
DETERMINISTIC_PEERS = ("det-torch", "det-jax")
PEERS = ("eager", "compile", "jax", "csr", "numpy", *DETERMINISTIC_PEERS)


@dataclass(frozen=True)
class Attempt:
    """One spelling of a workload: its time, or why it has none."""

    # One of IDX_CONTENDERS or PEERS.
    contender: str
    spelling: str = ""
    microseconds: float | None = None
    # |result - reference| / |reference| in the 2-norm; 0 for moved data.
    error: float | None = None
    # "wrong" for a result that fails the check, "failed" for an exception.
    status: str = "ok"
    message: str = ""
    # For a scatter in idx: the strategy that it took, and the scratch that it held.
    strategy: str = ""
    scratch_bytes: int | None = None


@dataclass
class Result:
    name: str
    least_bytes: int | None = None
    floor_microseconds: float | None = None
    # Spent on the workload, compilation and checks included.
    wall_seconds: float = 0.0
    attempts: list[Attempt] = field(default_factory=list)

    def best(self, contenders: Collection[str]) -> Attempt | None:
        """Returns their fastest attempt; one without a time only if all are."""
        return min(
            (a for a in self.attempts if a.contender in contenders),
            key=lambda a: a.microseconds or float("inf"),
            default=None,
        )

    def time(self, contenders: Collection[str]) -> float | None:
        best = self.best(contenders)
        return best.microseconds if best else None

    @property
    def modes(self) -> list[str]:
        return [mode for mode in IDX_MODES if self.best([mode])]

    @property
    def idx_failed(self) -> bool:
        return any(a.status != "ok" for a in self.attempts if a.contender in IDX_CONTENDERS)

    def floor_share(self, mode: str) -> float | None:
        return ratio(self.floor_microseconds, self.time([mode]))

    def speedup(self, mode: str, peers: Collection[str] = PEERS) -> float | None:
        """Returns the fastest peer's time over idx's: above 1, idx is faster."""
        return ratio(self.time(peers), self.time([mode]))


def ratio(numerator: float | None, denominator: float | None) -> float | None:
    return numerator / denominator if numerator and denominator else None


@dataclass(frozen=True)
class Mean:
    geometric_mean: float
    least: float
    count: int


def mean(values: list[float | None]) -> Mean | None:
    known = [value for value in values if value is not None]
    if not known:
        return None
    return Mean(statistics.geometric_mean(known), min(known), len(known))


@dataclass(frozen=True)
class Summary:
    """One mode of idx over a group of workloads."""

    group: str
    mode: str
    workloads: int
    floor_share: Mean | None
    against_best: Mean | None
    against_deterministic: Mean | None


def _summary(group: str, mode: str, results: list[Result]) -> Summary:
    return Summary(
        group,
        mode,
        len(results),
        mean([r.floor_share(mode) for r in results]),
        mean([r.speedup(mode) for r in results]),
        mean([r.speedup(mode, DETERMINISTIC_PEERS) for r in results]),
    )


def summarize(results: list[Result]) -> list[Summary]:
    """Summarizes each group of names that agree up to a "/", then all."""
    groups: dict[tuple[str, str], list[Result]] = {}
    for result in results:
        prefix, slash, _ = result.name.partition("/")
        group = f"{prefix}/*" if slash else "other"
        for mode in result.modes:
            groups.setdefault((group, mode), []).append(result)
    summaries = [_summary(*key, members) for key, members in groups.items()]
    if len({group for group, _ in groups}) > 1:
        summaries.append(_summary("all", "default", results))
    return summaries
