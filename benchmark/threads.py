# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Gives every contender on a CPU equally many threads."""

import os


def count() -> int:
    """Returns `OMP_NUM_THREADS`, or else the number of cores that the process may use."""
    # The rest of a list is for nested regions. OpenMP, too, ignores a value that is no count.
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if asked.isdecimal() and int(asked) > 0:
        return int(asked)
    return len(os.sched_getaffinity(0))


def equalize(device: str) -> int | None:
    """Returns the count, or None on a GPU. It must come before JAX's first computation."""
    if device != "cpu":
        return None
    import torch
    from torch._inductor import config

    threads = count()
    # PyTorch would stop at the number of physical cores. idx shares its OpenMP.
    torch.set_num_threads(threads)
    # Inductor builds the count into its kernels, but only this puts it in the key of their cache.
    config.cpp.threads = threads
    # XLA ignores OMP_NUM_THREADS, and sizes its pools by this.
    os.environ["PJRT_NPROC"] = str(threads)
    return threads


def describe(device_name: str, threads: int | None) -> str:
    if threads is None:
        return device_name
    return f"{device_name} with {threads} thread{'s' * (threads != 1)}"
