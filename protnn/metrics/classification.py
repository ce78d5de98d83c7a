"""The scores of the comparison table."""

from typing import Any

import torch
from torch import Tensor
from torchmetrics import Metric
from torchmetrics.functional.classification import binary_auroc
from torchmetrics.utilities import dim_zero_cat


class ClassificationScores(Metric):
    """Balanced accuracy, accuracy, MCC, AUROC, sensitivity and specificity.

    With two classes the second is the positive one; with more, the last three are means over the classes.
    Means are over the classes present, and a score that needs two is NaN if there is one.
    """

    full_state_update = False
    probabilities: list[Tensor]
    predictions: list[Tensor]
    labels: list[Tensor]

    def __init__(self, classes: int, **options: Any) -> None:
        super().__init__(**options)
        self.classes = classes
        for state in ("probabilities", "predictions", "labels"):
            self.add_state(state, [], dist_reduce_fx="cat")

    def update(self, probabilities: Tensor, predictions: Tensor, labels: Tensor) -> None:
        # torchmetrics takes values a rounding error beyond 1 for logits.
        self.probabilities.append(probabilities.clamp(0, 1))
        self.predictions.append(predictions)
        self.labels.append(labels)

    def compute(self) -> dict[str, Tensor]:
        labels, probabilities = dim_zero_cat(self.labels), dim_zero_cat(self.probabilities)
        cells = labels * self.classes + dim_zero_cat(self.predictions)
        confusion = cells.bincount(minlength=self.classes**2).view(self.classes, -1).double()
        true, called, right, total = confusion.sum(1), confusion.sum(0), confusion.diagonal(), len(labels)
        present = labels.unique().tolist()
        reported = [1] if self.classes == 2 else present
        spread = ((total**2 - called @ called) * (total**2 - true @ true)).sqrt()
        areas = [binary_auroc(probabilities[:, k], labels == k) for k in reported if len(present) > 1]
        contrast = 1.0 if len(present) > 1 else torch.nan
        return {
            "balanced_accuracy": contrast * (right / true)[present].mean(),
            "accuracy": right.sum() / total,
            "mcc": contrast * ((right.sum() * total - called @ true) / spread).nan_to_num(0, 0, 0),
            "auroc": torch.stack(areas).mean() if areas else torch.full_like(spread, torch.nan),
            "sensitivity": (right / true)[reported].mean(),
            "specificity": (1 - (called - right) / (total - true))[reported].mean(),
        }
