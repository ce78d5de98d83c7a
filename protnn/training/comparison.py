"""The comparison: every encoder under every model, cross-validated on the same folds."""

import time
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor

from protnn.batch import SequenceBatch
from protnn.errors import InputError
from protnn.metrics import ClassificationScores
from protnn.nn.encoders import encoder
from protnn.pipelines import SequenceClassifier
from protnn.pipelines.model_file import save
from protnn.report.comparison import Comparison, comparison_page, comparison_tables
from protnn.report.table import Table
from protnn.training import datasets
from protnn.training.recipes import Recipe, class_indices
from protnn.training.run import Run
from protnn.training.windows import cut_segments

Rows = NDArray[np.intp]


def compare(config: Mapping[str, Any], run: Run) -> list[Table]:
    """Fill the run's folder, and return the tables to print."""
    encoders = [encoder(name, **options) for name, options in config["encoder"].items()]
    recipes = [
        Recipe(name, settings, each) for each in encoders for name, settings in config["model"].items()
    ]
    if not recipes:
        raise InputError("choose at least one encoder and one model")
    study = _Study(config, run)
    if not study.folds:
        raise InputError("a comparison needs at least one fold to score")
    run.begin(config)
    batch = SequenceBatch.from_strings(study.samples["sequence"].tolist()).to(run.device)
    features = {each.name: each(batch) for each in encoders}
    final = {}
    for recipe in run.progress.track(recipes, description="Comparing"):
        study.cross_validate(recipe, features[recipe.encoder.name])
        final[recipe.encoder.name, recipe.name] = study.train_final(recipe, features[recipe.encoder.name])
    if config["segments"]["cut"] == "paper":
        study.score_length_alone(batch.lengths.cpu())

    rows = study.training_rows(None)
    outcome = Comparison(
        data=config["data"]["name"],
        results=pd.DataFrame(study.results),
        predictions=pd.concat(study.predictions),
        models={names: model.cpu() for names, model in final.items()},
        features={name: values[rows].cpu() for name, values in features.items()},
        labels=study.labels[rows],
        published=config["published"],
    )
    run.write_table("results.csv", outcome.results)
    run.write_table("predictions.csv", outcome.predictions)
    run.write_text("report.html", comparison_page(outcome))
    return comparison_tables(outcome)


class _Study:
    """The samples and their folds, and the scores and predictions gathered on them."""

    def __init__(self, config: Mapping[str, Any], run: Run) -> None:
        self.run, self.seed = run, config["seed"]
        self.window, self.largest_ratio = config["segments"]["window"], config["segments"]["largest_ratio"]
        self.samples = cut_segments(datasets.load(config["data"]), self.window, config["segments"]["cut"])
        self.labels = class_indices(self.samples)
        self.classes = list(self.samples["label"].cat.categories)
        self.folds = datasets.chosen_folds(config["folds"], self.samples["fold"])
        spread = self.samples.groupby("label", observed=False)["fold"].nunique()
        if spread.min() < 2:
            raise InputError(f"the class {spread.idxmin()} lies in one fold, so it cannot be cross-validated")
        self.results: list[dict[str, Any]] = []
        self.predictions: list[pd.DataFrame] = []

    def held_out_rows(self, fold: int) -> Rows:
        return np.flatnonzero(self.samples["fold"] == fold)

    def training_rows(self, fold: int | None) -> Rows:
        """The other folds, with no class more than `largest_ratio` times as numerous as the rarest."""
        pool = self.samples[self.samples["fold"] != fold].sample(frac=1, random_state=self.seed)
        by_class = pool.groupby("label", observed=True)
        most = int(by_class.size().min() * self.largest_ratio) if self.largest_ratio else len(pool)
        return np.sort(by_class.head(most).index)

    def cross_validate(self, recipe: Recipe, features: Tensor) -> None:
        for fold in self.folds:
            training, held_out = self.training_rows(fold), self.held_out_rows(fold)
            started = time.perf_counter()
            model = self._fit(recipe, features, training)
            seconds = time.perf_counter() - started
            save(
                model,
                self.run.folder / "models" / f"{recipe.encoder.name}-{recipe.name}-fold{fold}.safetensors",
            )
            with model.predicting():
                fitted, probabilities = (
                    model.classify(features[rows]).cpu() for rows in (training, held_out)
                )
            names = {"encoder": recipe.encoder.name, "model": recipe.name, "fold": fold}
            self._record(names, probabilities, model.decide(probabilities), model.decide(fitted), seconds)

    def train_final(self, recipe: Recipe, features: Tensor) -> SequenceClassifier:
        """The model to use afterwards. It has seen every fold, so nothing scores it."""
        model = self._fit(recipe, features, self.training_rows(None))
        save(model, self.run.folder / "models" / f"{recipe.encoder.name}-{recipe.name}.safetensors")
        return model

    def score_length_alone(self, lengths: Tensor) -> None:
        """The baseline that calls a segment a helix whenever it is not one window long."""
        guesses = (lengths != self.window).long()
        for fold in self.folds:
            held_out = guesses[self.held_out_rows(fold)]
            names = {"encoder": "length", "model": "baseline", "fold": fold}
            self._record(names, torch.eye(2)[held_out], held_out, guesses[self.training_rows(fold)], 0.0)

    def _fit(self, recipe: Recipe, features: Tensor, rows: Rows) -> SequenceClassifier:
        # Each fit starts from the seed, so a model does not depend on which others the run includes.
        with self.run.seeded(self.seed):
            return recipe.fit(self.run, features[rows], self.samples.iloc[rows], self.window)

    def _record(
        self, names: dict[str, Any], probabilities: Tensor, decisions: Tensor, fitted: Tensor, seconds: float
    ) -> None:
        rows = self.held_out_rows(names["fold"])
        metric = ClassificationScores(len(self.classes))
        metric.update(probabilities, decisions, self.labels[rows])
        scores = {name: float(value) for name, value in metric.compute().items()}
        errors = fitted != self.labels[self.training_rows(names["fold"])]
        self.results.append(
            names | scores | {"training_error": float(errors.double().mean()), "fit_seconds": seconds}
        )
        table = self.samples.iloc[rows].assign(
            **names,
            prediction=pd.Categorical.from_codes(decisions.numpy(), self.classes),
            **{
                f"p_{name}": column.numpy()
                for name, column in zip(self.classes, probabilities.T, strict=True)
            },
        )
        leading = ["id", "fold", "encoder", "model", "label", "prediction"]
        self.predictions.append(table[[*leading, *(f"p_{name}" for name in self.classes), "sequence"]])
