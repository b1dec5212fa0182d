"""Makes and checks .npy files with NumPy, for the tests of idx-run.

npy.py make DIRECTORY     writes every array and every damaged file below
npy.py same FOUND WANTED  fails unless two files hold equal arrays of one type
"""

import io
import pickle
import sys
from pathlib import Path

import numpy as np

TABLE = np.arange(12, dtype=np.float32).reshape(4, 3) + 0.5
IDS = np.array([3, -4, 1], dtype=np.int64)
COMPLEX = (TABLE + 1j * TABLE[::-1]).astype(np.complex64)

ARRAYS = {
    "table": TABLE,
    "ids": IDS,
    "rows": TABLE[IDS],
    "fortran": np.asfortranarray(TABLE),
    "table-big-endian": TABLE.astype(">f4"),
    "ids-big-endian": IDS.astype(">i8"),
    "no-ids": IDS[:0],
    "no-rows": TABLE[:0],
    "scalar": np.array(-2.5),
    "cube": np.arange(24, dtype=np.uint16).reshape(2, 3, 4),
    "cube-fortran": np.asfortranarray(np.arange(24, dtype=np.uint16).reshape(2, 3, 4)),
    "complex": COMPLEX,
    "complex-big-endian": COMPLEX.astype(">c8"),
    "flags": np.array([True, False, True]),
    "halves": np.array([1.5, -0.25, 65504], dtype=np.float16),
    "doubles": TABLE.astype(np.float64),
    "records": np.zeros(3, dtype=[("a", "f4")]),
    "objects": np.array([1.5, None]),
    "rank-9": np.zeros((1,) * 9, dtype=np.float32),
    "raw-bytes": np.array([0x3C, 0x42], dtype=np.uint8).view("V1"),
    "bad-ids": np.array([0, 4]),
}


def encode(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version)
    return stream.getvalue()


def make(directory):
    good, archive = encode(TABLE), io.BytesIO()
    np.savez(archive, TABLE)
    files = {name: encode(array) for name, array in ARRAYS.items()} | {
        "version-2": encode(TABLE, (2, 0)),
        "version-3": encode(TABLE, (3, 0)),
        "version-9": good[:6] + b"\x09" + good[7:],
        # These two are as ml_dtypes saves them.
        "ml-e5m2": encode(ARRAYS["raw-bytes"]).replace(b"|V1", b"<f1"),
        "ml-e4m3fn": encode(ARRAYS["raw-bytes"]).replace(b"|V1", b"<V1"),
        "empty": b"",
        "cut-in-length": good[:9],
        "cut-in-header": good[:40],
        "cut-in-data": good[:-1],
        "too-long": good + b"\0",
        "bad-extent": good.replace(b"(4, 3)", b"(4, x)"),
        "negative-extent": good.replace(b"(4, 3)", b"(0,-3)")[: -TABLE.nbytes],
        "archive": archive.getvalue(),
        "pickle": pickle.dumps(TABLE),
    }
    Path(directory).mkdir(parents=True, exist_ok=True)
    for name, contents in files.items():
        Path(directory, f"{name}.npy").write_bytes(contents)


def same(found, wanted):
    np.testing.assert_array_equal(np.load(found), np.load(wanted), strict=True)


if __name__ == "__main__":
    {"make": make, "same": same}[sys.argv[1]](*sys.argv[2:])
