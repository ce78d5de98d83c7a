"""The rules that every sequence passes, whether it comes from a file or from Python."""

import re
import string
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, repeat
from typing import NamedTuple

from protnn import limits
from protnn.errors import InputError, InputWarning

_LAYOUT = re.compile(r"[\s\u200b\ufeff0-9]+")
_FOREIGN = re.compile(r"[^A-Za-z*.]")
_UPPER_CASE = string.ascii_uppercase.encode()
_NUCLEOTIDE_SAMPLE = 1_000_000
_BASES = "ACGTUN"
_SHORTEST_NUCLEOTIDES = 40


class Record(NamedTuple):
    """A protein: the first word of its header, and its residues in upper case."""

    id: str
    sequence: str


Chunk = tuple[Sequence[str], Sequence[str]]
"""The ids and the raw sequences of some records. Most chunks are clean, which one look at the whole can show."""


class Tally:
    """Counts the records that share a flaw, so that a whole file costs one warning."""

    def __init__(self, flaw: str) -> None:
        self.flaw = flaw
        self.count = 0
        self.examples: list[str] = []

    def add(self, name: str) -> None:
        self.count += 1
        if len(self.examples) < 10:
            self.examples.append(name)

    def warn(self, origin: str) -> None:
        if self.count:
            more = f" and {self.count - len(self.examples)} more" * (self.count > len(self.examples))
            warnings.warn(f"{origin}: {self.flaw}: {', '.join(self.examples)}{more}", InputWarning, 2)


class SequenceCleaner:
    """Reduces sequences as people type them to upper-case residues. Call `finish` after the last."""

    def __init__(self, origin: str, *, remove_gaps: bool = False) -> None:
        self.origin = origin
        self.remove_gaps = remove_gaps
        self._stops = Tally("'*' or '.' inside a sequence was read as an unknown residue")

    def __call__(self, name: str, text: str) -> str:
        if len(text) > limits.SEQUENCE:
            refuse_long(self.origin, name)
        if text.isascii() and text.encode().isalpha():
            return text.upper()
        text = _LAYOUT.sub("", text)
        if self.remove_gaps:
            text = text.replace("-", "").replace(".", "")
        if foreign := _FOREIGN.search(text):
            raise InputError(f"{self.origin}: record {name}: {_explain(foreign[0], foreign.start())}")
        text = text.rstrip("*.")
        if "*" in text or "." in text:
            self._stops.add(name)
        return text.upper()

    def finish(self) -> None:
        self._stops.warn(self.origin)


def refuse_long(origin: str, name: str) -> None:
    limits.check_limit(f"{origin}: record {name[:50]}", limits.SEQUENCE + 1, limits.SEQUENCE, "residues")


def _explain(character: str, position: int) -> str:
    if character == "-":
        return "it holds '-' and looks aligned; remove the gaps with --remove-gaps (remove_gaps=True)"
    return f"{character!r} at position {position + 1} is not an amino acid"


def parse_header(line: str, origin: str, number: int) -> tuple[str, str]:
    """The id and the description in a '>' line. A header without words gets the record's number."""
    name, description, *_ = [*line[1:].split(maxsplit=1), "", ""]
    if len(name) > limits.ID:
        limits.check_limit(f"{origin}: record {number}: its id", len(name), limits.ID, "characters")
    if "\ufffd" in name:
        raise InputError(f"{origin}: record {number}: its id is not UTF-8 text; save the file as UTF-8")
    return name or str(number), description


def is_clean(texts: Sequence[str]) -> bool:
    """Whether all are upper-case letters and nothing else."""
    whole = "".join(texts)
    return (
        whole.isascii() and len(whole) <= limits.SEQUENCE and not whole.encode().translate(None, _UPPER_CASE)
    )


def chunks_of(pairs: Iterable[tuple[str, str]]) -> Iterator[Chunk]:
    pairs = iter(pairs)
    while chunk := list(islice(pairs, 256)):
        names, texts = zip(*chunk, strict=True)
        yield names, texts


def check_records(
    raw: Iterable[Chunk], origin: str, *, remove_gaps: bool = False, allow_nucleotides: bool = False
) -> Iterator[Record]:
    """Clean a stream of records, skipping empty ones and refusing DNA or RNA."""
    records = chain.from_iterable(_clean_records(raw, origin, remove_gaps))
    return records if allow_nucleotides else chain(hold_until_protein(records, origin), records)


def _clean_records(raw: Iterable[Chunk], origin: str, remove_gaps: bool) -> Iterator[Iterable[Record]]:
    clean = SequenceCleaner(origin, remove_gaps=remove_gaps)
    empty, repeated = Tally("skipped empty records"), Tally("kept records with a repeated id")
    seen: set[int] = set()
    for names, texts in raw:
        keys = set(map(hash, names))
        if len(keys) == len(names) and seen.isdisjoint(keys) and all(texts) and is_clean(texts):
            seen |= keys
            yield map(tuple.__new__, repeat(Record), zip(names, texts, strict=True))  # skips a Python call
            continue
        for name, sequence in zip(names, map(clean, names, texts), strict=True):
            if not sequence:
                empty.add(name)
                continue
            if hash(name) in seen:
                repeated.add(name)
            seen.add(hash(name))
            yield [Record(name, sequence)]
    if empty.count and not seen:
        raise InputError(f"{origin}: every record is empty; expected protein sequences")
    clean.finish()
    empty.warn(origin)
    repeated.warn(origin)


def hold_until_protein(records: Iterator[Record], origin: str) -> list[Record]:
    """Take records until the input is plainly protein, so that nothing is written for a file of DNA."""
    held, total, bases = [], 0, 0
    for record in records:
        held.append(record)
        total += len(record.sequence)
        bases += sum(map(record.sequence.count, _BASES))
        if total >= _NUCLEOTIDE_SAMPLE or (total >= 1000 and bases < total / 2):
            break
    letters = "".join(record.sequence for record in held)
    counts = {base: letters.count(base) for base in _BASES}
    # Poly-A and glycine-alanine repeats are spelled in bases too, but do not use all four.
    rarest = min(counts["A"], counts["C"], counts["G"], counts["T"] + counts["U"])
    mostly_bases = total >= _SHORTEST_NUCLEOTIDES and bases >= 0.95 * total
    if mostly_bases and rarest >= 0.02 * (bases - counts["N"]) > 0:
        raise InputError(
            f"{origin}: this looks like DNA or RNA; translate it to protein first, "
            "or pass --allow-nucleotides (allow_nucleotides=True) if it is protein"
        )
    return held
