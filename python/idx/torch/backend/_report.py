# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""What the backend decided for each indexing operator, and why."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch


@dataclass(frozen=True)
class Decision:
    """The fate of one operator. The wording of `op`, `replacement` and `reason` may change."""

    op: str
    """The ATen operator, after decomposition."""
    replacement: str | None
    """The idx operator that takes its place, or None if it is left to Inductor."""
    reason: str
    is_backward: bool
    location: str
    """The file and line in the model, or an empty string if PyTorch has not recorded them."""

    def __str__(self) -> str:
        place = f"{'backward' if self.is_backward else 'forward'} {self.location}".rstrip()
        fate = f"-> {self.replacement}" if self.replacement else "left"
        return f"{place}: {self.op} {fate}: {self.reason}"


@dataclass(frozen=True)
class Report:
    """The result of `explain`. Print it, or look at its decisions."""

    replaced: tuple[Decision, ...]
    left: tuple[Decision, ...]
    has_eager_ops: bool = False

    def __str__(self) -> str:
        lines = [f"Replaced by idx: {len(self.replaced)}"]
        lines += [f"  {decision}" for decision in self.replaced]
        lines += [f"Left to {'PyTorch' if self.has_eager_ops else 'Inductor'}: {len(self.left)}"]
        lines += [f"  {decision}" for decision in self.left]
        return "\n".join(lines)


_OWN = "idx_own"

_REASONS = {
    "Inductor fuses a gather with the code around it": (
        "embedding",
        "gather",
        "index",
        "_unsafe_index",
        "_unsafe_masked_index",
    ),
    "Inductor fuses a slice's gradient with the code around it": (
        "select_scatter",
        "slice_scatter",
    ),
    "no two of its updates can meet, so it is reproducible already": ("masked_scatter",),
    "it reduces each segment in a fixed order, so it is reproducible already": (
        "segment_reduce",
        "_segment_reduce_backward",
    ),
    "a sparse gradient has a row for each id and no sums, so it is reproducible already": (
        "_embedding_bag_backward",
    ),
    "idx does not take it, so PyTorch's order of additions stays": (
        "_embedding_bag_dense_backward",
    ),
}
_REASON_BY_OP = {f"aten::{name}": why for why, names in _REASONS.items() for name in names}


# The operators that a decomposition may put in the place of one of ATen's.
_REASON_BY_REPLACEMENT = {
    "idx::dot_rows": "it stores no row for each id",
    "idx::embedding_bag": "it shares the work of long bags",
    "idx::sum_rows": "its sum becomes reproducible, and its updates are not stored",
}


def get_name(target: Any) -> str:
    return target._schema.name if isinstance(target, torch._ops.OpOverload) else ""


def reason_to_leave(node: torch.fx.Node) -> str | None:
    """Returns None unless `node` is an indexing operator that is never replaced on its own."""
    return None if _OWN in node.meta else _REASON_BY_OP.get(get_name(node.target))


def mark_own(node: torch.fx.Node) -> torch.fx.Node:
    """Keeps an operator that is no part of the model out of the report."""
    node.meta[_OWN] = True
    return node


def is_backward(node: torch.fx.Node) -> bool:
    return "backward" in node.meta.get("partitioner_tag", "")


def decide(node: torch.fx.Node, replacement: str | None, reason: str) -> Decision:
    return Decision(get_name(node.target), replacement, reason, is_backward(node), _location(node))


def report_decomposed(node: torch.fx.Node) -> Decision | None:
    """Returns None unless `node` is an operator of idx that a decomposition has brought in."""
    original, replacement = get_name(node.meta.get("original_aten")), get_name(node.target)
    if replacement not in _REASON_BY_REPLACEMENT or not original.startswith("aten::"):
        return None
    reason = _REASON_BY_REPLACEMENT[replacement]
    return Decision(original, replacement, reason, is_backward(node), _location(node))


def _location(node: torch.fx.Node) -> str:
    return find_location(node.stack_trace or "")


def find_location(stack_trace: str) -> str:
    """Returns the innermost frame that is neither PyTorch's nor idx's."""
    packages = Path(torch.__file__).parent, Path(__file__).parents[2]
    for file, line in reversed(re.findall(r'File "(.+)", line (\d+)', stack_trace)):
        if not any(map(Path(file).is_relative_to, packages)):
            return f"{Path(file).name}:{line}"
    return ""
