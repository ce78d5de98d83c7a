"""Grouping related sequences, so that no split parts them."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet

from protnn.alphabet import RESIDUES, UNKNOWN
from protnn.batch import SequenceBatch
from protnn.errors import InputError
from protnn.functional.alignment import Aligner, Alignment
from protnn.properties import substitution_matrix
from protnn.scales import ALPHABETS
from protnn.training import homology

_SHORTEST_STRETCH = 8  # shorter matches link unrelated peptides by chance
_PARTNERS = 30
_LEAST_SCORE = 2  # for each identical pair; real alignments at 30% identity score about 3
_LONGEST_ALIGNED = 5000
# Karlin and Altschul's constants for BLOSUM62, without gaps and with them.
_UNGAPPED, _GAPPED = (0.3176, 0.134), (0.267, 0.041)


@dataclass(frozen=True)
class Relatedness:
    """Two sequences are related if their local alignment has a stretch, half as long as the longer, this identical.

    A pair counts as peptides if one is shorter than `peptide_length`. Proteins must also align better than
    chance (E < 0.001), because unrelated ones often reach 30% over a short length.
    """

    peptide_identity: float = 0.8
    protein_identity: float = 0.3
    peptide_length: int = 50

    def __post_init__(self) -> None:
        if not (0 < self.peptide_identity <= 1 and 0 < self.protein_identity <= 1):
            raise InputError("identities are fractions between 0 and 1, such as 0.8")

    def families(self, sequences: Sequence[str]) -> NDArray[np.intp]:
        """A number for each sequence, shared by all that a chain of relatives links."""
        letters = SequenceBatch.from_strings(list(sequences), allow_nucleotides=True).to_strings()
        distinct = sorted(set(letters), key=lambda each: (len(each), each))
        groups, aligner = DisjointSet(range(len(distinct))), Aligner(mode="local")
        residues, heads = sum(map(len, distinct)), [each[:_LONGEST_ALIGNED] for each in distinct]
        for query, partners in enumerate(self._candidates(heads).tolist()):
            partners = [other for other in partners if other >= 0 and not groups.connected(query, other)]
            if not partners:
                continue
            peptide = len(heads[query]) < self.peptide_length
            floor = 0 if peptide else math.log(_GAPPED[1] * len(heads[query]) * residues / 1e-3) / _GAPPED[0]
            scores = aligner.score_letters(heads[query], [heads[other] for other in partners])
            for other, score in zip(partners, scores, strict=True):
                identity = self.peptide_identity if peptide else self.protein_identity
                stretch = int(_stretch(len(heads[other])))
                # Tracing is the slow part, and a shared domain in long proteins cannot be enough.
                promising = peptide or score >= max(floor, _LEAST_SCORE * identity * stretch)
                if not promising or groups.connected(query, other):
                    continue
                if _has_stretch(aligner.align_letters(heads[query], heads[other], score), stretch, identity):
                    groups.merge(query, other)
        roots = {each: groups[index] for index, each in enumerate(distinct)}
        return np.unique([roots[each] for each in letters], return_inverse=True)[1]

    @staticmethod
    def given(sequences: Sequence[str], groups: Sequence[str]) -> NDArray[np.intp]:
        """`families` from the user's own groups. Identical sequences join theirs."""
        pairs = []
        for keys in (sequences, groups):
            first: dict[str, int] = {}
            pairs += [(first.setdefault(key, index), index) for index, key in enumerate(keys)]
        return np.array(homology.families(len(sequences), pairs))

    def _candidates(self, sequences: list[str]) -> NDArray[np.int32]:
        from protnn.kernels.cpu.relatives import propose

        batch = SequenceBatch.from_strings(sequences, allow_nucleotides=True)
        lengths, residues = batch.lengths.numpy(), max(1, len(batch.codes))
        is_protein = lengths >= self.peptide_length
        blosum, letters = substitution_matrix("BLOSUM62"), RESIDUES + "X"
        matrices = np.array(
            [
                [[1 if a == b != "X" else -1 for b in letters] for a in letters],
                [[blosum[a, b] for b in letters] for a in letters],
            ],
            np.int32,
        )
        # Proteins need a score that about one unrelated partner reaches; peptides, most of the matches asked for.
        by_chance = np.log(_UNGAPPED[1] * np.maximum(lengths, 1) * residues) / _UNGAPPED[0]
        matches = np.ceil((2 * self.peptide_identity - 1) * _stretch(lengths) - 1e-9)
        floors = np.where(is_protein, by_chance - 3, matches.clip(3, 7) - (len(sequences) < 20_000))
        classes = [
            next(i for i, group in enumerate(ALPHABETS["murphy10"]) if each in group) for each in RESIDUES
        ]
        # The shortest seeds that keep the number of chance meetings affordable.
        size = next((size for size in range(3, 8) if residues / 8.3**size < max(25, 2e8 / residues)), 8)
        tables = (
            np.array(classes + [0] * (len(letters) - UNKNOWN)),
            size,
            matrices,
            is_protein.astype(int),
            floors,
        )
        return propose(batch.codes.numpy(), batch.offsets.numpy(), *tables, _PARTNERS)


def _stretch(length: Any) -> Any:
    return np.maximum((length + 1) // 2, np.minimum(length, _SHORTEST_STRETCH))


def _has_stretch(alignment: Alignment, length: int, identity: float) -> bool:
    """Whether some `length` or more columns reach the identity. Columns beyond its ends count as mismatches."""
    first, second = (np.frombuffer(each.encode(), np.uint8) for each in (alignment.first, alignment.second))
    same = (first == second) & (first != ord("X"))
    if len(same) <= length:
        return bool(same.sum() >= identity * length - 1e-9 and len(same) >= 0.8 * length)
    surplus = np.concatenate([[0], np.cumsum(same - identity)])
    return bool((surplus[length:] - np.minimum.accumulate(surplus[:-length])).max() >= -1e-9)


def assign_folds(
    families: Sequence[Hashable], strata: Sequence[Hashable], folds: int, seed: int
) -> NDArray[np.intp]:
    """A fold for each sample. A family lies in one fold, and each stratum is spread as evenly as that allows.

    scikit-learn's `StratifiedGroupKFold` does the same, but takes minutes for 100,000 families.
    """
    family, stratum = (np.unique(np.asarray(each), return_inverse=True)[1] for each in (families, strata))
    if folds < 2:
        raise InputError(f"cross-validation needs two or more folds, not {folds}")
    counts = np.zeros((family.max() + 1, stratum.max() + 1))
    np.add.at(counts, (family, stratum), 1)
    if len(counts) < folds:
        raise InputError(
            f"the sequences form only {len(counts)} families of relatives, too few for {folds} folds"
        )
    counts /= counts.sum(0)
    # Largest first, each family goes to the fold that has least of what it brings.
    order = np.random.default_rng(seed).permutation(len(counts))
    held, chosen = np.zeros((folds, counts.shape[1])), np.empty(len(counts), np.intp)
    for index in order[np.argsort(-counts[order].sum(1), kind="stable")]:
        chosen[index] = (held @ (counts[index] + 1e-9)).argmin()
        held[chosen[index]] += counts[index]
    return (folds - 1 - chosen)[
        family
    ]  # so that the first fold, which is used alone, is not one large family
