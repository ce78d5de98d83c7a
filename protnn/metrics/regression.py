"""The scores of a regression."""

from typing import Any

import torch
from torch import Tensor
from torchmetrics import Metric
from torchmetrics.functional import spearman_corrcoef
from torchmetrics.utilities import dim_zero_cat


class RegressionScores(Metric):
    """R², the root mean square and mean absolute errors, and Pearson's and Spearman's correlations."""

    full_state_update = False
    predictions: list[Tensor]
    labels: list[Tensor]

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        for state in ("predictions", "labels"):
            self.add_state(state, [], dist_reduce_fx="cat")

    def update(self, predictions: Tensor, labels: Tensor) -> None:
        self.predictions.append(predictions.double())
        self.labels.append(labels.double())

    def compute(self) -> dict[str, Tensor]:
        predictions, labels = dim_zero_cat(self.predictions), dim_zero_cat(self.labels)
        errors, variance = predictions - labels, labels.var(correction=0)
        covariance = ((predictions - predictions.mean()) * (labels - labels.mean())).mean()
        enough = 1.0 if len(labels) > 2 else torch.nan  # any two points lie on a line
        return {
            "r2": (1 - errors.square().mean() / variance).where(variance > 0, torch.nan),
            "rmse": errors.square().mean().sqrt(),
            "mae": errors.abs().mean(),
            "pearson": enough * covariance / (variance * predictions.var(correction=0)).sqrt(),
            "spearman": enough * spearman_corrcoef(predictions, labels),
        }
