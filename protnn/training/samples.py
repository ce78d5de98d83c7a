"""The labelled sequences that an experiment works on."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor

from protnn.batch import SequenceBatch
from protnn.nn import Encoder
from protnn.report.table import Table

Rows = NDArray[np.intp]

TEST = -1
"""The fold of a separate test set."""


@dataclass(frozen=True)
class Samples:
    """`table` has `id`, `sequence`, `label`, `fold` and `family`. Labels are categories, or numbers to regress.

    `window`, `largest_ratio` and `context` belong to segments cut from proteins. `audit` describes a user's data.
    """

    name: str
    table: pd.DataFrame
    window: int | None = None
    largest_ratio: float | None = None
    context: bool = False
    audit: list[Table] = field(default_factory=list)

    @cached_property
    def classes(self) -> list[str]:
        return list(self.table["label"].cat.categories) if self.table["label"].dtype == "category" else []

    @cached_property
    def labels(self) -> Tensor:
        """Class indices, or float64 values."""
        column = self.table["label"]
        return torch.tensor(column.cat.codes.to_numpy(np.int64) if self.classes else column.to_numpy(float))

    @cached_property
    def families(self) -> NDArray[np.intp]:
        return pd.factorize(self.table["family"])[0]

    @cached_property
    def batch(self) -> SequenceBatch:
        return SequenceBatch.from_strings(self.table["sequence"].tolist(), allow_nucleotides=True)

    @cached_property
    def lengths(self) -> list[int]:
        return self.batch.lengths.unique().tolist()

    def encode(self, encoder: Encoder, device: torch.device) -> Tensor:
        if not (self.context and encoder.sees_context):
            return encoder.to(device)(self.batch.to(device))
        column = self.table["protein"].cat
        proteins = SequenceBatch.from_strings(column.categories.tolist(), allow_nucleotides=True)
        starts = proteins.offsets[column.codes.tolist()] + torch.tensor(self.table["start"].tolist())
        return encoder.to(device).in_context(
            proteins.to(device), starts.to(device), self.batch.lengths.to(device)
        )

    @property
    def folds(self) -> list[int]:
        return sorted(set(self.table["fold"].tolist()) - {TEST})

    def held_out(self, fold: int) -> Rows:
        return np.flatnonzero(self.table["fold"] == fold)

    def training(self, seed: int, *left_out: int) -> Rows:
        """The other folds, with no class more than `largest_ratio` times as numerous as the rarest."""
        pool = self.table.loc[~self.table["fold"].isin([TEST, *left_out]), ["label"]]
        if not self.largest_ratio:
            return pool.index.to_numpy(copy=True)
        by_class = pool.sample(frac=1, random_state=seed).groupby("label", observed=True)
        return np.sort(by_class.head(int(by_class.size().min() * self.largest_ratio)).index)


def fold_name(fold: int) -> int | str:
    return "test" if fold == TEST else fold
