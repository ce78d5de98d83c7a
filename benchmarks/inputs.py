"""Real proteins to time on: the starter set, which needs no download, and proteomes from `PROTNN_DATA`."""

import atexit
import random
import shutil
import tempfile
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from protnn.alphabet import RESIDUES
from protnn.io import read_fasta
from protnn.training.datasets import data_folder, starter


@cache
def proteins() -> list[str]:
    """Whole proteins of the twenty standard residues, which is all that some peers accept."""
    return [entry.protein.sequence for entry in starter() if set(entry.protein.sequence) <= set(RESIDUES)]


@cache
def windows(count: int, length: int = 20) -> list[str]:
    rng = random.Random(0)
    chosen = rng.choices([protein for protein in proteins() if len(protein) > length], k=count)
    return [protein[(start := rng.randrange(len(protein) - length)) : start + length] for protein in chosen]


def proteome(name: str) -> list[str]:
    """Without the data folder, 20,000 pieces of the starter set stand in."""
    path = data_folder() / "proteomes" / f"{name}.fasta.gz"
    return [record.sequence for record in read_fasta(path)] if path.exists() else windows(20_000, 500)


@cache
def scratch() -> Path:
    atexit.register(shutil.rmtree, folder := tempfile.mkdtemp())
    return Path(folder)


def as_fasta(name: str, sequences: Iterable[str]) -> Path:
    with (path := scratch() / f"{name}.fasta").open("w") as file:
        for number, text in enumerate(sequences):
            file.write(f">p{number}\n" + "".join(text[n : n + 60] + "\n" for n in range(0, len(text), 60)))
    return path


def residues(sequences: Iterable[str]) -> int:
    return sum(map(len, sequences))
