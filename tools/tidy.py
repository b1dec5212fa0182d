# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Runs clang-tidy on the files that changed since they last passed.

usage: tidy.py CLANG_TIDY BUILD_DIR FILE...
"""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "idx" / "tidy"
INCLUDE = re.compile(rb'^#include "([^"]+)"', re.MULTILINE)


def inputs(source: Path, build: Path) -> list[Path]:
    """Returns `source` and the project's files that it includes, generated ones too."""
    roots = [Path("include"), Path("lib"), build / "include", build / "lib"]
    roots.append(Path("lib/Runtime/Xpu/Model/include"))
    found = [source]
    for file in found:
        for name in INCLUDE.findall(file.read_bytes()):
            candidates = (root / name.decode() for root in (file.parent, *roots))
            found += [path for path in candidates if path.is_file() and path not in found]
    return found


def command(tidy: str, build: Path, source: Path) -> list[str] | None:
    """Returns the command for `source`, or None if it needs a Toolkit that is missing."""
    if not source.name.startswith("Cuda"):
        return [tidy, "--quiet", "-p", str(build), str(source)]
    compiler = re.search(r"CUDAToolkit_BIN_DIR:PATH=(.+)", (build / "CMakeCache.txt").read_text())
    if not compiler or not shutil.which("nvcc", path=compiler[1]):
        return None
    # The build has nvcc's flags for CUDA sources, which Clang does not take.
    toolkit = Path(compiler[1]).parent
    flags = ["-std=c++17", "-Iinclude", "-Ilib", f"-isystem{toolkit}/include"]
    if source.suffix == ".cu":
        flags += [f"-isystem{toolkit}/include/cccl", f"--cuda-path={toolkit}", "--cuda-host-only"]
        flags += ["-nocudalib", "-Wno-unknown-cuda-version"]
    return [tidy, "--quiet", str(source), "--", *flags]


def main(tidy: str, build_dir: str, *files: str) -> int:
    build = Path(build_dir)
    settings = subprocess.check_output([tidy, "--version"])
    for path in (".clang-tidy", "CMakeLists.txt", __file__):
        settings += Path(path).read_bytes()

    def check(source: Path) -> str:
        digest = hashlib.sha256(settings + bytes(source))
        for path in inputs(source, build):
            digest.update(path.read_bytes())
        stamp = CACHE / digest.hexdigest()
        if stamp.exists():
            return "unchanged"
        arguments = command(tidy, build, source)
        if arguments is None:
            return "skipped without the CUDA Toolkit"
        result = subprocess.run(arguments, capture_output=True, text=True)
        if result.returncode != 0:
            print(result.stdout + result.stderr, flush=True)
            return "with findings"
        stamp.touch()
        return "clean"

    CACHE.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(pool.map(check, map(Path, files)))
    print(", ".join(f"{verdicts.count(verdict)} {verdict}" for verdict in sorted(set(verdicts))))
    return int("with findings" in verdicts)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
