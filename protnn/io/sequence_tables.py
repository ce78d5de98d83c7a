"""Sequences, and their labels, from the columns of a table."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

from protnn.errors import InputError
from protnn.io.fasta import read_fasta
from protnn.io.files import Source, read_lines
from protnn.io.sequences import Record, check_records, chunks_of
from protnn.io.tables import Table, heading, parse_table, read_table

SEQUENCE_NAMES = {
    f"{kind} {word}".strip()
    for kind in ("", "peptide", "protein", "aa", "amino acid")
    for word in ("sequence", "sequences", "seq")
} | {"peptide", "peptides", "protein"}
ID_NAMES = (
    "id",
    "identifier",
    "accession",
    "entry",
    "seq id",
    "sequence id",
    "peptide id",
    "protein id",
    "name",
)
LABEL_NAMES = {
    "label",
    "labels",
    "class",
    "class label",
    "target",
    "y",
    "activity",
    "category",
    "response",
    "value",
}

_TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".xls"}
_EXPECTED = "a table with a column named sequence"
_LETTERS = re.compile(r"[A-Za-z*.\s-]*")


@dataclass(frozen=True)
class Columns:
    """The names of columns, or None for those to be found. `spelling` shows how a user sets one."""

    sequence: str | None = None
    id: str | None = None
    label: str | None = None
    group: str | None = None
    spelling: str = "--{}-column"

    def find(self, table: Table, what: str, obvious: list[int]) -> int:
        given = getattr(self, what)
        found = obvious if given is None else table.candidates({heading(str(given))})
        return table.the_one(what if given is None else repr(given), found, self.spelling.format(what))


def read_sequences(source: Source, columns: Columns | None = None, **rules: bool) -> Iterator[Record]:
    """Stream the proteins of a FASTA file or a table. `rules` are the options of `read_fasta`."""
    columns = columns or Columns()
    if not (columns.sequence or columns.id or _is_table(source)):
        return read_fasta(source, **rules)
    table, sequence, name = open_table(source, columns)
    return table_records(table, sequence, name, **rules)


def open_table(source: Source, columns: Columns) -> tuple[Table, int, int | None]:
    """The table, its sequence column, and its id column if it has one."""
    option = columns.spelling.format("sequence")
    marks = {heading(str(columns.sequence))} if columns.sequence else SEQUENCE_NAMES
    table = read_table(
        source, marks, f"a table with a column named {columns.sequence or f'sequence, or {option}'}"
    )
    opening = list(islice(table.rows, 50))
    if not opening:
        raise InputError(f"{table.origin}: the table has a header but no rows")
    named = table.candidates(SEQUENCE_NAMES)
    # A column called peptide or protein often holds names, which have digits where sequences have none.
    lettered = [index for index in named if all(_LETTERS.fullmatch(row.cells[index]) for row in opening)]
    sequence = columns.find(table, "sequence", lettered or named)
    ids = [index for name in ID_NAMES for index in table.candidates({name})] + named
    ids = [index for index in ids if index != sequence][:1]
    name = columns.find(table, "id", ids) if ids or columns.id else None
    return replace(table, rows=chain(opening, table.rows)), sequence, name


def table_records(table: Table, sequence: int, name: int | None, **rules: bool) -> Iterator[Record]:
    """Rows with no id are numbered from 1."""
    pairs = (
        ((name is not None and " ".join(cells[name].split())) or str(number), cells[sequence])
        for number, (_, cells) in enumerate(table.rows, 1)
    )
    return check_records(chunks_of(pairs), table.origin, **rules)


def _is_table(source: Source) -> bool:
    path = Path(source)
    if _TABLE_SUFFIXES & {suffix.lower() for suffix in path.suffixes[-2:]}:
        return not _starts_as_fasta(path)
    if path.is_file() and not _starts_as_fasta(path):
        with suppress(InputError):
            return bool(parse_table(islice(read_lines(source), 30), "", SEQUENCE_NAMES, _EXPECTED).header)
    return False


def _starts_as_fasta(path: Path) -> bool:
    return path.is_file() and any(line.lstrip().startswith(">") for line in islice(read_lines(path), 5))
