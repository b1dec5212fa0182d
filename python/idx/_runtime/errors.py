# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The exceptions that Python does not have."""


class CompileError(Exception):
    """The source does not parse, verify or lower for the target."""

    __module__ = "idx"

    def __init__(self, diagnostics: str) -> None:
        super().__init__(diagnostics)
        self.diagnostics = diagnostics


class UnavailableError(RuntimeError):
    """The target needs a toolkit, driver or device that is missing."""

    __module__ = "idx"
