"""Choosing encoders, models and settings by cross-validation within the training data."""

import random
import textwrap
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from protnn.batch import SequenceBatch
from protnn.errors import InputError, check_whole
from protnn.nn.checks import as_targets, sample_weights
from protnn.nn.encoders import Concatenate, Encoder, encoder
from protnn.pipelines import Committee, SequenceModel
from protnn.pipelines.sequence_model import temper
from protnn.report.comparison import Comparison, comparison_page
from protnn.report.data_pictures import Exhibit, check_report
from protnn.report.scores import main_score, score_tables
from protnn.report.table import Table
from protnn.training import datasets
from protnn.training.recipes import Recipe
from protnn.training.reduction import Reduction
from protnn.training.run import Run
from protnn.training.samples import TEST, Rows, Samples, fold_name
from protnn.training.scoreboard import Scoreboard
from protnn.training.search_space import Candidate, SearchSpace
from protnn.training.settings import build
from protnn.training.sources import load_samples

_PARENTS = 4
_POWERS = (1.5, 1, 0.7, 0.5, 0.35, 0.25, 0.15, 0.1)
_NAMES = "auto", "choice"


@dataclass(frozen=True)
class Trial:
    """`outputs` are for the training rows, each from the fold that held it out, tempered by `power`."""

    candidate: Candidate
    outputs: Tensor
    loss: float
    power: float


def search(run: Run) -> tuple[list[Table], float]:
    """Fill the run's folder. Returns the tables to print, and the choice's score within the search."""
    config = run.config
    samples = load_samples(config, left_out=1 if config["data"].get("test_path") else 2)
    check_report(config["report"])
    study, board = _Search(run, samples), Scoreboard(run, samples)
    tested = len(samples.held_out(TEST))
    outer_folds = [TEST] if tested else datasets.chosen_folds(config["folds"], samples.folds)
    if not outer_folds or len(samples.folds) < (2 if tested else 3):
        raise InputError("the search needs a test set or a fold to score, and two more folds to choose by")

    with run.working():
        run.check_data(samples.table)
        study.encode()
        logs, choices = [], []
        for fold in outer_folds:
            trials = study.explore(fold)
            choices.append(votes := study.elect(trials, fold))
            logs.append(study.log(trials, votes, fold))
            members = [(trials[index], weight) for index, weight in votes.items()]
            model = study.committee(members, fold)
            outputs = board.outputs(partial(study.predict, model), samples.held_out(fold))
            board.record(*_NAMES, fold, outputs, model.decide(outputs))
        # The model to keep repeats the last choice, on all but a test set.
        model = study.committee(members, TEST)
        run.write_table("search.csv", log := pd.concat(logs))

        results, predictions, rows = board.results, board.predictions, samples.training(config["seed"])
        tables = [*samples.audit, _choice_table(log), *score_tables(samples.name, results, predictions)]
        shown = model.mapper or model.members[0]
        features = {"auto": samples.encode(shown.encoder, run.device)[rows].cpu()}
        exhibit = Exhibit(samples.table.iloc[rows], features, {("auto", "member"): shown})
        outcome = Comparison(samples.name, tables, predictions, None, exhibit, config["report"]["mds"])
        run.finish(results, predictions, partial(comparison_page, outcome))
    return tables, float(log[main_score(log)].max())


def _choice_table(log: pd.DataFrame) -> Table:
    chosen, score = (
        log[log["weight"] > 0].sort_values(["fold", "weight"], ascending=[True, False]),
        main_score(log),
    )
    rows = [
        [
            str(row["fold"]),
            textwrap.shorten(row["encoder"].replace("+", " "), 60),
            row["model"],
            f"{row['weight']:.2f}",
            f"{row[score]:.3f}",
        ]
        for _, row in chosen.iterrows()
    ]
    header = ["Held out", "Encoders", "Model", "Weight", f"Inner {score.replace('_', ' ')}"]
    note = "Inner scores are flattered by the choosing. search.csv has every trial and its settings."
    return Table("The choice", header, rows, note, 3)


class _Search:
    def __init__(self, run: Run, samples: Samples) -> None:
        self.run, self.samples, self.settings = run, samples, run.config["search"]
        self.seed, self.reduction = run.config["seed"], build(Reduction, run.config["reduction"])
        for name in ("trials", "members"):
            check_whole(f"search.{name}", self.settings[name], 1, 100_000)
        chosen = {name: {name: options} for name, options in run.config.get("encoder", {}).items()}
        self.encoders = _usable_encoders(chosen or self.settings["encoders"], samples.lengths)
        models = list(run.config.get("model", {}))
        self.space = SearchSpace(list(self.encoders), models, self.settings["models"])
        for model in models:
            self._recipe(self.space.middle(model))

    def encode(self) -> None:
        self.features = {
            name: self.samples.encode(each, self.run.device) for name, each in self.encoders.items()
        }

    def explore(self, outer: int) -> list[Trial]:
        """Each model starts from the middle. A quarter of the trials are random, and the rest vary the best."""
        rng, total, models = random.Random(self.seed), self.settings["trials"], self.space.models
        trials: dict[Candidate, Trial] = {}
        for number in self.run.progress.track(range(total), description="Searching"):
            ranked = [trial.candidate for trial in sorted(trials.values(), key=lambda trial: trial.loss)]
            # The leading model gets every other turn, and the rest keep theirs so that the committee can differ.
            model = models[number % len(models)]
            exploiting = number >= max(total // 4, len(models))
            model = ranked[0].model if exploiting and rng.random() < 0.5 else model
            parents = [each for each in ranked if each.model == model][:_PARENTS]
            for _ in range(50):
                if exploiting:
                    candidate = self.space.vary(rng, rng.choice(parents), rng.choice(ranked[: 3 * _PARENTS]))
                else:
                    candidate = self.space.draw(rng, model) if parents else self.space.middle(model)
                if candidate not in trials:
                    name = f"trial{number}-{fold_name(outer)}"
                    found = self.run.once(name, partial(self._validate, name, candidate, outer))
                    trials[candidate] = self._calibrated(candidate, torch.tensor(found), outer)
                    break
        return list(trials.values())

    def elect(self, trials: list[Trial], outer: int) -> dict[int, float]:
        """Each vote goes to the trial that most improves the mean so far (Caruana et al. 2004)."""
        shortlist = np.argsort([trial.loss for trial in trials], kind="stable")[
            : max(1, len(trials) * 2 // 3)
        ]
        outputs, votes = torch.stack([trials[index].outputs for index in shortlist]), list[int]()
        for count in range(1, self.settings["members"] + 1):
            votes.append(int(self._loss((outputs[votes].sum(0) + outputs) / count, outer).argmin()))
        return {int(shortlist[place]): n / len(votes) for place, n in Counter(votes).most_common()}

    def log(self, trials: list[Trial], votes: Mapping[int, float], outer: int) -> pd.DataFrame:
        board, rows = Scoreboard(self.run, self.samples), self._inner_rows(outer)
        return pd.DataFrame(
            {"fold": fold_name(outer), "trial": index, "encoder": "+".join(trial.candidate.encoders)}
            | {"model": trial.candidate.model, "weight": votes.get(index, 0), "loss": trial.loss}
            | board.scores(
                trial.outputs, trial.outputs.argmax(1) if self.samples.classes else trial.outputs[:, 0], rows
            )
            | {"settings": " ".join(f"{name}={value}" for name, value in trial.candidate.settings)}
            for index, trial in enumerate(trials)
        )

    def committee(self, members: list[tuple[Trial, float]], outer: int) -> Committee:
        name, rows = "auto" + f"-fold{outer}" * (outer != TEST), self.samples.training(self.seed, outer)

        def train() -> Committee:
            models = [
                self._fit(f"{name}-{n}", each.candidate, rows, log=True)
                for n, (each, _) in enumerate(members)
            ]
            return Committee(models, [weight for _, weight in members], [each.power for each, _ in members])

        return self.run.model(name, train)

    def predict(self, model: Committee, rows: Rows) -> Tensor:
        sequences = self.samples.table["sequence"].iloc[rows].tolist()
        return model(SequenceBatch.from_strings(sequences, allow_nucleotides=True).to(self.run.device))

    def _inner_rows(self, outer: int) -> Rows:
        return np.concatenate([self.samples.held_out(fold) for fold in self.samples.folds if fold != outer])

    def _validate(self, name: str, candidate: Candidate, outer: int) -> list[list[float]]:
        board, features, outputs = Scoreboard(self.run, self.samples), self._joined(candidate), []
        for fold in self.samples.folds:
            if fold != outer:
                model = self._fit(f"{name}-{fold}", candidate, self.samples.training(self.seed, outer, fold))
                outputs.append(board.model_outputs(model, features, self.samples.held_out(fold)))
        return torch.cat(outputs).tolist()

    def _calibrated(self, candidate: Candidate, outputs: Tensor, outer: int) -> Trial:
        """A model that is right as often as another must not lose for being too sure."""
        powers = _POWERS if self.samples.classes else (1,)
        tempered = torch.stack([temper(outputs, power) for power in powers])
        loss, best = self._loss(tempered, outer).min(0)
        return Trial(candidate, tempered[best].clone(), float(loss), powers[int(best)])

    def _loss(self, outputs: Tensor, outer: int) -> Tensor:
        """The squared error, with classes weighed alike: Brier's score. It is far less noisy than accuracy."""
        labels, classes = self.samples.labels[self._inner_rows(outer)], len(self.samples.classes)
        targets = as_targets(labels, len(labels), classes or 1)
        weights = sample_weights(targets, "balanced" if classes else None)
        return ((outputs - targets).square().sum(-1) * weights).mean(-1)

    def _joined(self, candidate: Candidate) -> Tensor:
        return torch.cat([self.features[name] for name in candidate.encoders], 1)

    def _recipe(self, candidate: Candidate) -> Recipe:
        joined = Concatenate([self.encoders[name] for name in candidate.encoders])
        settings = self.run.config["model"][candidate.model] | dict(candidate.settings)
        return Recipe(self.run, candidate.model, settings, joined, self.reduction)

    def _fit(self, name: str, candidate: Candidate, rows: Rows, log: bool = False) -> SequenceModel:
        with self.run.seeded():
            return self._recipe(candidate).fit(name, self.samples, self._joined(candidate), rows, log)[0]


def _usable_encoders(listed: Mapping[str, Any], lengths: list[int]) -> dict[str, Encoder]:
    """Those that go position by position take part only if all sequences have one length."""
    built = {name: encoder(parts) for name, parts in listed.items() if parts}
    return {
        name: each.for_lengths(lengths)
        for name, each in built.items()
        if len(lengths) == 1 or not each.per_residue
    }
