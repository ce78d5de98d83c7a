"""Writing rows of features as they come: CSV, TSV, Parquet and NPZ."""

import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from protnn.io.files import as_tsv_cell

_VALUES_IN_ROW_GROUP = 1 << 24


class Block(NamedTuple):
    """Some rows: the columns that say what each is, such as its id, and their features."""

    keys: dict[str, list[Any]]
    values: NDArray[Any]


def as_text(block: Block, delimiter: str) -> bytes:
    # orjson prints the shortest digits that read back exactly, many times faster than NumPy or pandas do.
    numbers = orjson.dumps(np.ascontiguousarray(block.values), option=orjson.OPT_SERIALIZE_NUMPY)
    if not np.isfinite(block.values.sum()):
        numbers = numbers.replace(b"null", b"NaN")
    keys = (
        delimiter.join([as_tsv_cell(str(cell), delimiter) for cell in row])
        for row in zip(*block.keys.values(), strict=True)
    )
    pieces: list[bytes | memoryview] = []
    start, view = 2, memoryview(numbers if delimiter == "," else numbers.replace(b",", delimiter.encode()))
    for key in keys:
        end = numbers.index(b"]", start)
        pieces += [(key + delimiter).encode(), view[start:end], b"\n"]
        start = end + 3
    return b"".join(pieces)


def text_header(columns: Sequence[str], delimiter: str) -> bytes:
    return (delimiter.join(as_tsv_cell(name, delimiter) for name in columns) + "\n").encode()


def write_parquet(stream: BinaryIO, names: Sequence[str], blocks: Iterable[Block]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    held: list[Block] = []
    writer = None

    def flush() -> None:
        nonlocal writer
        keys = {key: [cell for block in held for cell in block.keys[key]] for key in held[0].keys}
        columns = np.concatenate(
            [block.values.T for block in held],
            1,
            out=np.empty((len(names), len(keys["id"])), held[0].values.dtype),
        )
        held.clear()
        table = pa.table([*keys.values(), *columns], names=[*keys, *names])
        writer = writer or pq.ParquetWriter(
            stream, table.schema, use_dictionary=False, write_statistics=False
        )
        writer.write_table(table)

    try:
        for block in blocks:
            held.append(block)
            if sum(each.values.size + 20 * len(each.values) for each in held) >= _VALUES_IN_ROW_GROUP:
                flush()
        if held:
            flush()
    finally:
        if writer:
            writer.close()


def write_npz(
    stream: BinaryIO, names: Sequence[str], blocks: Iterable[Block], folder: Path | None = None
) -> None:
    """The arrays are `features`, `feature_names`, and `ids` (with `positions` and `residues` for residues)."""
    keys: dict[str, list[NDArray[Any]]] = {}
    # The stream may be compressed or appended to, so the archive must not know that it could seek.
    forward: Any = SimpleNamespace(write=stream.write, flush=stream.flush)
    # An array's header holds its shape, so the rows wait in a file until they are counted.
    with tempfile.TemporaryFile(dir=folder) as waiting, zipfile.ZipFile(forward, "w") as archive:
        rows, dtype = 0, "<f4"
        for block in blocks:
            waiting.write(np.ascontiguousarray(block.values).data)
            rows, dtype = rows + len(block.values), block.values.dtype.str
            for key, cells in block.keys.items():
                keys.setdefault(f"{key}s", []).append(np.array(cells))
        waiting.seek(0)
        with archive.open("features.npy", "w", force_zip64=True) as member:
            np.lib.format.write_array_header_1_0(
                member, {"descr": dtype, "fortran_order": False, "shape": (rows, len(names))}
            )
            shutil.copyfileobj(waiting, member, 1 << 20)
        for key, parts in (keys | {"feature_names": [np.array(names)]}).items():
            with archive.open(f"{key}.npy", "w", force_zip64=True) as member:
                np.save(member, np.concatenate(parts), allow_pickle=False)
