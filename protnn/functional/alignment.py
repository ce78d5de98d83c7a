"""Pairwise alignment with affine gaps, by Opal's SIMD aligner (Šošić 2015) through pyopal."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import pyopal
import torch
from torch import Tensor

from protnn.batch import SequenceBatch
from protnn.errors import InputError, check_choice
from protnn.io.inputs import Sequences
from protnn.properties import substitution_matrix

_MODES: dict[str, Literal["nw", "sw"]] = {"global": "nw", "local": "sw"}
MOST_CELLS = 400_000_000
"""The greatest product of two lengths that `align` traces: each cell takes 12 bytes."""


class Alignment(NamedTuple):
    """`first` and `second` are the aligned stretches, with '-' for gaps, and begin at 0-based `starts`."""

    score: int
    first: str
    second: str
    starts: tuple[int, int]

    @property
    def identities(self) -> int:
        return sum(a == b != "X" for a, b in zip(self.first, self.second, strict=True))

    @property
    def identity(self) -> float:
        """The share of columns, gaps included, that hold one known residue twice."""
        return self.identities / max(1, len(self.first))


class Aligner:
    """A gap of length `k` costs `gap_open + (k - 1) * gap_extend`. Global mode charges for end gaps too.

    >>> found = Aligner(mode="local").align("PPMKTAYIAKQRQ", "MKTAYLAKQGG")
    >>> found.first, found.second, found.score, found.identities
    ('MKTAYIAKQ', 'MKTAYLAKQ', 42, 8)
    """

    def __init__(
        self, matrix: str = "BLOSUM62", mode: str = "global", gap_open: int = 11, gap_extend: int = 1
    ) -> None:
        check_choice("mode", mode, _MODES)
        if gap_open % 1 or gap_extend % 1 or not 0 <= gap_extend <= gap_open <= 100:
            raise InputError("gap costs are whole numbers with 0 <= gap_extend <= gap_open <= 100")
        self.local, self._algorithm = mode == "local", _MODES[mode]
        self._gaps = int(gap_open), int(gap_extend)
        self._opal = pyopal.Aligner(
            substitution_matrix(matrix), gap_open=int(gap_open), gap_extend=int(gap_extend)
        )

    def align(self, first: str, second: str) -> Alignment:
        first, second = _letters([first, second])
        return self.align_letters(first, second)

    def align_letters(self, first: str, second: str, score: int | None = None) -> Alignment:
        """`align` for sequences that hold only the twenty residues and X, and whose `score` may be known."""
        if len(first) * len(second) > MOST_CELLS:
            raise InputError(
                f"{len(first):,} x {len(second):,} residues are too many to trace; ask for scores"
            )
        # Opal cannot trace an alignment of nothing.
        score = self.score_letters(first, [second])[0] if score is None else score
        if score == 0 and self.local:
            return Alignment(0, "", "", (0, 0))
        if not first or not second:
            return Alignment(score, first or "-" * len(second), second or "-" * len(first), (0, 0))
        (found,) = self._opal.align(first, self._database([second]), mode="full", algorithm=self._algorithm)
        starts = found.query_start, found.target_start
        ours, theirs = iter(first[starts[0] :]), iter(second[starts[1] :])
        return Alignment(
            score,
            "".join(["-" if step == "I" else next(ours) for step in found.alignment]),
            "".join(["-" if step == "D" else next(theirs) for step in found.alignment]),
            starts,
        )

    def scores(self, queries: Sequences, targets: Sequences | None = None) -> Tensor:
        """int64 `(queries, targets)`. Without `targets`, all against all."""
        rows = _letters(queries)
        columns = rows if targets is None else _letters(targets)
        table = np.zeros((len(rows), len(columns)), np.int64)
        database = self._database(columns)
        for index, query in enumerate(rows):
            first = index if targets is None else 0
            table[index, first:] = self.score_letters(query, columns, database, first)
        return torch.from_numpy(table + np.triu(table, 1).T if targets is None else table)

    def score_letters(
        self, query: str, targets: Sequence[str], database: pyopal.Database | None = None, first: int = 0
    ) -> list[int]:
        """The scores of `targets[first:]`, for sequences that hold only the twenty residues and X."""
        database = self._database(targets) if database is None else database
        found = self._opal.align(query or "X", database, algorithm=self._algorithm, start=first)
        return [
            result.score if query and target else self._against_nothing(len(query + target))
            for target, result in zip(targets[first:], found, strict=True)
        ]

    def identities(self, queries: Sequences, targets: Sequences | None = None) -> Tensor:
        """`Alignment.identity` as float64 `(queries, targets)`. Tracing makes it far slower than `scores`."""
        rows = _letters(queries)
        columns = rows if targets is None else _letters(targets)
        table = np.zeros((len(rows), len(columns)))
        for i, j in np.ndindex(table.shape):
            mirrored = targets is None and j < i
            table[i, j] = table[j, i] if mirrored else self.align_letters(rows[i], columns[j]).identity
        return torch.from_numpy(table)

    def similarity(self, sequences: Sequences) -> Tensor:
        """All against all, from 0 to 1: each score over the geometric mean of the two self-scores.

        It is symmetric with 1 on the diagonal, so `1 - similarity` is a distance for MDS or clustering.
        """
        scores = self.scores(sequences).double()
        own = scores.diagonal().clamp(min=1).sqrt()
        return (scores / (own * own[:, None])).clamp(0, 1).fill_diagonal_(1)

    def _database(self, sequences: Sequence[str]) -> pyopal.Database:
        return pyopal.Database([sequence or "X" for sequence in sequences], self._opal.alphabet)

    def _against_nothing(self, length: int) -> int:
        return 0 if self.local or not length else -self._gaps[0] - (length - 1) * self._gaps[1]


def _letters(sequences: Sequences) -> list[str]:
    return SequenceBatch.from_strings(sequences, allow_nucleotides=True).to_strings()
