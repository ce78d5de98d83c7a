"""Predictions as text: our own formats, and those of the tools whose parsers people already use."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from urllib.parse import quote

import orjson

from protnn.io.files import as_tsv_cell
from protnn.topology import CROSSINGS, Region, Segment, Topology, segments_of


@dataclass(frozen=True)
class Format:
    """`header` depends on whether posteriors were computed."""

    describe: Callable[[Topology], str]
    header: Callable[[bool], str] = lambda _: ""
    separator: str = ""
    needs_posteriors: bool = False
    needs_sides: bool = False

    def write(self, proteins: Iterable[Topology], posteriors: bool = False) -> Iterator[str]:
        """The header waits for the first protein, so that bad input prints nothing."""
        number = -1
        for number, protein in enumerate(proteins):
            yield (self.separator if number else self.header(posteriors)) + self.describe(protein)
        if number < 0:
            yield self.header(posteriors)


def _count(segments: list[Segment], *regions: Region) -> int:
    return sum(segment.region in regions for segment in segments)


def _tsv_header(posteriors: bool) -> str:
    return (
        "id\tlength\ttype\thelices\tstrands\tsegments"
        + "\tconfidence\tsegment_confidences" * posteriors
        + "\n"
    )


def _tsv(protein: Topology) -> str:
    segments = protein.segments
    cells = [as_tsv_cell(protein.id), len(protein.sequence), protein.type]
    cells += [_count(segments, Region.HELIX), _count(segments, Region.STRAND)]
    cells.append(" ".join(f"{region}:{start + 1}-{end}" for region, start, end in segments))
    if confidences := protein.segment_confidences:
        cells += [f"{min(confidences):.3f}", " ".join(f"{value:.3f}" for value in confidences)]
    return "\t".join(map(str, cells)) + "\n"


def _jsonl(protein: Topology) -> str:
    segments = [
        {"region": region.name.lower(), "start": start + 1, "end": end}
        for region, start, end in protein.segments
    ]
    fields = {"id": protein.id, "length": len(protein.sequence), "type": protein.type, "segments": segments}
    fields |= {"sequence": protein.sequence, "labels": protein.labels}
    if protein.h_region:
        fields["h_region"] = {"start": protein.h_region[0] + 1, "end": protein.h_region[1]}
    if protein.probabilities and (confidences := protein.segment_confidences):
        for segment, confidence in zip(segments, confidences, strict=True):
            segment["confidence"] = round(confidence, 4)
        fields["confidence"] = round(min(confidences), 4)
        fields["probabilities"] = {
            region.name.lower(): values.astype(float).round(4)
            for region, values in protein.probabilities.items()
        }
    return orjson.dumps(fields, option=orjson.OPT_SERIALIZE_NUMPY).decode() + "\n"


_SEQUENCE_ONTOLOGY = {
    Region.INSIDE: "cytoplasmic_polypeptide_region",
    Region.OUTSIDE: "non_cytoplasmic_polypeptide_region",
    Region.PERIPLASM: "non_cytoplasmic_polypeptide_region",
    Region.LOOP: "extramembrane_polypeptide_region",
    Region.HELIX: "transmembrane_helix",
    Region.STRAND: "transmembrane_polypeptide_region",
    Region.SIGNAL: "signal_peptide",
}


def _gff3(protein: Topology) -> str:
    name, segments = quote(protein.id, safe=".:^*$@!+_?-|").replace("~", "%7E"), protein.segments
    scores = [f"{value:.3f}" for value in protein.segment_confidences or []] or ["."] * len(segments)
    return "".join(
        f"{name}\tprotnn\t{_SEQUENCE_ONTOLOGY[region]}\t{start + 1}\t{end}\t{score}\t.\t.\tName={region.name.lower()}\n"
        for (region, start, end), score in zip(segments, scores, strict=True)
    )


def _three_line(protein: Topology) -> str:
    return f">{protein.id} | {protein.type}\n{protein.sequence}\n{protein.labels}\n"


_NAMES = {"I": "inside", "O": "outside", "P": "periplasm", "M": "TMhelix", "B": "Beta sheet", "S": "signal"}


def _deeptmhmm(protein: Topology) -> str:
    name, segments = protein.id, protein.segments
    return (
        f"# {name} Length: {len(protein.sequence)}\n"
        f"# {name} Number of predicted TMRs: {_count(segments, *CROSSINGS)}\n"
    ) + "".join(f"{name}\t{_NAMES[region]}\t{start + 1}\t{end}\t\t\t\t\n" for region, start, end in segments)


def _as_outside(protein: Topology, regions: str) -> list[Segment]:
    """The segments as an older tool would see them, to which these regions are all simply outside."""
    return segments_of(protein.labels.translate(dict.fromkeys(map(ord, regions), Region.OUTSIDE.value)))


def _shorthand(segments: list[Segment]) -> str:
    return "".join(
        f"{start + 1}-{end}" if region is Region.HELIX else region.lower() for region, start, end in segments
    )


def _expected(protein: Topology, region: Region, residues: int | None = None) -> float:
    assert protein.probabilities is not None
    return float(protein.probabilities[region][:residues].sum(dtype=float))


def _tmhmm(protein: Topology) -> str:
    segments, first_60 = _as_outside(protein, "SPB"), _expected(protein, Region.HELIX, 60)
    notes = [
        f"Length: {len(protein.sequence)}",
        f"Number of predicted TMHs:  {_count(segments, Region.HELIX)}",
        f"Exp number of AAs in TMHs: {_expected(protein, Region.HELIX):.5f}",
        f"Exp number, first 60 AAs:  {first_60:.5f}",
        f"Total prob of N-in:        {_expected(protein, Region.INSIDE, 1):.5f}",
        *["POSSIBLE N-term signal sequence"] * (first_60 > 10),
    ]
    return "".join(f"# {protein.id} {note}\n" for note in notes) + "".join(
        f"{protein.id}\tTMHMM2.0\t{_NAMES[region]}\t{start + 1:6d} {end:5d}\n"
        for region, start, end in segments
    )


def _tmhmm_short(protein: Topology) -> str:
    segments = _as_outside(protein, "SPB")
    return (
        f"{protein.id}\tlen={len(protein.sequence)}\tExpAA={_expected(protein, Region.HELIX):.2f}\t"
        f"First60={_expected(protein, Region.HELIX, 60):.2f}\tPredHel={_count(segments, Region.HELIX)}\t"
        f"Topology={_shorthand(segments)}\n"
    )


def _phobius_short(protein: Topology) -> str:
    segments, signal = _as_outside(protein, "PB"), ""
    if protein.h_region:
        cleavage = segments.pop(0).end
        signal = f"n{protein.h_region[0] + 1}-{protein.h_region[1]}c{cleavage}/{cleavage + 1}"
    helices = _count(segments, Region.HELIX)
    return f"{protein.id:<30} {helices:2d} {'Y' if signal else '0':>2} {signal}{_shorthand(segments)}\n"


_PHOBIUS_FEATURES = {
    Region.INSIDE: ("DOMAIN", "CYTOPLASMIC."),
    Region.OUTSIDE: ("DOMAIN", "NON CYTOPLASMIC."),
    Region.HELIX: ("TRANSMEM", ""),
    Region.SIGNAL: ("SIGNAL", ""),
}


def _phobius(protein: Topology) -> str:
    rows = [(*_PHOBIUS_FEATURES[region], start, end) for region, start, end in _as_outside(protein, "PB")]
    if protein.h_region:
        cuts = 0, *protein.h_region, rows[0][3]
        rows[1:1] = [("DOMAIN", f"{part}-REGION.", cuts[i], cuts[i + 1]) for i, part in enumerate("NHC")]
    features = "".join(
        f"FT   {key:<8} {start + 1:6d} {end:6d}       {note}\n" for key, note, start, end in rows
    )
    return f"ID   {protein.id}\n{features}//\n"


FORMATS = {
    "tsv": Format(_tsv, _tsv_header),
    "jsonl": Format(_jsonl),
    "gff3": Format(_gff3, lambda _: "##gff-version 3\n"),
    "3line": Format(_three_line),
    "deeptmhmm": Format(_deeptmhmm, lambda _: "##gff-version 3\n", "//\n", needs_sides=True),
    "tmhmm": Format(_tmhmm, needs_posteriors=True, needs_sides=True),
    "tmhmm-short": Format(_tmhmm_short, needs_posteriors=True, needs_sides=True),
    # Parsers look for Phobius's own misspelling.
    "phobius-short": Format(
        _phobius_short, lambda _: f"{'SEQENCE ID':<30} TM SP PREDICTION\n", needs_sides=True
    ),
    "phobius": Format(_phobius, needs_sides=True),
}
