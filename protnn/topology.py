"""Plain types that say where each residue of a protein lies."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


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
CROSSINGS = frozenset({Region.HELIX, Region.STRAND})


class ProteinType(StrEnum):
    GLOBULAR = "GLOB"
    SIGNAL = "SP"
    HELICAL = "TM"
    SIGNAL_AND_HELICAL = "SP+TM"
    BARREL = "BETA"
    NO_HELIX = "NO_TM"  # all that a model which knows only helices can say of the rest


def type_of(labels: str) -> ProteinType:
    """The type that a label string shows. With both kinds of crossing, the one with more residues decides."""
    if Region.STRAND in labels and labels.count(Region.STRAND) >= labels.count(Region.HELIX):
        return ProteinType.BARREL
    if Region.HELIX in labels:
        return ProteinType.SIGNAL_AND_HELICAL if Region.SIGNAL in labels else ProteinType.HELICAL
    return ProteinType.SIGNAL if Region.SIGNAL in labels else ProteinType.GLOBULAR


_REGIONS = {region.value: region for region in Region}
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
    return [Segment(_REGIONS[labels[run.start()]], *run.span()) for run in _RUN.finditer(labels)]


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

    @property
    def type(self) -> ProteinType:
        return type_of(self.labels)


@dataclass(frozen=True)
class Topology(LabelledProtein):
    """A prediction. `h_region` is the hydrophobic core of its signal peptide, if it has one.

    `probabilities`, when they were asked for, give each region's posterior at every residue.
    """

    h_region: tuple[int, int] | None = None
    probabilities: "Mapping[Region, NDArray[np.float32]] | None" = field(
        default=None, repr=False, compare=False
    )

    @property
    def type(self) -> ProteinType:
        sideless = Region.LOOP in self.labels and Region.HELIX not in self.labels
        return ProteinType.NO_HELIX if sideless else super().type

    @property
    def segment_confidences(self) -> list[float] | None:
        """For each of `segments`, the mean probability of its region over its residues."""
        if (found := self.probabilities) is None:
            return None
        return [
            min(1.0, float(found[region][start:end].sum()) / (end - start))
            for region, start, end in self.segments
        ]

    @property
    def confidence(self) -> float | None:
        """That of the least certain segment."""
        return min(self.segment_confidences or [], default=None)
