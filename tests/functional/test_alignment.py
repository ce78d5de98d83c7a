import json

import pytest
import torch
from Bio.Align import PairwiseAligner, substitution_matrices
from hypothesis import given
from hypothesis import strategies as st

from protnn import Aligner, InputError
from protnn.alphabet import RESIDUES
from protnn.properties import substitution_matrix

peptides = st.text(RESIDUES, min_size=1, max_size=18) | st.text("AWK", min_size=1, max_size=18)


def rescore(alignment, gap_open, gap_extend):
    total, previous, matrix = 0, (), substitution_matrix("BLOSUM62")
    for column in zip(alignment.first, alignment.second, strict=True):
        gaps = tuple(letter == "-" for letter in column)
        total += (-gap_extend if gaps == previous else -gap_open) if any(gaps) else matrix[column]
        previous = gaps
    return total


@pytest.mark.parametrize("mode", ["global", "local"])
@pytest.mark.parametrize("gaps", [(11, 1), (4, 2)])
@given(peptides, peptides)
def test_alignments_are_optimal(mode, gaps, first, second):
    costs = {"open_gap_score": -gaps[0], "extend_gap_score": -gaps[1]}
    judge = PairwiseAligner(mode=mode, substitution_matrix=substitution_matrices.load("BLOSUM62"), **costs)
    found = Aligner("BLOSUM62", mode, *gaps).align(first, second)
    assert found.score == judge.score(first, second) == rescore(found, *gaps)
    for whole, part, start in zip((first, second), found[1:3], found.starts, strict=True):
        assert whole.startswith(part.replace("-", ""), start)
        assert mode == "local" or whole == part.replace("-", "")


def test_the_published_scores(data):
    reference = json.loads((data / "descriptors" / "reference.json").read_text())
    sequences = {protein["id"]: protein["sequence"] for protein in reference["proteins"]}
    for matrix, mode, first, second, score in reference["alignment"]["rows"]:
        assert Aligner(matrix, mode).scores(sequences[first], sequences[second]).item() == score


def test_all_against_all():
    sequences, aligner = ["MKTAYIAKQR", "mktaylakqr*", "WWWCC", "", "XXX"], Aligner()
    assert aligner.scores(sequences).equal(aligner.scores(sequences, sequences))
    assert aligner.scores(sequences)[2, 3] == -15
    assert aligner.identities(sequences)[1].tolist() == [0.9, 1, 0, 0, 0]
    similarity = aligner.similarity(sequences)
    assert similarity.equal(similarity.T)
    assert similarity.diagonal().equal(torch.ones(5).double())
    assert similarity[0, 1] > 0.9 > 0.1 > similarity[0, 2] >= 0


def test_scores_past_sixteen_bits():
    assert (
        Aligner(mode="local").scores(["W" * 4000]).item() == Aligner().scores(["W" * 4000]).item() == 44_000
    )


def test_a_trace_too_large_for_memory_is_refused():
    with pytest.raises(InputError, match="too many to trace"):
        Aligner().align("MK" * 20_000, "MK" * 20_000)
