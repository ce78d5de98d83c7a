"""Fitting the `reduction` of a config."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from sklearn.decomposition import PCA, FactorAnalysis
from torch import Tensor

from protnn.errors import check_choice, check_positive, check_whole
from protnn.functional import backward_selection, forward_selection
from protnn.nn import Projection
from protnn.training.families import assign_folds

_SELECTIONS = {"forward": forward_selection, "backward": backward_selection}


@dataclass(frozen=True)
class Reduction:
    """Down to `features`, or to as many as there are. Selection judges by `folds` of whole families."""

    name: str = "none"
    features: int = 20
    folds: int = 5
    ridge: float = 1.0

    def __post_init__(self) -> None:
        check_choice("reduction", self.name, ("none", "pca", "factor", *_SELECTIONS))
        check_whole("reduction.features", self.features, 1, 10_000)
        check_positive(ridge=self.ridge)

    @property
    def needs_labels(self) -> bool:
        return self.name in _SELECTIONS

    def fit(
        self, x: Tensor, names: Sequence[str], targets: Tensor, families: Sequence[int]
    ) -> Projection | None:
        if self.name == "none":
            return None
        if self.needs_labels:
            return self._select(x, names, targets, families)
        count, samples = min(self.features, *x.shape), x.double().numpy(force=True)
        kind, prefix = (PCA, "PC") if self.name == "pca" else (FactorAnalysis, "factor")
        fitted = kind(count, random_state=0).fit(samples)
        projection = Projection(len(names), [f"{prefix}{index + 1}" for index in range(count)])
        projection.centre.copy_(torch.from_numpy(fitted.mean_))
        axes = torch.from_numpy(fitted.components_.copy())
        if self.name == "factor":  # the expected factors, given a sample
            weighted = axes / torch.from_numpy(fitted.noise_variance_)
            axes = torch.linalg.solve(torch.eye(len(axes)) + weighted @ axes.T, weighted)
        projection.axes.copy_(axes.T)
        return projection.to(x.device)

    def _select(
        self, x: Tensor, names: Sequence[str], targets: Tensor, families: Sequence[int]
    ) -> Projection:
        folds = assign_folds(
            families, targets.argmax(1).tolist(), min(self.folds, len(set(families))), seed=0
        )
        count = min(self.features, len(names))
        chosen = _SELECTIONS[self.name](x, targets, torch.from_numpy(folds).to(x.device), count, self.ridge)
        projection = Projection(len(names), [names[index] for index in chosen.tolist()]).to(x.device)
        projection.axes.zero_().scatter_(0, chosen[None], 1)
        return projection
