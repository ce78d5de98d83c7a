from itertools import pairwise

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import protnn
from protnn import InputError, SequenceBatch
from protnn.functional import graph
from protnn.kernels import counts

ORDER = "ACGILMFPWVRNDEQHKSTY"
batches = st.lists(st.text(ORDER + "X", max_size=60), max_size=8)


def literal_adjacency(sequence):
    matrix = torch.zeros(20, 20)
    for first, second in pairwise(sequence):
        if "X" not in (first, second):
            matrix[ORDER.index(first), ORDER.index(second)] += 1
    return matrix


def literal_dim(sequence, assignment=ORDER):
    matrix, state = [[0] * 10 for _ in range(10)], (0, 1)
    for j in map(assignment.index, sequence.replace("X", "")):
        state = [(x + j) % 10 if j < 10 else (j - 10 - x) % 10 for x in state]
        matrix[state[0]][state[1]] += 1
    return [matrix[b][(b + turn) % 10] for turn in (1, -1) for b in range(10)]


@given(batches)
def test_adjacency_and_row_sums(device, sequences):
    batch, matrices = (
        SequenceBatch.from_strings(sequences).to(device),
        list(map(literal_adjacency, sequences)),
    )
    flat = [matrix.flatten().tolist() for matrix in matrices]
    assert graph.adjacency(batch).tolist() == flat
    assert counts.count_words_plain(batch, (0, 1), graph._CELLS, 400).tolist() == flat
    assert graph.row_sums(batch).tolist() == [matrix.sum(1).tolist() for matrix in matrices]


@given(batches, st.permutations(ORDER).map("".join))
def test_dim_under_any_assignment(device, sequences, assignment):
    batch = SequenceBatch.from_strings(sequences).to(device)
    expected = [literal_dim(sequence, assignment) for sequence in sequences]
    assert protnn.encoder("dim", assignment=assignment)(batch).tolist() == expected
    assert counts.count_states_plain(batch, graph.ranks(assignment)).tolist() == expected


def test_the_worked_example():
    expected = [0, 1, 1, 2, 0, 0, 1, 1, 1, 2, 1, 0, 1, 3, 1, 0, 1, 0, 1, 3]
    assert protnn.encoder("dim")(["WIWLALGTALMGLGTLYFLV"]).tolist() == [expected]


@pytest.mark.parametrize("name", ["adjacency", "row_sums", "dim"])
def test_a_long_protein_among_peptides_on_several_threads(name):
    encode, sequences = protnn.encoder(name).double(), ["MK", ORDER * 50_000, "", "WWN", ORDER * 2000, ""]
    together = encode(sequences)
    assert together.dtype == torch.float64
    assert together.shape[1] == len(set(encode.feature_names))
    assert torch.equal(together, torch.cat([encode([sequence]) for sequence in sequences]))


def test_mistakes_get_suggestions():
    with pytest.raises(InputError, match="did you mean row_sums"):
        protnn.encoder("rowsums")
    with pytest.raises(InputError, match="did you mean assignment"):
        protnn.encoder("dim", asignment=ORDER)
    with pytest.raises(InputError, match="once"):
        protnn.encoder("dim", assignment="A" * 20)
