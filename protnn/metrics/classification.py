"""The scores of the comparison table."""

import torch
from torch import Tensor
from torchmetrics import Metric
from torchmetrics.functional.classification import (
    multiclass_accuracy,
    multiclass_auroc,
    multiclass_matthews_corrcoef,
    multiclass_recall,
    multiclass_specificity,
)
from torchmetrics.utilities import dim_zero_cat


class ClassificationScores(Metric):
    """Balanced accuracy, accuracy, MCC, AUROC, sensitivity and specificity.

    With two classes the second is the positive one; with more, the last three are means over the classes.
    """

    full_state_update = False
    probabilities: list[Tensor]
    predictions: list[Tensor]
    labels: list[Tensor]

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.classes = classes
        for state in ("probabilities", "predictions", "labels"):
            self.add_state(state, [], dist_reduce_fx="cat")

    def update(self, probabilities: Tensor, predictions: Tensor, labels: Tensor) -> None:
        # torchmetrics takes values a rounding error beyond 1 for logits.
        self.probabilities.append(probabilities.clamp(0, 1))
        self.predictions.append(predictions)
        self.labels.append(labels)

    def compute(self) -> dict[str, Tensor]:
        labels = dim_zero_cat(self.labels)
        decided = dim_zero_cat(self.predictions), labels, self.classes
        present = labels.unique()
        reported = torch.ones_like(present[:1]) if self.classes == 2 else present
        recall = multiclass_recall(*decided, average=None)
        auroc = multiclass_auroc(dim_zero_cat(self.probabilities), labels, self.classes, average=None)
        return {
            "balanced_accuracy": recall[present].mean(),
            "accuracy": multiclass_accuracy(*decided, average="micro"),
            "mcc": multiclass_matthews_corrcoef(*decided),
            "auroc": auroc[reported].mean(),
            "sensitivity": recall[reported].mean(),
            "specificity": multiclass_specificity(*decided, average=None)[reported].mean(),
        }
