"""The streaming FASTA reader."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, tee

from protnn import limits
from protnn.errors import InputError
from protnn.io.files import Source, lines_of, name_of, read_text
from protnn.io.sequences import Chunk, Record, check_records, chunks_of, parse_header, refuse_long
from protnn.io.three_line import looks_like_three_line, parse_three_line

_HEADER = re.compile(r"\n>[^\S\n]*(\S*).*")
# Files joined with `cat` bring their byte-order marks along.
_ODD_START = re.compile(r"(?m)^(?:[^\S\n]|\ufeff)+>")
_COMMENT = re.compile(r"(?m)^[^\S\n]*;.*")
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
    blocks, ahead = tee(read_text(source))
    opening = list(islice(_meaningful(ahead), 4))
    del ahead  # or it would keep every block
    if not opening:
        raise InputError(f"{origin}: the file is empty; {_EXPECTED}")
    if looks_like_three_line(opening):
        raw = chunks_of((each.id, each.sequence) for each in parse_three_line(lines_of(blocks), origin))
    elif opening[0].startswith(">"):
        raw = _headed(blocks, origin)
    else:
        _refuse_other_formats(opening[0], origin)
        raw = chunks_of(_headless(_meaningful(blocks), origin))
    return check_records(raw, origin, remove_gaps=remove_gaps, allow_nucleotides=allow_nucleotides)


def _meaningful(blocks: Iterable[str]) -> Iterator[str]:
    return (line for raw in lines_of(blocks) if (line := raw.strip()) and line[0] != ";")


def _headed(blocks: Iterable[str], origin: str) -> Iterator[Chunk]:
    count, name, body = 0, None, list[str]()  # of the record that the next block may continue
    for block in chain(blocks, [">"]):
        text = "\n" + (_COMMENT.sub("", block) if ";" in block else block)
        parts = _HEADER.split(text)
        if any(">" in part for part in parts[::2]):
            parts = _HEADER.split(_ODD_START.sub(">", text))
        body.append(parts[0])
        if sum(map(len, body)) > limits.LINE:
            refuse_long(origin, name or "")
        if len(parts) > 1:
            names, bodies = parts[1:-2:2], parts[2:-1:2]
            if name is not None:
                names, bodies = [name, *names], ["".join(body), *bodies]
            name, body = parts[-2], [parts[-1]]
            if not all(names) or "\ufffd" in "".join(names) or max(map(len, names), default=0) > limits.ID:
                names = [parse_header(f">{each}", origin, n)[0] for n, each in enumerate(names, count + 1)]
            count += len(names)
            yield names, [each.replace("\n", "") for each in bodies]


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
