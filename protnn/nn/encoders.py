"""Modules that turn a `SequenceBatch` into features, and the table of their names."""

import inspect
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from protnn import functional
from protnn.alphabet import PAPER_ORDER
from protnn.batch import SequenceBatch
from protnn.errors import check_choice
from protnn.nn.base import Module


class Encoder(Module):
    """Maps a `SequenceBatch` to `(sequences, features)` on the batch's device. `.double()` gives float64."""

    feature_names: list[str]
    _precision: Tensor

    def __init__(self, feature_names: Iterable[str], **options: Any) -> None:
        super().__init__(**options)
        self.feature_names = list(feature_names)
        self.register_buffer("_precision", torch.empty(0), persistent=False)

    @property
    def out_features(self) -> int:
        return len(self.feature_names)

    def forward(self, sequences: SequenceBatch | Iterable[str]) -> Tensor:
        if not isinstance(sequences, SequenceBatch):
            sequences = SequenceBatch.from_strings(sequences).to(self._precision.device)
        return self.encode(sequences, self._precision.dtype)

    def encode(self, batch: SequenceBatch, dtype: torch.dtype) -> Tensor:
        raise NotImplementedError


class Adjacency(Encoder):
    """The 400 counts of `functional.adjacency`."""

    name = "adjacency"

    def __init__(self) -> None:
        super().__init__(f"adjacency_{first}{second}" for first in PAPER_ORDER for second in PAPER_ORDER)

    def encode(self, batch: SequenceBatch, dtype: torch.dtype) -> Tensor:
        return functional.adjacency(batch, dtype=dtype)


class RowSums(Encoder):
    """The 20 counts of `functional.row_sums`."""

    name = "row_sums"

    def __init__(self) -> None:
        super().__init__(f"row_sum_{residue}" for residue in PAPER_ORDER)

    def encode(self, batch: SequenceBatch, dtype: torch.dtype) -> Tensor:
        return functional.row_sums(batch, dtype=dtype)


class DecagonalIsometries(Encoder):
    """The 20 counts of `functional.dim`."""

    name = "dim"

    def __init__(self, assignment: str = PAPER_ORDER) -> None:
        self.assignment = "".join(assignment).upper()
        functional.graph.ranks(self.assignment)
        cells = (f"dim_{bottom}_{(bottom + turn) % 10}" for turn in (1, -1) for bottom in range(10))
        super().__init__(cells, assignment=self.assignment)

    def encode(self, batch: SequenceBatch, dtype: torch.dtype) -> Tensor:
        return functional.dim(batch, self.assignment, dtype=dtype)


ENCODERS: dict[str, type[Encoder]] = {kind.name: kind for kind in (Adjacency, RowSums, DecagonalIsometries)}


def encoder(name: str, **options: Any) -> Encoder:
    """The encoder of that name, with its options as keywords.

    >>> encoder("row_sums")(SequenceBatch.from_strings(["MKTAYIAK", "LLV"])).shape
    torch.Size([2, 20])
    """
    check_choice("encoder", name, ENCODERS)
    for option in options:
        check_choice(f"option of {name}", option, inspect.signature(ENCODERS[name]).parameters)
    return ENCODERS[name](**options)
