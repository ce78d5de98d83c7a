import copy

import pytest
import torch
from torch.nn.functional import cross_entropy

from protnn.kernels.cpu.descent import descend
from protnn.nn import MLP


@pytest.mark.parametrize("hidden", [[], [7], [9, 5], [128, 64]])
@pytest.mark.parametrize("classes", [True, False])
def test_the_updates_are_those_of_autograd_and_adamw(hidden, classes):
    ours = MLP(6, 3, hidden, dropout=0)
    theirs = copy.deepcopy(ours)
    fused, plain = (torch.optim.AdamW(each.parameters(), 0.01, weight_decay=0.2) for each in (ours, theirs))
    x, y = torch.randn(70, 6), torch.randint(3, (70,)) if classes else torch.randn(70, 3)
    weights = torch.tensor([0.5, 1, 3] if classes else [])
    for _ in range(3):
        total = 0
        for rows in torch.arange(70).split(16):
            out = theirs(x[rows])
            loss = (
                cross_entropy(out, y[rows], weights, reduction="sum")
                if classes
                else (out - y[rows]).square().sum()
            )
            plain.zero_grad()
            (loss / 16).backward()
            plain.step()
            total += loss.item()
        assert descend(fused, x, y, weights, 16, 0) == pytest.approx(total, 1e-5)
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())
    torch.testing.assert_close(fused.state_dict()["state"], plain.state_dict()["state"])


@pytest.mark.parametrize("dropout", [0.1, 0.6])
def test_dropout_has_the_mean_and_variance_of_independent_draws(dropout):
    """With every unit and weight 1, the squared error about the expected sum is that sum's variance."""
    network, rows = MLP(1, 1, [50], dropout), 20_000
    for name, values in network.named_parameters():
        torch.nn.init.constant_(values, name.endswith("weight"))
    frozen = torch.optim.AdamW(network.parameters(), 0)
    loss = descend(frozen, torch.ones(rows, 1), torch.full((rows, 1), 50.0), torch.empty(0), 256, dropout)
    assert loss / rows == pytest.approx(50 * dropout / (1 - dropout), 0.04)
