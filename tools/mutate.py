# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

"""Shows that the tests can fail: puts faults into a copy of the compiler, one at a time."""

import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class Fault:
    name: str
    # In lib/Conversion.
    file: str
    right: str
    wrong: str
    # The file in test/Execution that must notice.
    tests: str


FAULTS = (
    Fault(
        "a bounds check that is off by one",
        "Kernels/Describe/Resolver.cpp",
        "isInRange = ult(index, extent);",
        "isInRange = ult(index, extent + 1);",
        "test_indices.py",
    ),
    Fault(
        "no guard for the tail of a grid",
        "IdxToGPU/Kernel/Kernel.cpp",
        "{umin(item, count - 1) * width, ult(item, count)}",
        "{item * width, true}",
        "test_gather.py",
    ),
    Fault(
        "no barrier between writing and reading shared memory",
        "IdxToGPU/Scatter/Strategies/Staged.cpp",
        "kernel.barrier();\n      combineRuns(",
        "combineRuns(",
        "test_scatter_strategies.py",
    ),
    Fault(
        "32-bit offsets for every size",
        "Kernels/Describe/Description.cpp",
        "fits = fits & ult(bound, kMax32BitBound + 1);",
        "(void)bound;",
        "test_limits.py",
    ),
)


def copy_sources(copy: Path) -> None:
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).splitlines():
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)


def configure(copy: Path) -> None:
    """Takes the settings of build/, so that ccache has nearly every file."""
    setting = r"^((?:CMAKE_\w+_(?:COMPILER|LAUNCHER|LINKER_FLAGS)|MLIR_DIR|IDX_ENABLE_\w+):.+)$"
    cache = (ROOT / "build/CMakeCache.txt").read_text()
    options = [f"-D{found}" for found in re.findall(setting, cache, re.MULTILINE)]
    options.append(f"-DPython_EXECUTABLE={sys.executable}")
    run(copy, "cmake", "-S.", "-Bbuild", "-GNinja", *options).check_returncode()


def run(copy: Path, *command: str) -> subprocess.CompletedProcess[str]:
    settings = [f"CCACHE_BASEDIR={copy}", f"PYTHONPATH={copy}/build/python"]
    return subprocess.run(["env", *settings, *command], cwd=copy, stdout=subprocess.PIPE, text=True)


def find_failure(copy: Path, *tests: str) -> str | None:
    """Builds the copy, and returns the first of `tests` that fails on cuda-sim."""
    build = run(copy, "cmake", "--build", "build", "--target", "_native")
    if build.returncode:
        sys.exit(build.stdout)
    pytest = run(copy, sys.executable, "-m", "pytest", "-qx", "--target=cuda-sim", *tests)
    failure = re.search(r"^FAILED (.+?)(?: - .*)?$", pytest.stdout, re.MULTILINE)
    if pytest.returncode and not failure:
        sys.exit(pytest.stdout)
    return failure[1] if failure else None


def is_caught(copy: Path, fault: Fault) -> bool:
    path = copy / "lib/Conversion" / fault.file
    original = path.read_text()
    if original.count(fault.right) != 1:
        sys.exit(f"{fault.file} must hold {fault.right!r} once; update tools/mutate.py")
    path.write_text(original.replace(fault.right, fault.wrong))
    failure = find_failure(copy, f"test/Execution/{fault.tests}")
    path.write_text(original)
    if failure and find_failure(copy, failure):
        sys.exit(f"{failure} fails without any fault")
    print(f"{fault.name}: {f'caught by {failure}' if failure else 'NOT CAUGHT'}", flush=True)
    return failure is not None


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        copy_sources(copy)
        configure(copy)
        missed = [fault for fault in FAULTS if not is_caught(copy, fault)]
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
