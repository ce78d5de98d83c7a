import copy
import math
from itertools import product

import pytest
import torch
from torch.testing import assert_close
from torch.utils.data import DataLoader, TensorDataset

from protnn import InputError
from protnn.functional import paper_schedule
from protnn.kernels import updates
from protnn.nn import CounterPropagation, KohonenLayer

GRIDS = [
    {"grid": grid, "layout": layout, "toroidal": toroidal}
    for grid, layout, toroidal in product(
        [(6, 6), (4, 7), (2, 1)], ["rectangular", "hexagonal"], [False, True]
    )
] + [{"grid": (5, 3), "layout": "hexagonal", "toroidal": False}]


def literal_distances(grid, layout, toroidal):
    """Ring and straight distances between all neurons, as the least over the map's copies on a torus."""
    rows, columns = grid
    rings, straight = torch.full((2, rows * columns, rows * columns), math.inf, dtype=torch.float64)
    copies = list(product((-rows, 0, rows), (-columns, 0, columns))) if toroidal else [(0, 0)]
    for a, b, (down, across) in product(range(rows * columns), range(rows * columns), copies):
        (r1, c1), r2, c2 = divmod(a, columns), b // columns + down, b % columns + across
        if layout == "hexagonal":
            dq, dr = (c2 - r2 // 2) - (c1 - r1 // 2), r2 - r1  # axial coordinates
            ring, line = max(abs(dq), abs(dr), abs(dq + dr)), math.sqrt(dq * dq + dq * dr + dr * dr)
        else:
            ring, line = max(abs(r2 - r1), abs(c2 - c1)), math.hypot(r2 - r1, c2 - c1)
        rings[a, b], straight[a, b] = min(rings[a, b].item(), ring), min(straight[a, b].item(), line)
    return rings, straight


def blobs(samples=300, classes=3):
    y = torch.arange(samples) % classes
    return torch.randn(samples, 4) + 6 * torch.eye(4)[y], y


def accuracy(model, x, y):
    return (model(x).argmax(1) == y).double().mean()


def test_the_papers_schedule():
    rates, radii = zip(*(paper_schedule(epoch, 5, 5, (0.9, 0.01)) for epoch in range(5)), strict=True)
    assert radii == (2, 2, 1, 0, 0)
    assert rates == pytest.approx((0.9, 0.6775, 0.455, 0.2325, 0.01))
    assert paper_schedule(0, 1, 5, (0.9, 0.01)) == (pytest.approx(0.9), 2)


@pytest.mark.parametrize("shape", GRIDS, ids=str)
@pytest.mark.parametrize("dtype", [torch.float64, torch.float32])
def test_online_training_is_the_papers_rule(device, shape, dtype):
    x, y = blobs(30)
    cpnn = CounterPropagation(4, 3, **shape).to(dtype)
    w, u = (layer.weight.to(torch.float64, copy=True) for layer in (cpnn.kohonen, cpnn.grossberg))
    rings, epochs = literal_distances(**shape)[0], 4
    for t in range(1, epochs + 1):
        a = 0.01 + (0.3 - 0.01) * (epochs - t) / (epochs - 1)
        r = max(0, math.ceil((max(shape["grid"]) + 1) / 2 * (epochs - t) / (epochs - 1)) - 1)
        for sample, target in zip(x.double(), torch.eye(3)[y], strict=True):
            d = rings[(w - sample).square().sum(1).argmin()][:, None]
            h = (d <= r) * a * (1 - d / (r + 1))
            w, u = w + h * (sample - w), u + h * (target - u)
    cpnn.to(device).fit(
        x.to(dtype), y, mode="online", epochs=epochs, rate=(0.3, 0.01), init="keep", shuffle=False
    )
    assert_close(cpnn.kohonen.weight.cpu(), w.to(dtype))
    assert_close(cpnn.grossberg.weight.cpu(), u.to(dtype))


@pytest.mark.parametrize("shape", GRIDS, ids=str)
@pytest.mark.parametrize(
    ("neighbourhood", "width"), [("gaussian", 1.3), ("triangular", 2), ("triangular", 0)]
)
def test_a_batch_epoch_gives_weighted_means(device, shape, neighbourhood, width):
    x, y = blobs(40)
    cpnn, weights = CounterPropagation(4, 3, **shape), torch.tensor([1.0, 2.0, 5.0])
    before = torch.cat([cpnn.kohonen.weight, cpnn.grossberg.weight], 1)
    rings, straight = literal_distances(**shape)
    h = (
        (-(straight**2) / (2 * width**2)).exp()
        if neighbourhood == "gaussian"
        else (1 - rings / (width + 1)).relu()
    )
    h = h[:, torch.cdist(x, before[:, :4]).argmin(1)] * weights[y]
    means = (h @ torch.cat([x, torch.eye(3)[y]], 1).double() / h.sum(1, keepdim=True)).float()
    settings = {"neighbourhood": neighbourhood, "width": (width, width), "class_weight": weights}
    cpnn.to(device).fit(x, y, epochs=1, init="keep", **settings)
    after = torch.cat([cpnn.kohonen.weight, cpnn.grossberg.weight], 1).cpu()
    assert_close(after, torch.where(means.isnan(), before, means))


@pytest.mark.parametrize("shape", GRIDS, ids=str)
def test_map_measures(device, shape):
    layer, x = KohonenLayer(4, **shape), torch.rand(25, 4)
    rings, w = literal_distances(**shape)[0], layer.weight.clone()
    distances, order = (x[:, None] - w).norm(dim=2).sort(1)
    heights = ((w[:, None] - w).norm(dim=2) * (rings == 1)).sum(1) / (rings == 1).sum(1)
    layer, x = layer.to(device), x.to(device)
    assert layer.quantisation_error(x).item() == pytest.approx(distances[:, 0].mean().item())
    assert layer.topographic_error(x).item() == (rings[order[:, 0], order[:, 1]] > 1).double().mean().item()
    assert layer.dead_share(x).item() == pytest.approx(1 - len(order[:, 0].unique()) / len(w))
    assert_close(layer.u_matrix().flatten().cpu(), heights)


def test_the_plain_sums_match_the_kernel():
    values, winners, weights = torch.randn(99, 3), torch.randint(7, (99,)), torch.rand(99).double()
    sums = torch.zeros(2, 7, 4, dtype=torch.float64)
    updates.sum_by_winner(values, winners, weights, sums[0])
    updates.sum_by_winner_plain(values, winners, weights, sums[1])
    assert_close(*sums)


@pytest.mark.parametrize("mode", ["batch", "online"])
@pytest.mark.parametrize("init", ["pca", "sample", "random"])
@pytest.mark.parametrize("supervision", ["none", "skn", "xyf"])
def test_every_variant_learns_and_seed_zero_repeats_it(device, mode, init, supervision):
    settings = {"mode": mode, "init": init, "supervision": supervision, "class_weight": "balanced"}
    training, (x, y) = blobs(), blobs()
    first, again, other = (
        CounterPropagation(4, 3, (7, 9)).to(device).fit(*training, seed=seed, **settings)
        for seed in (0, 0, 1)
    )
    assert accuracy(first, x.to(device), y.to(device)) > 0.97
    assert torch.equal(first.kohonen.weight, again.kohonen.weight)
    assert init == "pca" or not torch.equal(first.kohonen.weight, other.kohonen.weight)


@pytest.mark.parametrize("mode", ["batch", "online"])
@pytest.mark.parametrize("supervision", ["skn", "xyf"])
def test_supervision_finds_a_quiet_feature(mode, supervision):
    y = torch.arange(2000) % 2
    x = torch.randn(2000, 6) * torch.tensor([0.1, 1, 1, 1, 1, 1]) + 0.6 * y[:, None] * torch.eye(6)[0]
    plain, guided = (
        CounterPropagation(6, 2, (6, 6)).fit(x, y, mode=mode, supervision=kind, target_share=0.5)
        for kind in ("none", supervision)
    )
    assert accuracy(guided, x, y) > accuracy(plain, x, y) + 0.05


@pytest.mark.parametrize("rule", [lambda x: x[:, 0] > x[:, 1], lambda x: x[:, :3].norm(dim=1) > 1.54])
@pytest.mark.parametrize("offset", [0, 1000])
def test_a_learned_metric_follows_straight_and_curved_boundaries(device, rule, offset):
    x = torch.randn(4000, 12, device=device)
    x, y = x + offset, rule(x).long()
    plain, learned = (CounterPropagation(12, 2, (15, 15)).to(device) for _ in range(2))
    plain.fit(x[:3000], y[:3000])
    learned.learn_metric(x[:3000], y[:3000]).fit(x[:3000], y[:3000])
    assert accuracy(learned, x[3000:], y[3000:]) > max(0.8, accuracy(plain, x[3000:], y[3000:]) + 0.08)
    restored = CounterPropagation(12, 2, (15, 15)).to(device)
    restored.load_state_dict(learned.state_dict())
    assert torch.equal(restored(x), learned(x))


def test_regression():
    x = torch.rand(2000, 2)
    y = torch.stack([100 * x[:, 0], x.prod(1)], 1)
    cpnn = CounterPropagation(2, 2, (20, 20)).learn_metric(x, y).fit(x, y)
    assert ((cpnn(x) - y).square().mean(0) / y.var(0)).max() < 0.03
    assert CounterPropagation(2, 1, (9, 9)).fit(x, y[:, 0])(x.view(4, 500, 2)).shape == (4, 500, 1)


def test_a_stream_gives_the_map_of_the_whole(device):
    x, y = blobs()
    whole = CounterPropagation(4, 3, (5, 5)).to(device)
    streamed = copy.deepcopy(whole)
    whole.fit(x, y, init="keep", class_weight="balanced")
    streamed.fit(DataLoader(TensorDataset(x, y), 37), init="keep", class_weight="balanced")
    assert_close(streamed.state_dict(), whole.state_dict())


@pytest.mark.parametrize("x", [torch.ones(1, 3), torch.zeros(9, 3), torch.eye(3)])
def test_degenerate_data_leaves_every_neuron_finite(x):
    y = torch.arange(len(x)) % 2
    cpnn = CounterPropagation(3, 2, (30, 30)).learn_metric(x, y).fit(x, y, supervision="skn")
    assert all(tensor.isfinite().all() for tensor in cpnn.state_dict().values())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x, y: ([(x, y), (x / 0, y)], None, {}), "NaN or infinity"),
        (lambda x, y: (x * torch.nan, y, {"mode": "online"}), "NaN or infinity"),
        (lambda x, y: (x, torch.eye(3)[y] / 0, {}), "targets hold NaN"),
        (lambda x, y: (x, y + 1, {}), "from 0 to 2"),
        (lambda x, y: (x, y[1:], {}), "shape"),
        (lambda x, y: (x[:, :2], y, {}), "4 features"),
        (lambda x, y: (x[:0], y[:0], {}), "at least one sample"),
        (lambda x, y: (iter([(x, y)]), None, {}), "only once"),
        (lambda x, y: (x, y, {"mode": "onlin"}), "did you mean online"),
        (lambda x, y: (x, x[:, :3], {"class_weight": "balanced"}), "regression"),
    ],
)
def test_bad_input_is_refused_before_it_reaches_the_weights(change, message):
    cpnn = CounterPropagation(4, 3, (3, 3))
    before = copy.deepcopy(cpnn.state_dict())
    x, y, settings = change(*blobs())
    with pytest.raises(InputError, match=message):
        cpnn.fit(x, y, **settings)
    assert_close(cpnn.state_dict(), before, rtol=0, atol=0)
