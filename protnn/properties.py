"""Properties of residues: from AAindex (Kawashima et al. 2008, doi:10.1093/nar/gkm998) or a user's table."""

import math
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from scoring_matrices import ScoringMatrix

from protnn.alphabet import RESIDUES, THREE_LETTER_CODES
from protnn.errors import InputError, check_choice
from protnn.io.tables import parse_number, read_table

_AAINDEX_ORDER = "ARNDCQEGHILKMFPSTWYV"
_RESIDUE_COLUMNS = ("residue", "amino acid", "aminoacid", "aa", "code", "letter")
_TABLE_FILE = re.compile(r"(?i)[/\\]|\.(csv|tsv|txt|xlsx)$")


@dataclass(frozen=True)
class Properties:
    """Named scales, each of twenty values in the order `ACDEFGHIKLMNPQRSTVWY`."""

    names: tuple[str, ...]
    values: tuple[tuple[float, ...], ...]

    def as_dict(self) -> dict[str, list[float]]:
        return dict(zip(self.names, map(list, self.values), strict=True))


PropertySource = Properties | str | os.PathLike[str] | Iterable[str] | Mapping[str, Any]
"""AAindex accessions; the path of a table with a row for each residue; or names mapped to their values."""


def load(source: PropertySource) -> Properties:
    """Values come as twenty numbers in alphabetical order, or keyed by residue.

    >>> load("KYTJ820101").values[0][:3]
    (1.8, 2.5, -3.5)
    """
    if isinstance(source, Properties):
        return source
    table: Any
    if isinstance(source, os.PathLike) or (isinstance(source, str) and _TABLE_FILE.search(source)):
        table = _read(source)
    elif hasattr(source, "items"):
        table = dict(source.items())
    else:
        names = source.replace(",", " ").split() if isinstance(source, str) else source
        table = {str(name).upper(): _accession(str(name).upper()) for name in names}
    if not table:
        raise InputError("choose at least one property")
    return Properties(tuple(map(str, table)), tuple(_twenty(name, values) for name, values in table.items()))


def search(keywords: str = "") -> dict[str, str]:
    """The AAindex accessions, with their descriptions, that hold every one of the keywords.

    >>> search("hydropathy kyte")
    {'KYTJ820101': 'Hydropathy index (Kyte-Doolittle, 1982)'}
    """
    return {
        accession: description
        for accession, (description, _) in _aaindex().items()
        if all(word in f"{accession} {description}".lower() for word in keywords.lower().split())
    }


def substitution_matrix(name: str) -> ScoringMatrix:
    """Any of the BLOSUM and PAM series, such as BLOSUM50, BLOSUM62, PAM120 or PAM250."""
    names = ScoringMatrix.BUILTIN_MATRICES  # type: ignore[attr-defined]  # its stub lacks it
    known = sorted(each for each in names if re.fullmatch(r"(BLOSUM|PAM)\d+", each))
    check_choice("substitution matrix", str(name).upper(), known)
    return ScoringMatrix.from_name(name.upper())


def _accession(name: str) -> dict[str, float]:
    if name not in _aaindex():
        by_keyword = ", ".join(list(search(name))[:5])
        if by_keyword:
            raise InputError(
                f"{name!r} is not an AAindex accession; those that mention it include {by_keyword}"
            )
        check_choice("AAindex accession", name, _aaindex())
    return _aaindex()[name][1]


@cache
def _aaindex() -> dict[str, tuple[str, dict[str, float]]]:
    # The package's own parser turns a missing value into 0, so this reads the index that it ships.
    text = (files("aaindex") / "data" / "aaindex1").read_text("utf-8")
    entries = re.findall(r"(?ms)^H (\w+)\nD (.*?)\n(?=\S).*?^I [^\n]*\n(.*?)^//", text)
    return {
        accession: (
            " ".join(description.split()),
            {
                residue: float(cell)
                for residue, cell in zip(_AAINDEX_ORDER, cells.split(), strict=True)
                if cell != "NA"
            },
        )
        for accession, description, cells in entries
    }


def _read(path: str | os.PathLike[str]) -> dict[str, dict[str, float]]:
    table = read_table(path, _RESIDUE_COLUMNS, "a column named residue, and one for each property")
    key = table.column("residue", _RESIDUE_COLUMNS)
    found: dict[int, dict[str, float]] = {
        index: {} for index, name in enumerate(table.header) if name and index != key
    }
    for row in table.rows:
        for index, values in found.items():
            if row.cells[key].upper() in values:
                raise InputError(f"{table.origin}: row {row.number}: {row.cells[key]} is listed twice")
            if row.cells[index]:
                values[row.cells[key].upper()] = parse_number(
                    row.cells[index], f"{table.origin}: row {row.number}"
                )
    return {table.header[index]: values for index, values in found.items()}


def _twenty(name: str, values: Any) -> tuple[float, ...]:
    try:
        if hasattr(values, "items"):
            keyed = {
                THREE_LETTER_CODES.get(str(key).upper(), str(key).upper()): x for key, x in values.items()
            }
            values = [keyed.get(residue, math.nan) for residue in RESIDUES]
        numbers = tuple(map(float, values))
    except (TypeError, ValueError):
        numbers = ()
    if len(numbers) != len(RESIDUES):
        raise InputError(f"property {name}: expected 20 numbers in the order {RESIDUES}, or keyed by residue")
    if gaps := [residue for residue, value in zip(RESIDUES, numbers, strict=True) if not abs(value) < 1e15]:
        raise InputError(
            f"property {name} has no value for {', '.join(gaps)}; choose another, or fill the gaps"
        )
    return numbers
