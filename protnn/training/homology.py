"""Finding related proteins with MMseqs2 (Steinegger & Söding 2017, doi:10.1038/nbt.3988).

Two proteins are related at 30% identity over half of the length. Answers are kept in the user's cache.
"""

import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from protnn.errors import InputError
from protnn.io.cache import DiskCache

Pairs = list[tuple[int, int]]

_CRITERIA = "--min-seq-id 0.3 -c 0.5 --alignment-mode 3 --dbtype 1 -v 1"


def related_pairs(queries: Sequence[str], targets: Sequence[str]) -> Pairs:
    """Every related (query, target) pair of indices. The length that counts is the query's."""
    search = "easy-search queries targets hits.tsv scratch --format-output query,target"
    return _run(f"{search} --cov-mode 2 -s 7 --max-seqs 2000", "hits.tsv", queries=queries, targets=targets)


def clusters(sequences: Sequence[str]) -> list[int]:
    """A cluster number for each sequence. Quicker than `related_pairs`, but relatives may be parted."""
    pairs = _run("easy-cluster sequences found scratch -s 4", "found_cluster.tsv", sequences=sequences)
    return families(len(sequences), pairs)


def families(count: int, pairs: Sequence[tuple[int, int]]) -> list[int]:
    """A number for each of `count` items, shared by all that a chain of `pairs` links."""
    links = np.array(pairs, int).reshape(-1, 2).T
    graph = coo_array((np.ones(len(pairs)), tuple(links)), shape=(count, count))
    return connected_components(graph, directed=False)[1].tolist()


def _run(command: str, output: str, **inputs: Sequence[str]) -> Pairs:
    command = f"mmseqs {command} {_CRITERIA}"
    files = {
        name: "".join(f">{i}\n{text}\n" for i, text in enumerate(texts)) for name, texts in inputs.items()
    }
    cache, key = DiskCache("homology"), repr((command, files)).encode()
    if (found := cache.get(key)) is None:
        if not shutil.which("mmseqs"):
            raise InputError("finding homologues needs the program mmseqs; install the package mmseqs2")
        with tempfile.TemporaryDirectory() as folder:
            for name, text in files.items():
                Path(folder, name).write_text(text)
            subprocess.run(command.split(), cwd=folder, check=True, stdout=subprocess.DEVNULL)
            found = memoryview(Path(folder, output).read_bytes())
        cache.put(bytes(found), key)
    return [(int(first), int(second)) for first, second in map(bytes.split, bytes(found).splitlines())]
