# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Keeps the tests, and the processes that they start, out of the user's disk cache."""

import os

os.environ["IDX_CACHE_DIR"] = ""
