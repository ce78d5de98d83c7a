"""The labelled sequences that an experiment works on."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor

from protnn.report.table import Table

Rows = NDArray[np.intp]

TEST = -1
"""The fold of a separate test set."""


@dataclass(frozen=True)
class Samples:
    """`table` has `id`, `sequence`, `label`, `fold` and `family`. Labels are categories, or numbers to regress.

    `window` and `largest_ratio` belong to segments cut from proteins. `audit` describes a user's data.
    """

    name: str
    table: pd.DataFrame
    window: int | None = None
    largest_ratio: float | None = None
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
