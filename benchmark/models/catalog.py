# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The models and the modes, by name. It loads no framework."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Model:
    name: str
    # The module of this package whose function `name` builds the model.
    module: str
    # What that module imports beyond PyTorch and NumPy.
    package: str = ""
    # Of the gradients, as a share of their norm.
    tolerance: float = 1e-2


MODELS = (
    Model("gcn", "graphs", "torch_geometric"),
    Model("sage", "graphs", "torch_geometric"),
    Model("gat", "graphs", "torch_geometric"),
    Model("tconv", "graphs", "torch_geometric"),
    # Five batch norms of many equal rows leave eager code's own gradients off by 1e-2.
    Model("gin", "molecules", "torch_geometric", tolerance=5e-2),
    Model("schnet", "molecules", "torch_geometric"),
    Model("dlrm", "recommender"),
    # Eager code rounds to bf16 more often, and so sends some tokens to other experts.
    Model("moe", "language", "transformers", tolerance=1e-1),
)


@dataclass(frozen=True)
class Mode:
    # Of `torch.compile`; empty for eager code.
    backend: str = ""
    # For a mode with CUDA graphs, the one that has the same kernels and none.
    graphs_of: str = ""


MODES = {
    "eager": Mode(),
    "enable": Mode(),
    "compile": Mode("inductor"),
    "backend": Mode("idx"),
    "compile-graphs": Mode("inductor", graphs_of="compile"),
    "backend-graphs": Mode("idx", graphs_of="backend"),
}
IDX_MODES = ("enable", "backend", "backend-graphs")
