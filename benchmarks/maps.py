"""Winners and map training."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor

import protnn
from benchmarks import inputs
from benchmarks.timing import Row, Work, race
from protnn.nn import KohonenLayer, MapSettings, fit_together
from protnn.sklearn import CPNNClassifier

EPOCHS = 10


def rows(device: str) -> Iterator[Row]:
    def normal(*shape: int) -> Tensor:
        return torch.randn(shape, generator=torch.Generator().manual_seed(0)).to(device)

    sums = protnn.encoder("row_sums")(inputs.windows(200_000)).to(device)
    counts = protnn.encoder("adjacency")(inputs.windows(20_000)).to(device)
    triples = protnn.encoder("tripeptide")(inputs.windows(1000)).to(device)
    for side, name, x in (
        (40, "20 row sums", sums),
        (40, "20 row sums, 1,000 at a time", sums[:1000]),
        (40, "400 adjacency counts", counts),
        (40, "147 dense features", normal(20_000, 147)),
        (5, "3 features", normal(1_000_000, 3)),
        (13, "57 features", normal(50_000, 57)),
        (200, "20 features", normal(10_000, 20)),
        (20, "8,000 tripeptides", triples),
    ):
        yield _winners(side, name, x)
    layer = KohonenLayer(20).to(device).fit(sums[:20_000], seed=0)
    yield race(
        "winner, 40 x 40, one vector", "call", Work(partial(layer, sums[:1]), 1, 2 * layer.weight.numel())
    )
    many = (
        torch.rand(10_000_000, 20, device=device)
        if torch.get_num_threads() == 1 or device == "cuda"
        else None
    )
    if many is not None:
        work = Work(partial(KohonenLayer(20).to(device), many), len(many), 2 * many.numel() * 1600)
        yield race(
            "winners, 40 x 40, 10 million x 20", "vectors", work, note="80 MB of the peak is the result"
        )
    del many
    for side, x in (
        (40, sums[:50_000]),
        (40, counts[:4000]),
        (5, normal(1000, 3)),
        (23, normal(7000, 71)),
        (200, normal(2000, 8)),
    ):
        yield _batch_training(side, x)
    yield from _online_training(sums[:4000])
    yield _scikit_learn(sums[:20_000])


def _winners(side: int, name: str, x: Tensor) -> Row:
    layer = KohonenLayer(x.shape[1], (side, side)).to(x.device).fit(x[:20_000], epochs=4, seed=0)
    if x.is_cuda:
        import fastersom

        som = fastersom.SOM(side, side, n_epochs=0, init=layer.weight, device="cuda").fit(x[:100])
        peer, search = "fastersom", partial(som.predict, x)
    else:
        import faiss

        index = faiss.IndexFlatL2(x.shape[1])
        index.add(layer.weight.numpy())
        peer, search = "faiss", partial(index.search, x.numpy(), 1)
    ours = Work(partial(layer, x), len(x), _operations(x, side), x.nbytes)
    return race(f"winners, {side} x {side}, {name}", "vectors", ours, {peer: Work(search, len(x))})


def _operations(x: Tensor, side: int) -> int:
    return 2 * int(x.count_nonzero()) * side**2


def _batch_training(side: int, x: Tensor) -> Row:
    import fastersom

    layer, judge = (KohonenLayer(x.shape[1], (side, side)).to(x.device) for _ in range(2))
    som = fastersom.SOM(side, side, n_epochs=EPOCHS, random_state=0, device=x.device)
    # fastersom's width falls from a quarter of the side towards 1, and stops one epoch short of it.
    width = side / 4, side / 4 * (4 / side) ** ((EPOCHS - 1) / EPOCHS)
    ours = Work(
        partial(layer.fit, x, epochs=EPOCHS, width=width, seed=0),
        len(x) * EPOCHS,
        _operations(x, side) * EPOCHS,
    )
    task = f"batch training, {side} x {side}, {len(x):,} x {x.shape[1]}"
    row = race(task, "samples", ours, {"fastersom": Work(partial(som.fit, x), ours.amount)})
    judge.weight.copy_(torch.as_tensor(som.weights_))
    note = (
        f"quantisation error {layer.quantisation_error(x):.3f} vs {judge.quantisation_error(x):.3f}, "
        f"topographic {layer.topographic_error(x):.3f} vs {judge.topographic_error(x):.3f}"
    )
    return replace(row, note=note)


def _online_training(x: Tensor) -> Iterator[Row]:
    import scipy.sparse
    import sparse_som

    matrix, steps = scipy.sparse.csr_matrix(x.numpy(force=True)), len(x) * EPOCHS
    for count, side in ((1, 40), (16, 10)):
        maps = [KohonenLayer(20, (side, side)).to(x.device) for _ in range(count)]
        job = partial(
            fit_together, maps, [x] * count, [MapSettings(EPOCHS, "online", seed=n) for n in range(count)]
        )
        theirs = Work(partial(sparse_som.Som(side, side, 20).train, matrix, steps), steps)
        ours = Work(job, steps * count, 3 * 20 * side**2 * steps * count)
        yield race(
            f"sample by sample, {count} of {side} x {side}, 4,000 x 20",
            "samples",
            ours,
            {"sparse-som": theirs},
        )


def _scikit_learn(x: Tensor) -> Row:
    import fastersom

    features, labels = x.numpy(force=True), (x[:, 3] > x[:, 12]).numpy(force=True)
    ours = CPNNClassifier((40, 40), device=str(x.device), random_state=0)
    theirs = fastersom.SOM(40, 40, n_epochs=EPOCHS, random_state=0, device=x.device)
    return race(
        "CPNNClassifier, fit and predict 20,000 x 20",
        "samples",
        Work(lambda: ours.fit(features, labels).predict(features), len(x), _operations(x, 40) * (EPOCHS + 1)),
        {"fastersom": Work(lambda: theirs.fit(x).predict(x), len(x))},
        "ours also learns its metric and outputs",
    )
