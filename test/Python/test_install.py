# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Each way to `pip install` gives a package that runs away from the checkout."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]

pytestmark = pytest.mark.skipif(
    not (shutil.which("ccache") and shutil.which("clang++-22") and (ROOT / ".git").exists()),
    reason="needs a git checkout, and the compiler and cache of tools/dev to build quickly",
)


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture
def clone(tmp_path):
    """A repository of the files as they are now, committed or not."""
    clone = tmp_path / "clone"
    for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).is_file():
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, clone / name)
    identity = ["-c", "user.name=idx", "-c", "user.email=idx@example.invalid"]
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "All files"]):
        run("git", *command, cwd=clone)
    return clone


def pip(tmp_path, *arguments):
    """Builds as tools/dev does, so that its compiled files are found in the cache."""
    settings = {
        "TMPDIR": str(tmp_path),
        "CC": "clang-22",
        "CXX": "clang++-22",
        "CMAKE_CXX_COMPILER_LAUNCHER": "ccache",
        "CMAKE_CUDA_COMPILER_LAUNCHER": "ccache",
        "CCACHE_BASEDIR": str(tmp_path),
        "CCACHE_NOHASHDIR": "1",
        "SKBUILD_BUILD_DIR": "build",
    }
    command = [sys.executable, "-m", "pip", *arguments, "--no-deps", "--no-cache-dir"]
    return subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)


CHECK = """if True:
    import importlib.metadata, pathlib, idx, numpy as np
    assert idx.gather(np.arange(5.0), np.array([3]), target="cuda-sim").tolist() == [3]
    print(pathlib.Path("/proc/self/maps").read_text())
    print(importlib.metadata.entry_points(group="torch_dynamo_backends")["idx"].value)
"""


@pytest.mark.slow
@pytest.mark.parametrize("source", ["clone", "wheel", "git-url"])
def test_install(tmp_path, clone, source):
    # The wheel is built in isolation, which shows that its requirements are declared.
    wanted = {"clone": clone, "git-url": f"git+file://{clone}"}.get(source)
    if source == "wheel":
        result = pip(tmp_path, "wheel", clone, "--wheel-dir", tmp_path)
        assert result.returncode == 0, result.stderr
        (wanted,) = tmp_path.glob("idx-*.whl")
        assert {"idx/py.typed", "idx/_native.pyi"} <= set(zipfile.ZipFile(wanted).namelist())
    site = tmp_path / "site"
    result = pip(tmp_path, "install", wanted, "--target", site, "--no-build-isolation")
    assert result.returncode == 0, result.stderr
    shutil.rmtree(clone)

    # Without `site`, the checkout's own package is not on the path.
    path = os.pathsep.join(map(str, [site, Path(np.__file__).parents[1]]))
    output = run(sys.executable, "-S", "-c", CHECK, cwd="/", env=os.environ | {"PYTHONPATH": path})
    assert str(site / "idx" / "libidx.so") in output
    assert not re.search("libLLVM|libMLIR", output)
    assert output.endswith("idx.torch.backend:compile_graph\n")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("package", "advice"), [("MLIR", "libmlir-22-dev"), ("ZLIB", "zlib1g-dev")]
)
def test_a_missing_dependency_is_named(tmp_path, clone, package, advice):
    hidden = f"cmake.define.CMAKE_DISABLE_FIND_PACKAGE_{package}=ON"
    result = pip(tmp_path, "wheel", clone, "--no-build-isolation", "-C", hidden, "-w", tmp_path)
    assert result.returncode != 0
    assert f"apt install {advice}" in result.stdout + result.stderr
