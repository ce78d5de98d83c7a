"""Descriptors from Python strings, and on CUDA from codes."""

from collections.abc import Iterator
from functools import partial

import protnn
from benchmarks import inputs
from benchmarks.timing import Row, race, seconds


def rows(device: str) -> Iterator[Row]:
    from protlearn.features import ngram

    for kind, sequences in (("proteins", inputs.proteins() * 3), ("20-mers", inputs.windows(20_000))):
        residues = sum(map(len, sequences))
        ours = {
            name: partial(protnn.encoder(name).to(device), sequences)
            for name in ("adjacency", "row_sums", "dim")
        }
        peer = partial(ngram, sequences, n=2)
        yield race(f"adjacency, {kind}", "residues", residues, ours.pop("adjacency"), "protlearn", peer)
        for name, job in ours.items():
            yield Row(f"{name}, {kind}", "residues", residues / seconds(job))
    if device == "cuda":
        batch = protnn.SequenceBatch.from_strings(inputs.proteins() * 200).to(device)
        for name in ("adjacency", "row_sums", "dim"):
            yield Row(
                f"{name}, from codes",
                "residues",
                len(batch.codes) / seconds(partial(protnn.encoder(name), batch)),
            )
