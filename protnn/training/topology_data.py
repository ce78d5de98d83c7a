"""Drawing varied batches of labelled proteins for the topology model."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from protnn.alphabet import RESIDUES, UNKNOWN
from protnn.batch import SequenceBatch
from protnn.errors import InputError, check_choice
from protnn.functional import allowed_roles
from protnn.functional.grammar import ROLES
from protnn.functional.labels import role_bits
from protnn.io.inputs import in_chunks
from protnn.io.sequences import Tally
from protnn.nn import TopologyDecoder
from protnn.properties import substitution_matrix
from protnn.topology import LabelledProtein, ProteinType, Region, type_of
from protnn.training.datasets import Entry

_SIDELESS = str.maketrans("IOP", "LLL")
_ORDERED = role_bits("Bnhc")


@dataclass(frozen=True)
class Example:
    """A protein that fits the grammar, ready to be drawn. `loops` are the spans with no segment in them."""

    entry: Entry
    codes: NDArray[np.uint8]
    allowed: NDArray[np.uint8]
    loops: list[tuple[int, int]]
    features: Tensor | None = None


class TopologyBatch(NamedTuple):
    sequences: SequenceBatch
    allowed: Tensor
    features: Tensor | None


def prepare(entries: Sequence[Entry]) -> list[Example | None]:
    """An example for each entry. Where its sides fit no topology they are dropped, and failing that, it is."""
    proteins = [entry.protein for entry in entries]
    masks = _fitting_masks(proteins)
    misfits = [index for index, mask in enumerate(masks) if mask is None]
    sideless = [
        LabelledProtein("", proteins[i].sequence, proteins[i].labels.translate(_SIDELESS)) for i in misfits
    ]
    for index, mask in zip(misfits, _fitting_masks(sideless), strict=True):
        masks[index] = mask
    codes = SequenceBatch.from_records(proteins)
    pieces = np.split(codes.codes.numpy(), codes.offsets[1:-1].numpy())
    return [
        None if mask is None else Example(entry, piece, mask, _loops(entry.protein.labels))
        for entry, piece, mask in zip(entries, pieces, masks, strict=False)
    ]


def crop(example: Example, length: int) -> Example | None:
    """Its first residues, if they end within a loop and show the same type of protein."""
    protein = example.entry.protein
    if len(protein.labels) <= length:
        return example
    labels = protein.labels[:length].rstrip("MBS")
    if len(labels) < 2 or type_of(labels) is not protein.type:
        return None
    entry = replace(
        example.entry, protein=replace(protein, sequence=protein.sequence[: len(labels)], labels=labels)
    )
    return Example(entry, example.codes[: len(labels)], example.allowed[: len(labels)], _loops(labels))


def warn_of_misfits(entries: Sequence[Entry], examples: Sequence[Example | None], origin: str) -> None:
    misfits = Tally("not trained on, because no possible topology fits their labels")
    for entry, example in zip(entries, examples, strict=False):
        if example is None:
            misfits.add(entry.protein.id)
    misfits.warn(origin)


def _loops(labels: str) -> list[tuple[int, int]]:
    return [run.span() for run in re.finditer("[IOPLU]{64,}", labels)]


@torch.no_grad()
def _fitting_masks(proteins: Sequence[LabelledProtein]) -> list[NDArray[np.uint8] | None]:
    decoder, found = TopologyDecoder(), list[NDArray[np.uint8] | None]()
    for chunk in in_chunks(proteins, 1 << 17):
        masks = [allowed_roles(protein.sequence, protein.labels) for protein in chunk]
        allowed, offsets = (
            torch.from_numpy(np.concatenate(masks)),
            torch.tensor([0, *map(len, masks)]).cumsum(0),
        )
        paths = decoder.log_partition(torch.zeros(len(allowed), decoder.in_features), offsets, allowed)
        found += [mask if fits else None for mask, fits in zip(masks, paths.isfinite().tolist(), strict=True)]
    return found


@dataclass(frozen=True)
class Sampling:
    """How batches are drawn.

    residues: in a batch.
    shares: how often each type of protein is drawn. Within a type, each family is as likely as the next.
    measured_weight: how much likelier a protein with measured labels is than one with predicted labels.
    longest_loop: longer loops lose their middle, but for a random stretch, to spend the time on crossings.
    substitutions: the mean share of residues replaced at random, with BLOSUM62's odds.
    shuffling: how many places a residue typically drifts within its helix or loop.
    deletions: the share of residues left out of helices and loops.
    """

    residues: int
    shares: Mapping[str, float]
    measured_weight: float
    longest_loop: int
    substitutions: float
    shuffling: float
    deletions: float

    def __post_init__(self) -> None:
        for kind in self.shares:
            check_choice("type of protein", kind, list(ProteinType))


class TopologyBatches:
    """An epoch of `steps` batches. They depend only on what `seed` returns as the epoch begins."""

    def __init__(
        self, examples: Sequence[Example], sampling: Sampling, steps: int, seed: Callable[[], int]
    ) -> None:
        self.examples, self.sampling, self.steps, self.seed = examples, sampling, steps, seed
        kinds = [(example.entry.protein.type, example.entry.family) for example in examples]
        relatives = Counter(kinds)
        weights = np.array([sampling.measured_weight**each.entry.measured for each in examples], float)
        weights /= [relatives[kind] for kind in kinds]
        for kind in ProteinType:
            if members := [index for index, (other, _) in enumerate(kinds) if other is kind]:
                weights[members] *= sampling.shares.get(kind, 0) / weights[members].sum()
        if not weights.sum():
            raise InputError("no labelled protein is left to train on")
        self.cumulative = weights.cumsum() / weights.cumsum()[-1]

    def __len__(self) -> int:
        return self.steps

    def __iter__(self) -> Iterator[TopologyBatch]:
        rng = np.random.default_rng(self.seed())
        for _ in range(self.steps):
            yield self._draw(rng)

    def _draw(self, rng: np.random.Generator) -> TopologyBatch:
        drawn: list[tuple[Example, NDArray[np.intp]]] = []
        offsets = [0]
        while offsets[-1] < self.sampling.residues:
            example = self.examples[self.cumulative.searchsorted(rng.random())]
            drawn.append((example, self._kept(example, rng)))
            offsets.append(offsets[-1] + len(drawn[-1][1]))
        codes = np.concatenate([self._shuffled(example, kept, rng) for example, kept in drawn])
        rates = rng.uniform(0, 2 * self.sampling.substitutions, len(drawn)).repeat(np.diff(offsets))
        changed = np.flatnonzero(rng.random(len(codes)) < rates)
        codes[changed] = (_substitution_odds()[codes[changed]] < rng.random((len(changed), 1))).sum(1)
        features = [
            each.features.index_select(0, torch.from_numpy(kept))
            for each, kept in drawn
            if each.features is not None
        ]
        return TopologyBatch(
            SequenceBatch(torch.from_numpy(codes), torch.tensor(offsets)),
            torch.from_numpy(np.concatenate([example.allowed[kept] for example, kept in drawn])),
            torch.cat(features) if features else None,
        )

    def _shuffled(
        self, example: Example, kept: NDArray[np.intp], rng: np.random.Generator
    ) -> NDArray[np.uint8]:
        """Let residues drift within their segment, except in signals and barrels, where the order matters."""
        if not self.sampling.shuffling or Region.STRAND in example.entry.protein.labels:
            return example.codes[kept]
        allowed = example.allowed[kept]
        drift = rng.standard_normal(len(kept)) * rng.uniform(0, 2 * self.sampling.shuffling)
        drift[allowed & _ORDERED > 0] = 0
        runs = np.cumsum(np.diff(allowed, prepend=0) != 0)
        runs[0] = -1  # the first methionine stays first
        return example.codes[kept[np.lexsort((np.arange(len(kept)) + drift, runs))]]

    def _kept(self, example: Example, rng: np.random.Generator) -> NDArray[np.intp]:
        kept, longest = np.ones(len(example.codes), bool), self.sampling.longest_loop
        labelled = example.allowed[1:] != role_bits(ROLES)
        kept[1:] = (rng.random(len(kept) - 1) >= self.sampling.deletions) | (
            example.allowed[1:] & _ORDERED > 0
        ) & labelled
        for start, end in example.loops:
            if end - start > longest:
                start, end = start + longest // 4, end - longest // 4
                stretch = rng.integers(start, end - longest // 2 + 1)
                kept[start:stretch] = kept[stretch + longest // 2 : end] = False
        return np.flatnonzero(kept)


@cache
def _substitution_odds() -> NDArray[np.float64]:
    """For each code, the cumulative chances of each residue replacing it. What is left gives an unknown one."""
    half_bits = substitution_matrix("BLOSUM62")
    odds = np.array([[2 ** (half_bits[a, b] / 2) for b in RESIDUES] for a in RESIDUES + "X"])
    # The odds imply the background frequencies: with them, each row must add up to 1.
    odds *= np.linalg.solve(odds[:UNKNOWN], np.ones(UNKNOWN))
    np.fill_diagonal(odds, 0)
    return 0.97 * odds.cumsum(1) / odds.sum(1, keepdims=True)
