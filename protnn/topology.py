"""Plain types that say where each residue of a protein lies."""

import re
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class Region(StrEnum):
    """A residue's place. The value is its letter in a label string."""

    INSIDE = "I"
    OUTSIDE = "O"
    PERIPLASM = "P"
    HELIX = "M"
    STRAND = "B"
    SIGNAL = "S"
    LOOP = "L"  # not in the membrane, on an unknown side
    UNKNOWN = "U"


LOOPS = frozenset({Region.INSIDE, Region.OUTSIDE, Region.PERIPLASM, Region.LOOP})

_RUN = re.compile("|".join(f"{region}+" for region in Region))


class Segment(NamedTuple):
    """A run of one region: 0-based, with `end` one past its last residue."""

    region: Region
    start: int
    end: int

    @property
    def length(self) -> int:
        return self.end - self.start


def segments_of(labels: str) -> list[Segment]:
    """Split a label string into its runs.

    >>> [(segment.region.name, segment.start, segment.end) for segment in segments_of("IIMMMO")]
    [('INSIDE', 0, 2), ('HELIX', 2, 5), ('OUTSIDE', 5, 6)]
    """
    return [Segment(Region(labels[run.start()]), *run.span()) for run in _RUN.finditer(labels)]


@dataclass(frozen=True)
class LabelledProtein:
    """A sequence with one `Region` letter for each residue."""

    id: str
    sequence: str
    labels: str
    description: str = ""

    @property
    def segments(self) -> list[Segment]:
        return segments_of(self.labels)
