"""The two published rules for judging a predicted topology. Both take strings of `Region` letters."""

from collections import Counter
from itertools import groupby

from protnn.errors import InputError
from protnn.topology import CROSSINGS, ProteinType, Region, Segment, segments_of, type_of

_LEAST_OVERLAP = {Region.HELIX: 5, Region.SIGNAL: 5, Region.STRAND: 3}
_MOST_SHIFT = 5

# Each score as the two counts of `tally_topology` whose ratio it is.
WHOLE_SCORES = {kind: (f"{kind} right", kind) for kind in ("TM", "SP+TM", "BETA", "SP", "GLOB")}
SEGMENT_SCORES = {
    "helix_recall": ("helix right", "helix true"),
    "helix_precision": ("helix right", "helix predicted"),
    "strand_recall": ("strand right", "strand true"),
    "strand_precision": ("strand right", "strand predicted"),
    "helical_found": ("helix proteins found", "helix proteins"),
    "barrels_found": ("strand proteins found", "strand proteins"),
    "false_positives": ("soluble called membrane", "soluble"),
}


def is_whole_topology_right(truth: str, prediction: str) -> bool:
    """DeepTMHMM's rule (Hallgren et al. 2022, doi:10.1101/2022.04.08.487609).

    The type is right and the segments come in the same order, with the periplasm counted as outside. Each helix
    and signal peptide overlaps its partner by 5 residues, and each strand by 3. A protein with no crossing needs
    only its type. What the truth leaves unknown is not held against a prediction.

    >>> is_whole_topology_right("IIMMMMMMMOO", "IIIIMMMMMMO"), is_whole_topology_right("IMMMMMO", "OMMMMMI")
    (True, False)
    """
    ours, theirs = _features(truth, truth), _features(prediction, truth)
    kind = type_of("".join(region * (end - start) for region, start, end in ours))
    if kind != type_of("".join(region * (end - start) for region, start, end in theirs)):
        return False
    if kind in (ProteinType.GLOBULAR, ProteinType.SIGNAL):
        return True
    return (
        [segment.region for segment in ours] == [segment.region for segment in theirs]
        and all(_overlap(a, b) >= _LEAST_OVERLAP[a.region] for a, b in zip(ours, theirs, strict=True))
        and all(map(_same_sides, _loops(truth, ours), _loops(prediction, theirs)))
    )


def count_matching_segments(truth: str, prediction: str, region: Region) -> tuple[int, int, int]:
    """TMbed's rule (Bernhofer & Rost 2022, doi:10.1186/s12859-022-04873-x): (right, true, predicted).

    A segment is right if both ends lie within 5 residues of a true one's and the overlap is half the union.
    Predicted segments that lie mostly in unknown residues are ignored.
    """
    ours, theirs = (
        [s for s in _features(labels, truth) if s.region is region] for labels in (truth, prediction)
    )
    return sum(any(_matches(a, b) for b in theirs) for a in ours), len(ours), len(theirs)


def tally_topology(truth: str, prediction: str) -> Counter[str]:
    """What one protein adds to the counts behind both rules. Segments count in proteins of their own kind."""
    kind, counts = type_of(truth), Counter[str]()
    counts[kind.value] = 1
    counts[f"{kind} right"] = is_whole_topology_right(truth, prediction)
    if kind in (ProteinType.GLOBULAR, ProteinType.SIGNAL):
        counts["soluble"] = 1
        counts["soluble called membrane"] = any(region in prediction for region in CROSSINGS)
        return counts
    name, region = ("strand", Region.STRAND) if kind is ProteinType.BARREL else ("helix", Region.HELIX)
    counts[f"{name} proteins"], counts[f"{name} proteins found"] = 1, region in prediction
    keys = (f"{name} {part}" for part in ("right", "true", "predicted"))
    counts.update(dict(zip(keys, count_matching_segments(truth, prediction, region), strict=True)))
    return counts


def _features(labels: str, truth: str) -> list[Segment]:
    if len(labels) != len(truth):
        raise InputError(f"a prediction has {len(labels)} labels where the truth has {len(truth)}")
    return [
        segment
        for segment in segments_of(labels)
        if segment.region in _LEAST_OVERLAP
        and 2 * truth.count(Region.UNKNOWN, *segment[1:]) <= segment.length
    ]


def _overlap(a: Segment, b: Segment) -> int:
    return min(a.end, b.end) - max(a.start, b.start)


def _matches(a: Segment, b: Segment) -> bool:
    close = max(abs(a.start - b.start), abs(a.end - b.end)) <= _MOST_SHIFT
    return close and 2 * _overlap(a, b) >= max(a.end, b.end) - min(a.start, b.start)


def _loops(labels: str, features: list[Segment]) -> list[str]:
    """What lies before, between and after the features, with one letter for each run."""
    labels = labels.replace(Region.PERIPLASM, Region.OUTSIDE)
    starts, ends = [0, *(each.end for each in features)], [*(each.start for each in features), len(labels)]
    return [
        "".join(key for key, _ in groupby(labels[start:end])) for start, end in zip(starts, ends, strict=True)
    ]


def _same_sides(truth: str, prediction: str) -> bool:
    known = set(truth) - {Region.UNKNOWN, Region.LOOP}
    if len(known) == len(set(truth)):
        return truth == prediction
    return not known or not known.isdisjoint(prediction)
