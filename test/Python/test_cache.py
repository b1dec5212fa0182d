# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The disk cache: what it keeps apart, and that no state of it does harm."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import idx

GATHER = (Path(__file__).parents[2] / "examples" / "gather.mlir").read_text()
TABLE = np.arange(4096 * 256, dtype=np.float32).reshape(4096, 256)
IDS = np.arange(1024).reshape(8, 128) * 3


@pytest.fixture
def cache(tmp_path, monkeypatch):
    directory = tmp_path / "new 100% cache"
    monkeypatch.setenv("IDX_CACHE_DIR", str(directory))
    return directory


def entries(directory):
    """Maps each entry to its inode, which changes when it is written again."""
    return {path: path.stat().st_ino for path in directory.glob("llvmcache-*")}


def compile_and_check(target="cpu"):
    np.testing.assert_array_equal(idx.compile(GATHER, target)(TABLE, IDS), TABLE[IDS])


@pytest.mark.parametrize("target", ["cpu", "cuda-sim", "xpu-sim"])
def test_a_second_compilation_is_read(cache, target):
    compile_and_check(target)
    written = entries(cache)
    compile_and_check(target)
    assert len(written) == 1
    assert entries(cache) == written
    assert cache.stat().st_mode & 0o777 == 0o700


def test_all_of_a_program_is_kept(cache):
    first, second = (idx.compile(GATHER, "cuda", options="chip=sm_80 print-plan") for _ in "12")
    assert ".target sm_80" in first.ptx
    assert "strategy = map" in first.diagnostics
    assert (second.ptx, second.diagnostics) == (first.ptx, first.diagnostics)


def test_the_key_has_all_that_the_code_depends_on(cache):
    idx.compile(GATHER)(np.asfortranarray(TABLE), IDS)
    idx.compile(GATHER.replace("f32", "i32"))
    idx.compile(GATHER, name="other.mlir")
    idx.compile(GATHER, "cuda-sim")
    idx.compile(GATHER, "cuda-sim", options="index-bits=64")
    assert len(entries(cache)) == 6


def _flip_a_bit(path):
    contents = bytearray(path.read_bytes())
    contents[len(contents) // 2] ^= 1
    path.write_bytes(contents)


def _swap_for_another(path):
    idx.compile(GATHER.replace("f32", "i32"))
    (other,) = set(entries(path.parent)) - {path}
    other.replace(path)


DAMAGE = {
    "empty": lambda path: path.write_bytes(b""),
    "truncated": lambda path: path.write_bytes(path.read_bytes()[:-100]),
    "flipped-bit": _flip_a_bit,
    "another-entry": _swap_for_another,
    "writable-by-others": lambda path: path.chmod(0o666),
    "pipe": lambda path: (path.unlink(), os.mkfifo(path)),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_entry_is_replaced(cache, damage):
    compile_and_check()
    (path,) = entries(cache)
    DAMAGE[damage](path)
    damaged = path.stat().st_ino
    compile_and_check()
    assert list(entries(cache)) == [path]
    assert path.stat().st_ino != damaged


def test_an_entry_that_cannot_be_replaced_leaves_no_litter(cache):
    compile_and_check()
    (path,) = entries(cache)
    path.unlink()
    path.mkdir()
    compile_and_check()
    assert list(entries(cache)) == [path]


# Permissions would not stop root, but not even root can write to these.
@pytest.mark.parametrize("directory", ["/sys/kernel", "/dev/null/cache", "/dev/null"])
def test_a_directory_that_cannot_be_written(monkeypatch, directory):
    monkeypatch.setenv("IDX_CACHE_DIR", directory)
    compile_and_check()


def test_the_default_directory_and_none(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("IDX_CACHE_DIR", "")
    compile_and_check()
    assert not list(tmp_path.iterdir())
    monkeypatch.delenv("IDX_CACHE_DIR")
    compile_and_check()
    assert len(entries(tmp_path / "idx" / "programs")) == 1


def test_only_the_newest_entries_are_kept(cache):
    cache.mkdir()
    (cache / "notes.txt").touch()
    for number in range(4100):
        (cache / f"llvmcache-{number}").touch()
        os.utime(cache / f"llvmcache-{number}", (number, number))
    compile_and_check()
    assert len(entries(cache)) == 4096
    assert (cache / "notes.txt").exists()
    assert not (cache / "llvmcache-0").exists()


def test_processes_share_it(cache):
    script = """if True:
        import idx, numpy as np
        for dtype in "bhilfd":
            assert idx.gather(np.arange(9, dtype=dtype), np.array([7, 2])).tolist() == [7, 2]
    """
    processes = [subprocess.Popen([sys.executable, "-c", script]) for _ in range(4)]
    assert [process.wait() for process in processes] == [0] * 4
    written = entries(cache)
    subprocess.run([sys.executable, "-c", script], check=True)
    assert len(written) == 6
    assert entries(cache) == written
