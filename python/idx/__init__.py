# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Compiles programs in the idx MLIR dialect and calls them on arrays."""

from idx._capi import CompileError
from idx._context import synchronize
from idx._program import Program, compile

__all__ = ["CompileError", "Program", "compile", "synchronize"]
