import re

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from protnn.functional import allowed_roles
from protnn.functional.grammar import LOOP_CHANNELS, ROLES
from protnn.functional.labels import role_bits
from protnn.kernels.chain import END, JUMP, START, STEP, best_path, path_sums, sweep_plain
from protnn.nn import TopologyDecoder

HELIX, STRAND, SIGNAL = "M{13,28}", "B{5,12}", "n+h{6,}c{3,}"
POSSIBLE = re.compile(
    f"I+({HELIX}O+{HELIX}I+)*({HELIX}O+)?|({SIGNAL})?O+({HELIX}I+{HELIX}O+)*({HELIX}I+)?"
    f"|({SIGNAL})?P+({STRAND}O+{STRAND}P+)+({STRAND}O+)?"
)


@pytest.fixture
def decoder(device):
    decoder = TopologyDecoder()
    torch.nn.init.normal_(decoder.moves)
    return decoder.to(device)


def enumerate_paths(decoder, scores):
    """Every path's roles and score, one at a time."""
    moves, jumps, channels = (table.tolist() for table in decoder._chain())
    rows = [[0.0] * LOOP_CHANNELS + row for row in scores.tolist()]
    paths = [([state], total) for state, total in enumerate(moves[START]) if total > -torch.inf]
    for _ in rows[1:]:
        paths = [
            ([*states, state], total + moves[move][state])
            for states, total in paths
            for state in range(len(jumps))
            for move, source in ((STEP, state - 1), (JUMP, jumps[state]))
            if source == states[-1] and moves[move][state] > -torch.inf
        ]
    roles = decoder.roles.tolist()
    return [
        (
            [roles[channels[state]] for state in states],
            total
            + moves[END][states[-1]]
            + sum(row[channels[state]] for row, state in zip(rows, states, strict=True)),
        )
        for states, total in paths
        if moves[END][states[-1]] > -torch.inf
    ]


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_against_enumeration(decoder, device, dtype):
    lengths = [17, 1, 0, 18, 12]
    scores, offsets = (
        torch.randn(sum(lengths), 16, dtype=dtype, device=device) + 0.3,
        torch.tensor([0, *lengths], device=device).cumsum(0),
    )
    allowed = torch.full((len(scores),), 255, dtype=torch.uint8, device=device)
    allowed[offsets[[0, 3]] + 8] = 0b00011000  # a helix or a strand
    paths, posteriors, losses = (
        decoder(scores, offsets),
        decoder.posteriors(scores, offsets),
        decoder.loss(scores, offsets, allowed),
    )
    for index in (0, 1, 3, 4):
        span = slice(*offsets[index : index + 2].tolist())
        roles, totals = (
            torch.tensor(each, device=device)
            for each in zip(*enumerate_paths(decoder, scores[span]), strict=True)
        )
        fits = (allowed[span] >> roles & 1).all(1).bool()
        assert paths[span].tolist() == roles[totals.argmax()].tolist()
        expected = torch.einsum("p,prk->rk", totals.softmax(0), torch.eye(len(ROLES), device=device)[roles])
        torch.testing.assert_close(posteriors[span].float(), expected, atol=1e-5, rtol=1e-4)
        assert losses[index].item() == pytest.approx(
            (totals.logsumexp(0) - totals[fits].logsumexp(0)).item(), abs=1e-4
        )


def test_gradients(decoder, device):
    labels = "IIMMMMMMMMMMMMMMUUOO"
    allowed = torch.from_numpy(allowed_roles("A" * 20, labels)).to(device)
    scores, offsets = (
        torch.randn(20, 16, dtype=torch.float64, device=device, requires_grad=True),
        torch.tensor([0, 20], device=device),
    )
    decoder.double()
    assert torch.autograd.gradcheck(
        lambda scores, _: decoder.loss(scores, offsets, allowed, 3), (scores, decoder.moves), fast_mode=True
    )


@given(st.lists(st.integers(0, 300), min_size=1, max_size=4), st.sampled_from([0.3, 3, 300]))
def test_only_possible_proteins_and_the_kernel_matches_its_plain_form(lengths, spread):
    decoder, offsets = TopologyDecoder(), torch.tensor([0, *lengths]).cumsum(0)
    scores = spread * (torch.randn(sum(lengths), 16) + torch.randn(16) / 2)
    for path in decoder(scores, offsets).split(lengths):
        roles = "".join(ROLES[role] for role in path)
        assert POSSIBLE.fullmatch(roles) or not roles
        assert not set(roles[80:]) & set("nhc")
        assert set(roles) != {"O"}
    chain = decoder._complete(scores, offsets), offsets, *decoder._chain()
    best = sweep_plain(*chain, best=True)[0].sum()
    assert chain[0].gather(1, best_path(*chain).long()[:, None]).sum().item() == pytest.approx(
        best.item(), rel=1e-5, abs=1e-4
    )
    torch.testing.assert_close(
        path_sums(*chain), sweep_plain(*chain, best=False), atol=2e-4 * max(1, spread), rtol=1e-4
    )


@pytest.mark.parametrize(
    ("labels", "fits"),
    [
        ("M" * 9 + "O" * 9, False),  # no room to grow to a helix's length
        ("III" + "M" * 7 + "OOOO", False),
        ("I" * 9 + "M" * 7 + "O" * 9, True),
        ("I" * 5 + "M" * 38 + "O" * 5, True),
        ("I" * 9 + "M" * 20 + "I" * 9, False),
        ("L" * 9 + "M" * 20 + "I" * 9, True),
        ("S" * 20 + "O" * 9, True),
        ("S" * 20 + "I" * 9, False),
    ],
)
def test_which_labels_fit(labels, fits):
    allowed = torch.from_numpy(allowed_roles(("MKKLLLLLLLLAVASA" * 4)[: len(labels)], labels))
    scores, offsets, decoder = torch.zeros(len(labels), 16), torch.tensor([0, len(labels)]), TopologyDecoder()
    assert decoder.log_partition(scores, offsets, allowed).isfinite().item() == fits
    assert (decoder.loss(scores, offsets, allowed).item() > 0) == fits


def test_favouring_barrels_changes_only_their_odds():
    decoder, scores, offsets = TopologyDecoder(), torch.randn(60, 16), torch.tensor([0, 60])

    def barrels_and_others():
        others = decoder.log_partition(
            scores, offsets, torch.full((60,), role_bits("IOMnhc"), dtype=torch.uint8)
        )
        return torch.cat([decoder.log_partition(scores, offsets).exp() - others.exp(), others.exp()]).log()

    before = barrels_and_others()
    decoder.favour_barrels(2.0)
    assert (barrels_and_others() - before).tolist() == pytest.approx([2, 0], abs=1e-2)


def test_the_consensus_of_one_sure_model_is_its_best_path():
    decoder, scores, offsets = TopologyDecoder(), 30 * torch.randn(300, 16), torch.tensor([0, 120, 300])
    assert torch.equal(
        decoder.consensus(decoder.channel_posteriors(scores, offsets), offsets), decoder(scores, offsets)
    )
