# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
import sys

from benchmark.models.cli import main

if __name__ == "__main__":
    sys.exit(main())
