"""The forms in which Python callers hand over sequences."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, TypeVar

from protnn.errors import InputError
from protnn.io.fasta import read_fasta
from protnn.io.sequences import Record, SequenceCleaner, hold_until_protein
from protnn.topology import LabelledProtein

Protein = TypeVar("Protein", Record, LabelledProtein)
Sequences = str | os.PathLike[str] | Mapping[str, str] | Iterable[Any]
"""One sequence; the `Path` of a FASTA file; ids mapped to sequences; or strings, or records with an `id`."""

_FILE_NAME = re.compile(r"(?i)\.(fa|faa|fas|fasta|pep|txt|csv|tsv|gz|bz2|xz)$")


def as_records(
    sequences: Sequences, *, remove_gaps: bool = False, allow_nucleotides: bool = False
) -> Iterator[Record]:
    """One clean record for each sequence, in order. Bare strings are numbered from 1."""
    if isinstance(sequences, os.PathLike):
        return read_fasta(sequences, remove_gaps=remove_gaps, allow_nucleotides=allow_nucleotides)
    records = _cleaned(sequences, remove_gaps)
    return records if allow_nucleotides else chain(hold_until_protein(records, "sequences"), records)


def _cleaned(sequences: Any, remove_gaps: bool) -> Iterator[Record]:
    if isinstance(sequences, str) and _FILE_NAME.search(sequences[-8:]):
        raise InputError(f"{sequences[-80:]!r} is the name of a file; pass it as a pathlib.Path")
    if hasattr(sequences, "columns"):
        raise InputError("sequences: found a whole table; pass its column of sequences")
    if isinstance(sequences, Mapping):
        sequences = (Record(str(name), text) for name, text in sequences.items())
    elif isinstance(sequences, str | Record) or hasattr(sequences, "letter_annotations"):
        sequences = [sequences]
    clean = SequenceCleaner("sequences", remove_gaps=remove_gaps)
    for number, item in enumerate(sequences, 1):
        name = str(getattr(item, "id", number))
        text = str(item.seq) if hasattr(item, "seq") else getattr(item, "sequence", item)
        if not isinstance(text, str):
            raise InputError(f"sequences: record {name} is a {type(text).__name__}, not a string")
        yield Record(name, clean(name, text))
    clean.finish()


def in_chunks(records: Iterable[Protein], residues: int, overhead: int = 0) -> Iterator[list[Protein]]:
    """Lists of about so many residues, counting `overhead` more for each record."""
    chunk: list[Protein] = []
    size = 0
    for record in records:
        chunk.append(record)
        size += len(record.sequence) + overhead
        if size >= residues:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
