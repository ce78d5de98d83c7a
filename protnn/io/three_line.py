"""Labelled proteins as three lines each: header, sequence, labels."""

import re
from collections.abc import Iterable, Iterator

from protnn import limits
from protnn.errors import InputError
from protnn.io.files import Source, name_of, read_lines
from protnn.io.sequences import SequenceCleaner, Tally, parse_header, refuse_long
from protnn.topology import LabelledProtein, Region

# The alphabets of DeepTMHMM, TOPCONS and TMbed never give one letter two meanings, so one table reads all.
_SPELLINGS = {
    Region.INSIDE: "Ii1",
    Region.OUTSIDE: "Oo2",
    Region.PERIPLASM: "Pp",
    Region.HELIX: "MmHh",
    Region.STRAND: "Bb",
    Region.SIGNAL: "Ss",
    Region.LOOP: "Ll.",
    Region.UNKNOWN: "Uu",
}
_TO_REGION = {ord(letter): region.value for region, letters in _SPELLINGS.items() for letter in letters}
_NOT_A_LABEL = re.compile(f"[^{''.join(_SPELLINGS.values())}]")
_EXPECTED = "expected a '>' header, a sequence and its labels for each protein"


def read_three_line(source: Source) -> Iterator[LabelledProtein]:
    """Stream the proteins of a three-line file in the DeepTMHMM, TOPCONS or TMbed alphabet."""
    return parse_three_line(read_lines(source), name_of(source))


def parse_three_line(lines: Iterable[str], origin: str) -> Iterator[LabelledProtein]:
    lines = (line for raw in lines if (line := raw.strip()) and line[0] not in ";#")
    clean, empty = SequenceCleaner(origin), Tally("skipped empty records")
    number = 0
    for number, (header, body) in enumerate(_blocks(lines, origin), 1):
        name, description = parse_header(header, origin, number)
        if not body:
            empty.add(name)
            continue
        if len(body) == 1:
            raise InputError(f"{origin}: record {name}: it has no label line; {_EXPECTED}")
        # A wrapped record has as many lines of labels as of residues.
        half = (len(body) + 1) // 2
        sequence = clean(name, "".join(body[:half]))
        labels = _regions("".join(body[half:]), len(sequence), f"{origin}: record {name}")
        yield LabelledProtein(name, sequence, labels, description)
    if number == empty.count:
        raise InputError(f"{origin}: the file is empty; {_EXPECTED}")
    clean.finish()
    empty.warn(origin)


def looks_like_three_line(opening: list[str]) -> bool:
    """Whether a file's first four lines are a labelled record and not a wrapped sequence."""
    header, sequence, labels, following, *_ = [*opening, ">", ">", ">"]
    return (
        header[0] == following[0] == ">"
        and len(labels) == len(sequence) >= 15
        and not _NOT_A_LABEL.search(labels)
        and bool(_NOT_A_LABEL.search(sequence))
        and bool(re.search(r"[Oo12]|[Ii]{5}|L{15}|\.{5}", labels))
    )


def _blocks(lines: Iterable[str], origin: str) -> Iterator[tuple[str, list[str]]]:
    header, size = "", 0
    body: list[str] = []
    for line in lines:
        if line.lstrip("\ufeff").startswith(">"):
            if header:
                yield header, body
            header, body, size = line.lstrip("\ufeff"), [], 0
        elif header and (size := size + len(line)) > 2 * limits.SEQUENCE:
            refuse_long(origin, header[1:])
        elif header:
            body.append(line)
        else:
            raise InputError(f"{origin}: found {line[:40]!r} above the first header; {_EXPECTED}")
    if header:
        yield header, body


def _regions(text: str, length: int, where: str) -> str:
    text = "".join(text.split())
    if len(text) != length:
        raise InputError(f"{where}: {len(text)} labels for {length} residues; {_EXPECTED}")
    if foreign := _NOT_A_LABEL.search(text):
        raise InputError(f"{where}: {foreign[0]!r} at position {foreign.start() + 1} is not a label")
    labels = text.translate(_TO_REGION)
    if Region.STRAND in labels and Region.HELIX not in labels:
        # TMbed calls the near side of a barrel "inside"; it is the periplasm.
        labels = labels.replace(Region.INSIDE, Region.PERIPLASM)
    return labels
