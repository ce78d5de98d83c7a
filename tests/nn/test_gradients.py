import itertools

import pytest
import torch
from torch.autograd import gradcheck

import protnn
from protnn.alphabet import RESIDUES
from protnn.nn import CounterPropagation, KohonenLayer, MapSettings, fit_together

SOFT = ["adjacency", "row_sums", "dim", "composition", "dipeptide"]


@pytest.mark.parametrize("name", SOFT)
def test_one_hot_probabilities_give_the_exact_values(device, name):
    sequences, encode = ["MKTAYIAKQRXQISFVK", "WWN", "A"], protnn.encoder(name).to(device)
    one_hot = protnn.encoder("one_hot").to(device)(sequences).padded()[0]
    torch.testing.assert_close(encode(one_hot), encode(sequences))


@pytest.mark.parametrize("name", SOFT)
def test_gradcheck(name):
    assert gradcheck(
        protnn.encoder(name), torch.randn(2, 5, 20).double().softmax(2).requires_grad_(), fast_mode=True
    )


@pytest.mark.parametrize("name", ["dim", "adjacency"])
def test_soft_counts_are_expected_counts(name):
    chances, encode = torch.randn(3, 20).double().softmax(1), protnn.encoder(name).double()
    words = list(map("".join, itertools.product(RESIDUES, repeat=3)))
    weights = torch.einsum("a,b,c->abc", *chances).flatten()
    torch.testing.assert_close(encode(chances[None])[0], weights @ encode(words))


def trained(**options):
    x = torch.randn(300, 4)
    y = (x[:, 0] > 0).long()
    return CounterPropagation(4, 2, (5, 4), **options).learn_metric(x, y, landmarks=5).fit(x, y)


def test_the_straight_through_winner_is_hard_forward_and_soft_backward(device):
    cpnn, x = trained().to(device), torch.randn(3, 7, 4, device=device, requires_grad=True)
    through = cpnn(x)
    assert torch.equal(through, cpnn.eval()(x))
    assert not cpnn(x).requires_grad
    cpnn.train().winner = "soft"
    gradients = [torch.autograd.grad(output[..., 1].sum(), x)[0] for output in (through, cpnn(x))]
    torch.testing.assert_close(*gradients)
    assert gradients[0][..., 0].mean() > 0.05  # more of the first feature means more of the second class
    cpnn.temperature = 1e-7
    torch.testing.assert_close(cpnn(x), through)


def test_gradients_reach_the_weights_only_if_asked():
    cpnn, x = trained(winner="soft", trainable=True).double(), torch.randn(6, 4).double().requires_grad_()
    names, weights = zip(*cpnn.named_parameters(), strict=True)
    assert gradcheck(
        lambda x, *w: torch.func.functional_call(cpnn, dict(zip(names, w, strict=True)), x), (x, *weights)
    )
    assert not any(weight.requires_grad for weight in trained().parameters())


def test_the_map_organises_while_the_layer_before_it_learns():
    x = torch.randn(8, 50, 10)
    y = (x[..., :3].sum(-1) > 0).long()
    layer, cpnn = torch.nn.Linear(10, 2), CounterPropagation(2, 2, (6, 6))
    optimizer = torch.optim.Adam(layer.parameters(), 0.03)
    for _ in range(80):
        loss = (cpnn(hidden := layer(x)) - torch.eye(2)[y]).square().mean()
        cpnn.organise(hidden, y, rate=0.3)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    assert (cpnn.eval()(layer(x)).argmax(-1) == y).float().mean() > 0.93


def test_maps_trained_together_equal_those_trained_alone(device):
    x, y = torch.randn(90, 3, device=device), torch.randint(2, (90,), device=device)
    options = [
        {"mode": "online", "epochs": 2},
        {"supervision": "skn"},
        {"mode": "online", "rate": (0.5, 0.1)},
        {},
    ]
    maps, data = (
        [CounterPropagation(3, 2, (4, 3)).to(device) for _ in options],
        [(x[n:], y[n:]) for n in range(4)],
    )
    fit_together(maps, data, [MapSettings(**each, seed=n) for n, each in enumerate(options)])
    for n, each in enumerate(options):
        alone = CounterPropagation(3, 2, (4, 3)).to(device).fit(*data[n], **each, seed=n)
        torch.testing.assert_close(maps[n].state_dict(), alone.state_dict())
    with pytest.raises(protnn.InputError, match="settings for each"):
        fit_together([KohonenLayer(3)], [x], [])
