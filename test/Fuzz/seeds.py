# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

"""Writes each function of the examples and lit tests to a file of its own.

usage: seeds.py DIRECTORY
"""

import hashlib
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FUNCTION = re.compile(r"^func\.func .*?^}$", re.MULTILINE | re.DOTALL)


def main(directory):
    directory.mkdir(parents=True, exist_ok=True)
    for path in [*ROOT.glob("examples/**/*.mlir"), *ROOT.glob("test/**/*.mlir")]:
        text = re.sub(r" *//.*", "", path.read_text())
        # With an op on one line, the mutator finds the end of its clauses.
        for function in FUNCTION.findall(re.sub(r"\n {4,}:", " :", text)):
            contents = f"{function}\n".encode()
            (directory / hashlib.sha1(contents).hexdigest()).write_bytes(contents)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
