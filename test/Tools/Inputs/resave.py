"""Saves a source file again as editors do.

resave.py SOURCE DIRECTORY
"""

import sys
from pathlib import Path

text = '// Größe × 索引 🙂 "(\n' + Path(sys.argv[1]).read_text()  # noqa: RUF001
files = {
    "comments": text.encode(),
    "crlf": text.replace("\n", "\r\n").encode(),
    "cr": text.replace("\n", "\r").encode(),
    "marked": text.replace("\n", "\r\n").encode("utf-8-sig"),
    "joined": "// A first file\n".encode("utf-8-sig") + text.encode("utf-8-sig"),
    "pasted": text.replace("  ", "\N{NO-BREAK SPACE}\N{ZERO WIDTH SPACE}").encode(),
    "wrong-cr": b'// one\r// two\r#three = "\xc2\xa0" 3',
    "latin-1": text.encode("latin-1", "ignore"),
    "utf-16": text.encode("utf-16"),
    "utf-16-unmarked": text.encode("utf-16-be"),
    "utf-32": text.encode("utf-32"),
    "deep": b"// a comment\r#deep = " + b"[" * 100_000,
}
for name, contents in files.items():
    Path(sys.argv[2], f"{name}.mlir").write_bytes(contents)
