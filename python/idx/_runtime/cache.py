# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Where compiled code is kept between runs."""

import functools
import os


def get_directory() -> bytes | None:
    """Returns the cache's directory, or None if there is to be no cache."""
    get = os.environ.get
    return _find_directory(get("IDX_CACHE_DIR"), get("XDG_CACHE_HOME", ""), get("HOME"))


# Each call with a new shape asks.
@functools.lru_cache(maxsize=1)
def _find_directory(chosen: str | None, cache_home: str, _home: str | None) -> bytes | None:
    if chosen is not None:
        return os.fsencode(os.path.expanduser(chosen)) or None
    for root in (cache_home, os.path.expanduser("~/.cache")):
        if os.path.isabs(root):
            return os.fsencode(os.path.join(root, "idx", "programs"))
    return None
