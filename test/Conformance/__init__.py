# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Compares idx with PaddlePaddle, PyTorch and ONNX. docs/porting.md has the results."""
