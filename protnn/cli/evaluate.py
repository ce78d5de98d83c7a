"""`protnn evaluate`."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from protnn.errors import InputError
from protnn.functional.scoring import SEGMENT_SCORES, WHOLE_SCORES, tally_topology
from protnn.io import read_labelled
from protnn.io.files import read_lines
from protnn.io.sequences import Tally
from protnn.report.topology_scores import topology_tables
from protnn.topology import LabelledProtein, Region


def run(truth: str, predicted: str, fasta: str | None, exclude: str | None, as_json: bool) -> None:
    lines = read_lines(exclude) if exclude else ()
    excluded = {words[0] for line in lines if (words := line.strip().lstrip(">").split())}
    truths = (protein for protein in read_labelled(truth, fasta) if protein.id not in excluded)
    tally, knows_sides = Counter[str](), False
    for ours, theirs in _paired(truths, read_labelled(predicted, fasta), predicted):
        tally.update(tally_topology(ours.labels, theirs.labels))
        knows_sides = knows_sides or not set(theirs.labels) <= {Region.LOOP, Region.HELIX}
    if as_json:
        scores = (WHOLE_SCORES if knows_sides else {}) | SEGMENT_SCORES
        print(
            json.dumps(
                {name: {"count": tally[part], "of": tally[total]} for name, (part, total) in scores.items()}
            )
        )
    else:
        print(*topology_tables({"Predicted": tally}, knows_sides), sep="\n\n")


def _paired(
    truths: Iterable[LabelledProtein], predictions: Iterable[LabelledProtein], origin: str
) -> Iterator[tuple[LabelledProtein, LabelledProtein]]:
    """Match by id, or failing that by sequence, because tools rewrite ids."""
    by_id, by_sequence = defaultdict(list), {}
    for protein in predictions:
        by_id[protein.id].append(protein)
        by_sequence[protein.sequence] = protein
    missing, found = Tally("left out proteins that have no prediction"), 0
    for truth in truths:
        namesakes = by_id.get(truth.id, [])
        partner = next((each for each in namesakes if each.sequence == truth.sequence), None)
        partner = partner or by_sequence.get(truth.sequence) or next(iter(namesakes), None)
        if partner is None:
            missing.add(truth.id)
        elif len(partner.labels) != len(truth.labels):
            raise InputError(
                f"{origin}: record {truth.id}: {len(partner.labels)} residues where the truth has {len(truth.labels)}"
            )
        else:
            found += 1
            yield truth, partner
    if not found:
        raise InputError(f"{origin}: none of its ids or sequences is among those to be scored")
    missing.warn(origin)
