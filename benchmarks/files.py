"""Each reader and writer."""

import io
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from Bio import SeqIO

import protnn
from benchmarks import inputs
from benchmarks.timing import Job, Row, Work, race
from protnn.io import read_labelled, read_sequences
from protnn.io.feature_files import Block, as_text, write_npz, write_parquet
from protnn.io.topology_formats import FORMATS
from protnn.training.datasets import data_folder


def rows(device: str) -> Iterator[Row]:
    if device == "cpu" and torch.get_num_threads() == 1:
        yield from _readers()
        yield from _writers()


def _reading(name: str, path: Path, ours: Job, peer: str = "", theirs: Job | None = None) -> Row:
    size = path.stat().st_size
    return race(
        f"read {name}", "bytes", Work(ours, size, traffic=2 * size), theirs and {peer: Work(theirs, size)}
    )


def _readers() -> Iterator[Row]:
    def drain(read: Callable[..., Iterable[Any]], *arguments: Any) -> Job:
        return lambda: deque(read(*arguments), maxlen=0)

    def biopython(path: Path, layout: str) -> Iterator[tuple[str, str]]:
        return ((record.id, str(record.seq)) for record in SeqIO.parse(path, layout))

    for name, sequences in (
        ("a proteome", inputs.proteome("human")),
        ("200,000 peptides", inputs.windows(200_000)),
    ):
        path = inputs.as_fasta("input", sequences)
        ours, theirs = drain(read_sequences, path), drain(biopython, path, "fasta")
        yield _reading(f"FASTA, {name}", path, ours, "Biopython", theirs)
    table = pd.DataFrame({"id": range(200_000), "sequence": inputs.windows(200_000)})
    table.to_csv(csv := inputs.scratch() / "input.csv", index=False)
    table[:10_000].to_excel(xlsx := inputs.scratch() / "input.xlsx", index=False)
    for path, read in ((csv, pd.read_csv), (xlsx, pd.read_excel)):
        ours, theirs = (
            drain(read_sequences, path),
            lambda path=path, read=read: read(path, dtype=str).values.tolist(),
        )
        yield _reading(path.suffix[1:], path, ours, "pandas", theirs)
    if (source := data_folder() / "uniprot/O95832.txt").exists():
        (flat := inputs.scratch() / "input.txt").write_text(source.read_text() * 200)
        yield _reading(
            "UniProt text",
            flat,
            drain(read_labelled, flat),
            "Biopython",
            drain(biopython, flat, "swiss"),
        )
        xml, three = source.with_name("Q13639.xml"), data_folder() / "tmbed/cv_00_a.fasta"
        yield _reading(
            "UniProt XML",
            xml,
            drain(read_labelled, xml),
            "Biopython",
            drain(biopython, xml, "uniprot-xml"),
        )
        yield _reading("three-line", three, drain(read_labelled, three))
        gff, fasta = source.with_name("P21796.gff"), source.with_name("P21796.fasta")
        yield _reading("UniProt GFF", gff, drain(read_labelled, gff, fasta))


def _writers() -> Iterator[Row]:
    encode, sequences = protnn.encoder("ctd"), inputs.windows(5000, 100)
    values, names = encode(sequences).numpy(), encode.feature_names
    block = Block({"id": [f"p{n}" for n in range(len(values))]}, values)
    frame = pd.DataFrame(values, block.keys["id"], names)
    for name, ours, peer, theirs in (
        ("CSV", partial(as_text, block, ","), "pandas", frame.to_csv),
        ("Parquet", lambda: write_parquet(io.BytesIO(), names, [block]), "pandas", frame.to_parquet),
        (
            "NPZ",
            lambda: write_npz(io.BytesIO(), names, [block]),
            "NumPy",
            lambda: np.savez(io.BytesIO(), values, block.keys["id"], names),
        ),
    ):
        yield race(
            f"write {name}",
            "values",
            Work(ours, values.size, traffic=2 * values.nbytes),
            {peer: Work(theirs, values.size)},
        )
    found = protnn.load("fast").predict(inputs.proteins(), posteriors=True)
    for name, layout in FORMATS.items():
        proteins = found if layout.needs_posteriors else protnn.load("fast").predict(inputs.proteins())
        job = lambda layout=layout, proteins=proteins: "".join(layout.write(proteins))  # noqa: E731
        yield race(f"write {name}", "proteins", Work(job, len(proteins), traffic=2 * len(job())))
