"""Opening users' files, and writing ours whole or not at all."""

import io
import os
import re
import secrets
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import webencodings
from xopen import xopen

from protnn import limits
from protnn.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

Source = str | os.PathLike[str]
"""A path, or "-" for standard input."""

_BLOCK_BYTES = 1 << 18
_NUMBER, _QUOTABLE = re.compile(r"[+-]?\d*\.?\d*"), re.compile('["\r\n]')


def name_of(source: Source) -> str:
    return "standard input" if source == "-" else os.fspath(source)


def suffix_of(path: str | None) -> str:
    """`csv` for `a.CSV.gz`."""
    return Path(re.sub(r"\.(gz|bz2|xz)$", "", path or "")).suffix[1:].lower()


def read_lines(source: Source) -> Iterator[str]:
    """Stream a file's lines without their endings. It may be compressed with gzip, bzip2 or xz."""
    return lines_of(read_text(source))


def lines_of(blocks: Iterable[str]) -> Iterator[str]:
    return chain.from_iterable(block.removesuffix("\n").split("\n") for block in blocks)


def read_text(source: Source) -> Iterator[str]:
    """Stream a file as blocks of whole lines."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    unfinished: list[str] = []
    for block in map(newlines.decode, webencodings.iter_decode(read_bytes(source), "utf-8")[0]):
        if cut := block.rfind("\n") + 1:
            yield "".join([*unfinished, block[:cut]])
            unfinished.clear()
        unfinished.append(block[cut:])
        size = sum(map(len, unfinished))
        limits.check_limit(f"{name_of(source)}: a line", size, limits.LINE, "characters")
    if last := "".join(unfinished):
        yield last


def read_bytes(source: Source) -> Iterator[bytes]:
    name = name_of(source)
    try:
        with (
            Path(source).open("rb") if source != "-" else sys.stdin.buffer as raw,
            xopen(raw, "rb", threads=0) as stream,
        ):
            yield from iter(lambda: stream.read(_BLOCK_BYTES), b"")
    except FileNotFoundError:
        raise InputError(f"{name}: no such file; expected the path of an existing file") from None
    except IsADirectoryError:
        raise InputError(f"{name}: found a folder; expected a file") from None
    except EOFError:
        raise InputError(f"{name}: the archive is truncated; copy or download it again") from None
    except Exception as error:  # each decompressor that xopen may choose has its own kind
        raise InputError(f"{name}: cannot be read ({error})") from None


@contextmanager
def replacing(path: Source, durable: bool = True) -> Iterator[Path]:
    """Give a scratch path that takes the place of `path` only once the block has succeeded."""
    target = Path(path)
    if target.is_dir() or not target.resolve().parent.is_dir():
        raise InputError(f"{path}: cannot be written: {'it is a' if target.is_dir() else 'no such'} folder")
    if target.exists() and (not target.is_file() or target.absolute().parts[1] in ("dev", "proc")):
        yield target  # a pipe or a device has nothing to lose, and must not be replaced
        return
    target = target.resolve()
    scratch = target.with_name(f".{target.name[:50]}.{secrets.token_hex(4)}.partial")
    try:
        scratch.touch(target.stat().st_mode | 0o600 if target.exists() else 0o666)
        yield scratch
        if durable:
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
        scratch.replace(target)
    except OSError as error:
        if error.errno is None or error.filename not in (None, str(scratch)):
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def writing(path: Source | None, *inputs: Source) -> Iterator[BinaryIO]:
    """A stream to standard output, or to a file that is none of `inputs` and is compressed as its name says."""
    if path is None or path == "-":
        yield sys.stdout.buffer
        return
    if Path(path).is_file() and any(_is_same_file(source, path) for source in inputs):
        raise InputError(f"{path}: the output would replace the input; choose another name")
    compression: Any = {".gz": "gz", ".bz2": "bz2", ".xz": "xz"}.get(Path(path).suffix)
    with replacing(path) as scratch, scratch.open("ab") as raw:
        if compression is None:
            yield raw
        else:
            with xopen(raw, "wb", format=compression, threads=0) as stream:
                yield stream


def write_text(path: Source, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_table(path: Source, table: "pd.DataFrame") -> None:
    """As CSV, in which no text can become a formula."""
    safe = {}
    for column in table.select_dtypes(exclude=["number", "bool"]):
        cells = table[column].astype("category")
        safe[column] = cells.map({each: as_text_cell(str(each)) for each in cells.cat.categories})
    with replacing(path) as scratch:
        table.assign(**safe).to_csv(scratch, index=False)


def _is_same_file(source: Source, path: Source) -> bool:
    try:
        return os.path.samestat(os.fstat(0) if source == "-" else Path(source).stat(), Path(path).stat())
    except OSError:
        return False


def as_text_cell(text: str) -> str:
    """Keep a spreadsheet from reading an id or a label as a formula."""
    return (
        f"'{text}"
        if text.startswith(("=", "+", "-", "@", "\t", "\r")) and not _NUMBER.fullmatch(text)
        else text
    )


def from_text_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and as_text_cell(cell[1:]) == cell else cell


def as_tsv_cell(text: str, delimiter: str = "\t") -> str:
    """`as_text_cell`, in quotes if it needs them."""
    text = as_text_cell(text)
    return '"' + text.replace('"', '""') + '"' if delimiter in text or _QUOTABLE.search(text) else text
