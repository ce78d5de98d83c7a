"""Where compiled kernels are kept.

numba's own store writes an index and then numbered files. After a full disk, a kill or a race between two runs,
that index can name another kernel's code. It also misses a change to a helper in another file.
"""

import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any
from zlib import crc32

import numba
from numba.core.serialize import dumps

from protnn.io.cache import DiskCache

_SOURCES = [crc32(path.read_bytes()) for path in sorted(Path(__file__).parents[1].rglob("*.py"))]


class CodeStore:
    def __init__(self, function: Callable[..., Any], folder: str) -> None:
        self.cache = DiskCache("kernels", Path(folder))
        self.name = repr(
            (function.__module__, function.__qualname__, numba.__version__, sys.version, _SOURCES)
        ).encode()

    def load(self, key: Any) -> Any:
        found = self.cache.get(self.name, repr(key).encode())
        return None if found is None else pickle.loads(found)

    def save(self, key: Any, code: Any) -> None:
        self.cache.put(dumps(code), self.name, repr(key).encode())
