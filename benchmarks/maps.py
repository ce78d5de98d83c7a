"""Winners and map training, on a 40 x 40 map."""

import subprocess
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor

import protnn
from benchmarks import inputs
from benchmarks.timing import Row, race
from protnn.nn import KohonenLayer

EPOCHS = 10
# fastersom's width falls from 10 towards 1 and stops one epoch short of it.
WIDTH = (10.0, 10 * 0.1 ** ((EPOCHS - 1) / EPOCHS))


def rows(device: str) -> Iterator[Row]:
    sums = protnn.encoder("row_sums")(inputs.windows(200_000))
    counts = protnn.encoder("adjacency")(inputs.windows(20_000))
    noise = torch.randn(200_000, 20, generator=torch.Generator().manual_seed(0))
    for name, x in (("20 row sums", sums), ("20 normal features", noise), ("400 adjacency counts", counts)):
        yield _winners(name, x.to(device))
    yield _winners("20 row sums, 1,000 at a time", sums[:1000].to(device))
    for name, x in (("50,000 x 20", sums[:50_000]), ("4,000 x 400", counts[:4000])):
        yield _batch_training(name, x.to(device))
    if device == "cpu":
        yield _online_training(sums[:4000])
        yield _memory()


def _winners(name: str, x: Tensor) -> Row:
    layer = KohonenLayer(x.shape[1]).to(x.device).fit(x[:20_000], seed=0)
    if x.is_cuda:
        import fastersom

        som = fastersom.SOM(40, 40, n_epochs=0, init=layer.weight, device="cuda").fit(x[:100])
        peer, search = "fastersom", partial(som.predict, x)
    else:
        import faiss

        index = faiss.IndexFlatL2(x.shape[1])
        index.add(layer.weight.numpy())
        peer, search = "faiss", partial(index.search, x.numpy(), 1)
    return race(f"winners, {name}", "vectors", len(x), partial(layer, x), peer, search)


def _batch_training(name: str, x: Tensor) -> Row:
    import fastersom

    layer, judge = (KohonenLayer(x.shape[1]).to(x.device) for _ in range(2))
    som = fastersom.SOM(40, 40, n_epochs=EPOCHS, random_state=0, device=x.device)
    ours = partial(layer.fit, x, epochs=EPOCHS, width=WIDTH, seed=0)
    row = race(f"batch training, {name}", "samples", len(x) * EPOCHS, ours, "fastersom", partial(som.fit, x))
    judge.weight.copy_(torch.as_tensor(som.weights_))
    note = (
        f"quantisation error {layer.quantisation_error(x):.3f} vs {judge.quantisation_error(x):.3f}, "
        f"topographic {layer.topographic_error(x):.3f} vs {judge.topographic_error(x):.3f}"
    )
    return replace(row, note=note)


def _online_training(x: Tensor) -> Row:
    import scipy.sparse
    import sparse_som

    matrix, steps = scipy.sparse.csr_matrix(x.numpy()), len(x) * EPOCHS
    ours = partial(KohonenLayer(20).fit, x, mode="online", epochs=EPOCHS, seed=0)
    theirs = partial(sparse_som.Som(40, 40, 20).train, matrix, steps)
    return race("sample-by-sample training, 4,000 x 20", "samples", steps, ours, "sparse-som", theirs)


_MEMORY_PROBE = """
import resource, sys, time, torch, protnn
torch.set_num_threads(int(sys.argv[1]))
layer = protnn.nn.KohonenLayer(20)
layer(torch.rand(10, 20))
x = torch.rand(10_000_000, 20)
before, started = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.perf_counter()
winners = layer(x)
elapsed = time.perf_counter() - started
print(elapsed, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * 1024 - winners.nbytes)
"""


def _memory() -> Row:
    probe = [sys.executable, "-c", _MEMORY_PROBE, str(torch.get_num_threads())]
    elapsed, extra = map(float, subprocess.run(probe, capture_output=True, check=True).stdout.split())
    return Row(
        "winners, 10 million x 20",
        "vectors",
        1e7 / elapsed,
        note=f"{max(0, extra) / 1e6:.0f} MB beyond input and output",
    )
