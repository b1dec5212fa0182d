# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The array libraries on which tests run. One that is not installed skips its test."""

from typing import NamedTuple

import ml_dtypes
import numpy as np
import pytest


class Library(NamedTuple):
    name: str
    upload: object
    download: object


def _torch(device):
    torch = pytest.importorskip("torch")
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA")

    def upload(values):
        if values.dtype == ml_dtypes.bfloat16:
            return upload(values.astype(np.float32)).bfloat16()
        return torch.tensor(values, device=device)

    return upload, lambda tensor: tensor.double().cpu().numpy()


def _jax(backend):
    jax = pytest.importorskip("jax")
    try:
        device = jax.devices(backend)[0]
    except RuntimeError:
        pytest.skip("this JAX has no CUDA")
    return lambda values: jax.device_put(values, device), np.asarray


def _cupy():
    cupy = pytest.importorskip("cupy")
    return cupy.asarray, cupy.asnumpy


LIBRARIES = {
    "numpy": lambda: (np.array, np.asarray),
    "torch-cpu": lambda: _torch("cpu"),
    "torch-cuda": lambda: _torch("cuda"),
    "jax-cpu": lambda: _jax("cpu"),
    "jax-cuda": lambda: _jax("gpu"),
    "cupy-cuda": _cupy,
}


def each_library(*prefixes):
    """Returns a test's parameters for the libraries whose names start so, or else for all."""
    return [
        pytest.param(name, marks=[pytest.mark.gpu] if name.endswith("cuda") else [])
        for name in LIBRARIES
        if name.startswith(prefixes or "")
    ]


def check(library, result, model, expected):
    assert (type(result), result.dtype, result.device) == (type(model), model.dtype, model.device)
    np.testing.assert_array_equal(library.download(result).astype(float), expected, strict=False)
    assert tuple(result.shape) == np.shape(expected)
