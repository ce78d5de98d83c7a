"""Opening users' files, and writing ours whole or not at all."""

import io
import lzma
import os
import secrets
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import webencodings
from xopen import xopen

from protnn.errors import InputError

Source = str | os.PathLike[str]
"""A path, or "-" for standard input."""

_BLOCK_BYTES = 1 << 18


def name_of(source: Source) -> str:
    return "standard input" if source == "-" else os.fspath(source)


def read_lines(source: Source) -> Iterator[str]:
    """Stream a file's lines without their endings. It may be compressed with gzip, bzip2 or xz."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    unfinished: list[str] = []
    for block in _read_text(source):
        *lines, rest = newlines.decode(block).split("\n")
        if lines:
            lines[0] = "".join([*unfinished, lines[0]])
            unfinished.clear()
            yield from lines
        unfinished.append(rest)
    if last := "".join(unfinished):
        yield last


def _read_text(source: Source) -> Iterator[str]:
    name = name_of(source)
    try:
        with (
            Path(source).open("rb") if source != "-" else sys.stdin.buffer as raw,
            xopen(raw, "rb", threads=0) as stream,
        ):
            yield from webencodings.iter_decode(iter(lambda: stream.read(_BLOCK_BYTES), b""), "utf-8")[0]
    except FileNotFoundError:
        raise InputError(f"{name}: no such file; expected the path of an existing file") from None
    except IsADirectoryError:
        raise InputError(f"{name}: found a folder; expected a file") from None
    except EOFError:
        raise InputError(f"{name}: the archive is truncated; copy or download it again") from None
    except (OSError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"{name}: cannot be read ({error})") from None


@contextmanager
def replacing(path: Source) -> Iterator[Path]:
    """Give a scratch path that takes the place of `path` only once the block has succeeded."""
    target = Path(path).resolve()
    scratch = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.partial")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def as_text_cell(text: str) -> str:
    """Keep a spreadsheet from reading an id or a label as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text
