"""The streaming FASTA reader."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from protnn import limits
from protnn.errors import InputError
from protnn.io.files import Source, name_of, read_lines
from protnn.io.sequences import Record, check_records, parse_header, refuse_long
from protnn.io.three_line import looks_like_three_line, parse_three_line

_EXPECTED = "expected protein FASTA, or one sequence a line"
_OTHER_FORMATS = {
    "binary data": r".*[\x00-\x08]",
    "a FASTQ file": r"@",
    "a PDB or mmCIF structure": r"(HEADER|TITLE|REMARK|MODEL|CRYST1|ATOM|HETATM) {2,}\S|REMARK \d|data_",
    "a UniProt or GenBank entry": r"ID {3}\S|LOCUS {2,}",
    "a GFF file": r"##gff",
    "an alignment": r"CLUSTAL |# STOCKHOLM",
    "an XML, HTML or RTF document": r"<|\{\\rtf",
    "a table": r"(?i).*[,;\t]\s*\"?(seq|sequence|peptide)\b|\"?(seq|sequence|peptide)\"?\s*[,;\t]",
}


def read_fasta(
    source: Source, *, remove_gaps: bool = False, allow_nucleotides: bool = False
) -> Iterator[Record]:
    """Stream the proteins of a FASTA file, or of a file with one sequence a line.

    The label lines of a three-line file are passed over. `docs/inputs.md` lists what is accepted.
    """
    origin = name_of(source)
    lines = (line for raw in read_lines(source) if (line := raw.strip()) and line[0] != ";")
    opening = list(islice(lines, 4))
    if not opening:
        raise InputError(f"{origin}: the file is empty; {_EXPECTED}")
    everything = chain(opening, lines)
    raw: Iterable[tuple[str, str]]
    if looks_like_three_line(opening):
        raw = ((protein.id, protein.sequence) for protein in parse_three_line(everything, origin))
    elif opening[0].startswith(">"):
        raw = _headed(everything, origin)
    else:
        _refuse_other_formats(opening[0], origin)
        raw = _headless(everything, origin)
    yield from check_records(raw, origin, remove_gaps=remove_gaps, allow_nucleotides=allow_nucleotides)


def _headed(lines: Iterator[str], origin: str) -> Iterator[tuple[str, str]]:
    header, number, room = next(lines), 1, limits.SEQUENCE
    body: list[str] = []
    for line in chain(lines, ">"):
        # Files joined with `cat` bring their byte-order marks along.
        if line[0] == ">" or line.startswith("\ufeff>"):
            yield parse_header(header, origin, number)[0], "".join(body)
            header, number, body, room = line.lstrip("\ufeff"), number + 1, [], limits.SEQUENCE
        elif (room := room - len(line)) < 0:
            refuse_long(origin, parse_header(header, origin, number)[0])
        else:
            body.append(line)


def _headless(lines: Iterable[str], origin: str) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(lines, 1):
        if line.startswith(">"):
            raise InputError(f"{origin}: found text above the first header {line[:40]!r}; {_EXPECTED}")
        # Without headers, a digit or a tab belongs to a name, or to one sequence numbered over many lines.
        if re.search(r"[\d\t]", line):
            raise InputError(
                f"{origin}: record {number}: found names or numbers but no '>' header; {_EXPECTED}"
            )
        yield str(number), line


def _refuse_other_formats(first_line: str, origin: str) -> None:
    for found, pattern in _OTHER_FORMATS.items():
        if re.match(pattern, first_line[:200]):
            raise InputError(f"{origin}: found {found}; {_EXPECTED}")
