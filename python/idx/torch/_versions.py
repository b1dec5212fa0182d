# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The releases of PyTorch that idx.torch supports. It relies on parts that they may change."""

import torch

# pyproject.toml, tools/requirements.txt and tools/dev have these too.
_OLDEST, _NEWEST = (2, 11), (2, 16)

if not _OLDEST <= tuple(map(int, torch.__version__.split(".")[:2])) <= _NEWEST:
    raise ImportError(
        f"idx.torch supports PyTorch {_OLDEST[0]}.{_OLDEST[1]} to {_NEWEST[0]}.{_NEWEST[1]}, "
        f"but found {torch.__version__}"
    )
