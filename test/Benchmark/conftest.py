# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
import sys
from pathlib import Path

# The benchmark is not installed; it runs from the repository's root.
sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
