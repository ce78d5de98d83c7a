"""The comparison: every encoder under every model, cross-validated on the same folds."""

import time
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from protnn.errors import InputError
from protnn.pipelines import SequenceModel
from protnn.report.comparison import Comparison, comparison_page
from protnn.report.data_pictures import Exhibit, check_report
from protnn.report.scores import main_score, score_tables
from protnn.report.table import Table
from protnn.training import datasets
from protnn.training.recipes import Recipe
from protnn.training.reduction import Reduction
from protnn.training.run import Run
from protnn.training.samples import TEST, Rows, Samples
from protnn.training.scoreboard import Scoreboard
from protnn.training.settings import build
from protnn.training.sources import load_encoders, load_samples


def compare(run: Run) -> tuple[list[Table], float]:
    """Fill the run's folder. Returns the tables to print, and the best cross-validated score."""
    config, encoders = run.config, load_encoders(run.config)
    check_report(config["report"])
    reduction, samples = build(Reduction, config["reduction"]), load_samples(config)
    encoders = {name: each.for_lengths(samples.lengths) for name, each in encoders.items()}
    recipes = {
        (encoder, name): Recipe(run, name, settings, each, reduction)
        for encoder, each in encoders.items()
        for name, settings in config.get("model", {}).items()
    }
    study = _Study(run, samples)
    if not recipes or not study.folds:
        raise InputError("a comparison needs at least one model and one fold to score")

    with run.working():
        run.check_data(samples.table)
        features = {name: samples.encode(each, run.device) for name, each in encoders.items()}
        models = {
            names: study.examine(names, recipe, features[names[0]])
            for names, recipe in run.progress.track(recipes.items(), description="Comparing")
        }
        if samples.window and config["segments"]["cut"] == "paper":
            study.score_length_alone(samples.batch.lengths)
        results, predictions = study.board.results, study.board.predictions
        tables = [*samples.audit, *score_tables(samples.name, results, predictions, config["published"])]
        rows = samples.training(config["seed"])
        exhibit = Exhibit(
            samples.table.iloc[rows], {name: x[rows].cpu() for name, x in features.items()}, models
        )
        outcome = Comparison(
            samples.name, tables, predictions, study.curves(), exhibit, config["report"]["mds"]
        )
        run.finish(results, predictions, partial(comparison_page, outcome))
    validated = results[results["fold"] != "test"]
    return tables, float(validated.groupby(["encoder", "model"])[main_score(results)].mean().max())


class _Study:
    def __init__(self, run: Run, samples: Samples) -> None:
        self.run, self.samples, self.seed = run, samples, run.config["seed"]
        self.folds = datasets.chosen_folds(run.config["folds"], samples.folds)
        self.board = Scoreboard(run, samples)
        self._points: list[tuple[Any, ...]] = []

    def examine(self, names: tuple[str, str], recipe: Recipe, features: Tensor) -> SequenceModel:
        """Cross-validate, then train on all folds the model to use afterwards. Only a test set scores that."""
        for fold in self.folds:
            rows = self.samples.training(self.seed, fold)
            model, notes = self._fit(f"{'-'.join(names)}-fold{fold}", recipe, features, rows)
            self._record(names, fold, model, features, rows, notes["seconds"])
            if fold == self.folds[0]:
                self._trace(names, recipe, features, model, notes["history"])
        rows = self.samples.training(self.seed)
        model, notes = self._fit("-".join(names), recipe, features, rows)
        if len(self.samples.held_out(TEST)):
            self._record(names, TEST, model, features, rows, notes["seconds"])
        return model

    def curves(self) -> pd.DataFrame:
        return pd.DataFrame(self._points, columns=["encoder", "model", "axis", "x", "curve", "y"])

    def score_length_alone(self, lengths: Tensor) -> None:
        """The baseline that calls a segment a helix whenever it is not one window long."""
        guesses = lengths.ne(self.samples.window or 0).long()
        for fold in self.folds:
            held_out, rows = guesses[self.samples.held_out(fold)], self.samples.training(self.seed, fold)
            extra = self._training_error(guesses[rows], rows) | {"fit_seconds": 0.0}
            self.board.record("length", "baseline", fold, torch.eye(2)[held_out], held_out, **extra)

    def _fit(
        self, name: str, recipe: Recipe, features: Tensor, rows: Rows, keep: bool = True
    ) -> tuple[SequenceModel, dict[str, Any]]:
        def train() -> SequenceModel:
            started = time.perf_counter()
            model, history = recipe.fit(name, self.samples, features, rows, log=keep)
            self.run.once(name, lambda: {"seconds": time.perf_counter() - started, "history": history})
            return model

        return self.run.model(name, train, keep), self.run.once(
            name, lambda: {"seconds": np.nan, "history": []}
        )

    def _predict(self, model: SequenceModel, features: Tensor, rows: Rows) -> tuple[Tensor, Tensor]:
        outputs = self.board.model_outputs(model, features, rows)
        return outputs, model.decide(outputs)

    def _record(
        self, names: tuple[str, str], fold: int, model: SequenceModel, x: Tensor, rows: Rows, seconds: float
    ) -> None:
        extra = self._training_error(self._predict(model, x, rows)[1], rows) | {"fit_seconds": seconds}
        outputs, decisions = self._predict(model, x, self.samples.held_out(fold))
        self.board.record(names[0], names[1], fold, outputs, decisions, **extra)

    def _training_error(self, decisions: Tensor, rows: Rows) -> dict[str, float]:
        """The share that is wrong, or the root mean square error."""
        errors = (decisions - self.samples.labels[rows]).double()
        error = (errors != 0).double().mean() if self.samples.classes else errors.square().mean().sqrt()
        return {"training_error": float(error)}

    def _trace(
        self, names: tuple[str, str], recipe: Recipe, features: Tensor, full: SequenceModel, history: Any
    ) -> None:
        """The first fold's learning curves: over epochs, and over the number of training samples."""
        for epoch, point in enumerate(history, 1):
            self._points += [(*names, "epoch", epoch, *item) for item in point.items()]
        if not (shares := self.run.config["report"]["learning_curve"]):
            return
        rows, held_out = self.samples.training(self.seed, self.folds[0]), self.samples.held_out(self.folds[0])
        draws = np.random.default_rng(self.seed).random(len(self.samples.table))[self.samples.families[rows]]
        for share in sorted({*shares, 1}):
            part, model = rows[draws < share], full
            if share < 1:
                counts = self.samples.labels[part].unique(return_counts=True)[1]
                if len(counts) < len(self.samples.classes) or len(set(self.samples.families[part])) < 10:
                    continue
                model = self._fit(f"{'-'.join(names)}-share{share}", recipe, features, part, keep=False)[0]
            scores = self.board.scores(*self._predict(model, features, held_out), held_out)
            self._points.append(
                (*names, "samples", len(part), main_score(scores), scores[main_score(scores)])
            )
