import csv
import gzip

import pytest

from protnn.functional import count_matching_segments, is_whole_topology_right
from protnn.io import read_three_line
from protnn.metrics import SegmentScores, WholeTopologyAccuracy
from protnn.topology import Region


def spell(text):
    return "".join(run[0] * int(run[1:]) for run in text.split())


@pytest.mark.parametrize(
    ("truth", "prediction", "right"),
    [
        ("I10 M20 O30", "I25 M20 O15", True),
        ("I10 M20 O30", "I26 M20 O14", False),
        ("I10 M20 O30", "O10 M20 I30", False),
        ("S20 O40", "S2 O58", True),
        ("I60", "O60", True),
        ("I60", "S20 O40", False),
        ("P5 B9 O5 B9 P9", "O11 B5 O3 B9 O9", True),
        ("P5 B9 O5 B9 P9", "P12 B5 O2 B9 P9", False),
        ("U30 O10 M20 I5", "S20 O20 M20 I5", True),
        ("L10 M20 L30", "O10 M20 I30", True),
    ],
)
def test_the_whole_protein_rule(truth, prediction, right):
    assert is_whole_topology_right(spell(truth), spell(prediction)) is right


@pytest.mark.parametrize(
    ("prediction", "counts"),
    [
        ("I15 M20 O45", (1, 1, 1)),
        ("I16 M19 O45", (0, 1, 1)),
        ("I10 M20 O25 M20 I5", (1, 1, 1)),
        ("I10 M20 O2 M20 I28", (1, 1, 2)),
    ],
)
def test_the_segment_rule(prediction, counts):
    assert count_matching_segments(spell("I10 M20 O20 U30"), spell(prediction), Region.HELIX) == counts


def test_deeptmhmms_own_figures(data):
    with gzip.open(data / "deeptmhmm" / "fold4_deeptmhmm_predictions.tsv.gz", "rt") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    metric = WholeTopologyAccuracy()
    for row in rows:  # one prediction is a residue short
        guess = row["deeptmhmm_prediction"]
        metric.update([guess.ljust(len(row["truth"]), guess[-1])], [row["truth"]])
    assert metric.counts.tolist() == [[68, 77], [21, 21], [11, 16], [193, 200], [392, 400]]


def test_tmbeds_own_figures(data):
    barred, metric = (data / "tmbed" / "blacklist.txt").read_text().replace(">", "").split(), SegmentScores()
    for fold in range(5):
        guesses = {
            each.id: each.labels for each in read_three_line(data / f"tmbed/predictions/cv_0{fold}.pred.gz")
        }
        truths = [
            each for each in read_three_line(data / f"tmbed/cv_0{fold}_a.fasta") if each.id not in barred
        ]
        metric.update([guesses[each.id] for each in truths], [each.labels for each in truths])
    scores = metric.compute()
    assert [round(100 * scores[name].item(), 1) for name in ("helix_recall", "helix_precision")] == [
        88.7,
        88.8,
    ]
    assert metric.counts[-3:].tolist() == [[557, 571], [53, 57], [30, 5654]]
