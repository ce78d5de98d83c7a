"""Sequences with one label each: the rows of a table, or a FASTA file for each class."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from protnn.errors import InputError
from protnn.io.fasta import read_fasta
from protnn.io.files import Source
from protnn.io.sequence_tables import LABEL_NAMES, Columns, open_table, table_records

ClassFiles = Source | Sequence[Source] | Mapping[str, Source | Sequence[Source]]
"""Class names mapped to files; or files, or a folder of them, which then name the classes."""

_FASTA_SUFFIX = re.compile(r"(?i)\.(fa|faa|fas|fasta|pep|txt)(\.(gz|bz2|xz))?$")


class Labelled(NamedTuple):
    """`row` is its place in its table. `label` and `group` are empty if there is no such column."""

    id: str
    sequence: str
    label: str
    group: str = ""
    row: int = 0


def read_label_table(
    source: Source, columns: Columns, needs_labels: bool, **rules: bool
) -> tuple[list[Labelled], str]:
    """The rows, and the name of the column that their labels came from."""
    table, sequence, name = open_table(source, columns)
    obvious = table.candidates(LABEL_NAMES)
    rest = [index for index, title in enumerate(table.header) if title and index not in (sequence, name)]
    group = None if columns.group is None else columns.find(table, "group", [])
    rest = [index for index in rest if index != group]
    label = None
    if needs_labels or columns.label or len(obvious) == 1:
        label = columns.find(table, "label", obvious or rest)
    rows = list(table.rows)
    records = list(table_records(replace(table, rows=iter(rows)), sequence, name, **rules))
    kept = [row for row in rows if re.search("[A-Za-z]", row.cells[sequence])]
    for index in (label if needs_labels else None, group):
        if index is not None and (blank := [row.number for row in kept if not row.cells[index]]):
            others = f", nor have {len(blank) - 1} more" * (len(blank) > 1)
            raise InputError(f"{table.origin}: row {blank[0]} has no {table.header[index]}{others}")
    return [
        Labelled(
            *record, "" if label is None else cells[label], "" if group is None else cells[group], number
        )
        for record, (number, cells) in zip(records, kept, strict=True)
    ], "" if label is None else table.header[label]


def read_class_files(files: ClassFiles, known: Collection[str] = (), **rules: bool) -> list[Labelled]:
    """The files of a test set may name any of the `known` classes, and need not cover them all."""
    named = files if isinstance(files, Mapping) else _by_name(files, known)
    return [
        Labelled(*record, str(name))
        for name, paths in named.items()
        for path in _paths(paths)
        for record in read_fasta(path, **rules)
    ]


def _paths(files: Source | Sequence[Source]) -> list[Path]:
    return [Path(str(each)).expanduser() for each in (files if isinstance(files, list | tuple) else [files])]


def _words(path: Path | str) -> list[str]:
    return re.split(r"[-_./\\ ]+", _FASTA_SUFFIX.sub("", str(path)))


def _by_name(files: Source | Sequence[Source], known: Collection[str]) -> dict[str, Path]:
    """`train_active.fa` and `train_inert.fa` give `active` and `inert`. A lone file gives no class."""
    paths = _paths(files)
    if len(paths) == 1 and (folder := paths[0]).is_dir():
        paths = sorted(path for path in folder.glob("[!.]*") if _FASTA_SUFFIX.search(path.name))
    if not paths:
        raise InputError(f"{files}: found no FASTA file; expected one for each class")
    # The longest class that a name holds, because non_toxic.fa also holds toxic.
    held = [[name for name in known if f"_{name}_" in f"_{'_'.join(_words(path.name))}_"] for path in paths]
    if all(held) and len(
        matched := {max(each, key=len): path for each, path in zip(held, paths, strict=True)}
    ) == len(paths):
        return matched
    if len(paths) == 1:
        return {"": paths[0]}
    words = list(map(_words, paths))
    for end in (0, -1):
        while min(map(len, words)) > 1 and len({each[end] for each in words}) == 1:
            for each in words:
                each.pop(end)
    if len(named := dict(zip(map("_".join, words), paths, strict=True))) < len(paths):
        raise InputError("the files' names do not tell their classes apart; write {class: file, ...}")
    return named
