# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The releases of PyTorch that are supported, and the refusal of others."""

import re
import runpy
import tomllib
from pathlib import Path

import pytest
import torch

from idx.torch import _versions

PROJECT = Path(__file__).resolve().parents[2]


def import_with(version, monkeypatch):
    monkeypatch.setattr(torch, "__version__", version)
    return runpy.run_path(_versions.__file__)


@pytest.mark.parametrize("version", ["2.9.1", "2.10.0+cpu", "2.17.0a0+git1234", "3.11.0"])
def test_other_releases_are_refused(version, monkeypatch):
    with pytest.raises(ImportError, match=rf"2\.11 to 2\.16, but found {re.escape(version)}"):
        import_with(version, monkeypatch)


@pytest.mark.parametrize("version", ["2.11.0", "2.13.1+cu130", "2.16.2"])
def test_the_range_is_that_of_the_package(version, monkeypatch):
    module = import_with(version, monkeypatch)
    oldest, newest = module["_OLDEST"], module["_NEWEST"]
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]
    assert project["optional-dependencies"]["torch"] == [
        f"torch>={oldest[0]}.{oldest[1]},<{newest[0]}.{newest[1] + 1}"
    ]
