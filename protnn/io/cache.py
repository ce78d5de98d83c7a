"""Results that are slow to compute, kept in the user's cache folder."""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import platformdirs

from protnn.errors import InputError
from protnn.io.files import replacing


def cache_folder() -> Path:
    return Path(os.environ.get("PROTNN_CACHE") or platformdirs.user_cache_dir("protnn")).expanduser()


class DiskCache:
    """Bytes, by key. A cache that is full, read-only, damaged or shared with another run only costs time."""

    def __init__(self, name: str, parent: Path | None = None) -> None:
        self.folder = (parent or cache_folder()) / name

    def get(self, *key: bytes) -> memoryview | None:
        try:
            stored = memoryview(bytearray(self._path(key).read_bytes()))
        except OSError:
            return None
        return stored[:-32] if hashlib.sha256(stored[:-32]).digest() == stored[-32:] else None

    def put(self, value: bytes, *key: bytes) -> None:
        with suppress(OSError, InputError):
            (path := self._path(key)).parent.mkdir(parents=True, exist_ok=True)
            with replacing(path, durable=False) as scratch:
                scratch.write_bytes(value + hashlib.sha256(value).digest())

    def _path(self, key: Iterable[bytes]) -> Path:
        name = hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in key)).hexdigest()
        return self.folder / name[:2] / name[2:]
