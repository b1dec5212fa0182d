# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Where compiled code is kept between runs."""

import os


def get_directory() -> bytes | None:
    """Returns the cache's directory, or None if there is to be no cache."""
    if (chosen := os.environ.get("IDX_CACHE_DIR")) is not None:
        return os.fsencode(os.path.expanduser(chosen)) or None
    for root in (os.environ.get("XDG_CACHE_HOME", ""), os.path.expanduser("~/.cache")):
        if os.path.isabs(root):
            return os.fsencode(os.path.join(root, "idx", "programs"))
    return None
