"""Real proteins to time on. They come from the starter set, so the benchmarks need no download."""

import random
from functools import cache

from protnn.alphabet import RESIDUES
from protnn.training.datasets import starter


@cache
def proteins() -> list[str]:
    """Whole proteins of the twenty standard residues, which is all that some peers accept."""
    return [entry.protein.sequence for entry in starter() if set(entry.protein.sequence) <= set(RESIDUES)]


def windows(count: int, length: int = 20) -> list[str]:
    rng = random.Random(0)
    chosen = rng.choices([protein for protein in proteins() if len(protein) > length], k=count)
    return [protein[(start := rng.randrange(len(protein) - length)) : start + length] for protein in chosen]
