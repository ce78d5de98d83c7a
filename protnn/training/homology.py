"""Finding related proteins with MMseqs2 (Steinegger & Söding 2017, doi:10.1038/nbt.3988)."""

import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from protnn.errors import InputError


def related_pairs(queries: Sequence[str], targets: Sequence[str]) -> list[tuple[int, int]]:
    """The (query, target) index pairs with at least 30% identity over half of the query's length."""
    if not shutil.which("mmseqs"):
        raise InputError("finding homologues needs the program mmseqs; install the package mmseqs2")
    with tempfile.TemporaryDirectory() as folder:
        for name, sequences in (("queries", queries), ("targets", targets)):
            Path(folder, name).write_text("".join(f">{i}\n{text}\n" for i, text in enumerate(sequences)))
        search = (
            "mmseqs easy-search queries targets hits scratch --dbtype 1 --format-output query,target -v 1"
        )
        criteria = "--min-seq-id 0.3 -c 0.5 --cov-mode 2 --alignment-mode 3 -s 7 --max-seqs 2000"
        subprocess.run(f"{search} {criteria}".split(), cwd=folder, check=True, stdout=subprocess.DEVNULL)
        hits = [line.split() for line in Path(folder, "hits").read_text().splitlines()]
    return [(int(query), int(target)) for query, target in hits]


def families(count: int, pairs: Sequence[tuple[int, int]]) -> list[int]:
    """A number for each of `count` items, shared by all that a chain of `pairs` links."""
    links = np.array(pairs, int).reshape(-1, 2).T
    graph = coo_array((np.ones(len(pairs)), tuple(links)), shape=(count, count))
    return connected_components(graph, directed=False)[1].tolist()
