"""Gathering held-out predictions and their scores."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from protnn.metrics import ClassificationScores, RegressionScores
from protnn.pipelines import SequenceModel
from protnn.training.run import Run
from protnn.training.samples import Rows, Samples, fold_name


class Scoreboard:
    def __init__(self, run: Run, samples: Samples) -> None:
        self.run, self.samples = run, samples
        self._results: list[dict[str, Any]] = []
        self._predictions: list[pd.DataFrame] = []

    @property
    def results(self) -> pd.DataFrame:
        return pd.DataFrame(self._results)

    @property
    def predictions(self) -> pd.DataFrame:
        return pd.concat(self._predictions, ignore_index=True)

    @torch.no_grad()
    def outputs(self, predict: Callable[[Rows], Tensor], rows: Rows) -> Tensor:
        """Each process predicts its share of the rows, and each row is predicted once."""
        return self.run.team.join(predict(rows[self.run.team.share(len(rows))]), len(rows)).cpu()

    def model_outputs(self, model: SequenceModel, features: Tensor, rows: Rows) -> Tensor:
        return self.outputs(lambda own: model.from_features(features[own]), rows)

    def scores(self, outputs: Tensor, decisions: Tensor, rows: Rows) -> dict[str, float]:
        classes, labels = len(self.samples.classes), self.samples.labels[rows]
        # Every process already holds all the rows.
        if classes:
            metric: Any = ClassificationScores(classes, sync_on_compute=False)
            metric.update(outputs, decisions, labels)
        else:
            metric = RegressionScores(sync_on_compute=False)
            metric.update(decisions, labels)
        return {name: float(value) for name, value in metric.compute().items()}

    def record(
        self, encoder: str, model: str, fold: int, outputs: Tensor, decisions: Tensor, **extra: Any
    ) -> None:
        rows, classes = self.samples.held_out(fold), self.samples.classes
        names = {"encoder": encoder, "model": model, "fold": fold_name(fold)}
        self._results.append(names | self.scores(outputs, decisions, rows) | extra)
        answers = pd.Categorical.from_codes(decisions.numpy(), classes) if classes else decisions.numpy()
        shares = {f"p_{name}": outputs[:, index].numpy() for index, name in enumerate(classes)}
        table = self.samples.table.iloc[rows].assign(**names, prediction=answers, **shares)
        table["family"] = np.asarray(self.samples.families[rows])
        leading = ["id", "fold", "encoder", "model", "label", "prediction"]
        self._predictions.append(table[[*leading, *shares, "family", "sequence"]])
