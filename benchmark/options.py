# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The options that the command lines share."""

import argparse
from collections.abc import Collection
from pathlib import Path

from benchmark.choices import choose


def add_common(parser: argparse.ArgumentParser, noun: str) -> None:
    parser.add_argument(
        "--filter",
        default="",
        metavar="REGEX",
        help=f"run only the {noun}s whose names contain a match",
    )
    parser.add_argument(
        "--json",
        type=Path,
        metavar="OUT",
        help=f"write every figure to this file, after each {noun}",
    )
    parser.add_argument(
        "--device",
        choices=("cuda", "cpu"),
        default="cuda",
        help=f"where the {noun}s run (default: cuda)",
    )


def add_modes(parser: argparse.ArgumentParser, modes: Collection[str], default: str = "") -> None:
    """`default` describes what the caller chooses when the option is None; without it, all run."""
    parser.add_argument(
        "--modes",
        type=lambda text: choose(text.split(","), modes, "mode"),
        default=None if default else tuple(modes),
        metavar="LIST",
        help=f"some of {','.join(modes)} (default: {default or 'all'})",
    )


def check_outputs(parser: argparse.ArgumentParser, *paths: Path | None) -> None:
    """Fails now rather than after a measurement, and keeps what is there."""
    for path in filter(None, paths):
        try:
            path.open("a").close()
        except OSError as error:
            parser.error(f"cannot write {path}: {error.strerror}")


def find_device(parser: argparse.ArgumentParser, device: str) -> str:
    """Returns its name."""
    if device == "cpu":
        return "CPU"
    import torch

    if not torch.cuda.is_available():
        parser.error("PyTorch finds no CUDA GPU")
    return torch.cuda.get_device_name()
