"""Cross-validating a topology model, and training the one to keep."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from omegaconf import OmegaConf

from protnn.errors import InputError
from protnn.functional.scoring import SEGMENT_SCORES, WHOLE_SCORES, tally_topology
from protnn.io import Record
from protnn.nn import ESM2, TopologyNetwork
from protnn.nn.base import has_bfloat16
from protnn.pipelines import LanguageTopologyModel, TopologyModel, TopologyPredictor
from protnn.pipelines.model_file import load
from protnn.report.page import render_page
from protnn.report.table import Table
from protnn.report.topology_scores import topology_tables
from protnn.training import datasets
from protnn.training.embedding_budget import EmbeddingBudget
from protnn.training.fitting import fit
from protnn.training.run import Run
from protnn.training.settings import build
from protnn.training.topology_data import Sampling
from protnn.training.topology_learner import TopologyLearner
from protnn.training.topology_pool import Pool


def train_topology(run: Run) -> tuple[list[Table], float]:
    """Fill the run's folder. Returns the tables to print, and the mean share right over the types."""
    config, study = run.config, _Study(run)
    name, scored = study.settings["name"], study.pool.scored
    folds = datasets.chosen_folds(config["folds"], (entry.fold for entry in scored))
    with run.working():
        run.check_data(pd.DataFrame([(each.protein.sequence, each.protein.labels) for each in scored]))
        study.embed()
        rows, tallies = [], {fold: Counter[str]() for fold in folds}
        for fold in folds:
            truths = [entry.protein for entry in scored if entry.fold == fold]
            found = study.trained(fold).stream(Record(protein.id, protein.sequence) for protein in truths)
            for truth, guess in zip(truths, found, strict=True):
                tallies[fold].update(tally_topology(truth.labels, guess.labels))
                rows.append(
                    (truth.id, fold, study.encoder, name, truth.labels, guess.labels, truth.type, guess.type)
                )
        if study.settings["final"]:
            study.trained(None)

        overall = sum(tallies.values(), Counter[str]())
        named = {f"Fold {fold}": tally for fold, tally in tallies.items()}
        tables = topology_tables({"All": overall} | named if len(folds) > 1 else named) if folds else []
        keys = {"encoder": study.encoder, "model": name}
        columns = ["id", "fold", "encoder", "model", "label", "prediction", "type", "predicted_type"]
        run.finish(
            pd.DataFrame([keys | {"fold": fold} | _shares(tally) for fold, tally in tallies.items()]),
            pd.DataFrame(rows, columns=columns),
            partial(render_page, f"protnn: {name} on {config['data']['name']}", tables, []),
        )
    return tables, float(pd.Series(_shares(overall))[list(WHOLE_SCORES)].mean())


def _shares(tally: Counter[str]) -> dict[str, float]:
    return {
        name: tally[part] / tally[total] if tally[total] else float("nan")
        for name, (part, total) in (WHOLE_SCORES | SEGMENT_SCORES).items()
    }


class _Study:
    def __init__(self, run: Run) -> None:
        self.run, self.settings, data = run, run.config["topology"], run.config["data"]
        self.sampling = build(Sampling, self.settings["sampling"])
        options = self.settings["language_model"]
        self.language_model = build(ESM2, options) if options else None
        self.encoder = "esm2" if options else "sequence"
        self._network()  # a mistake shows before the data is read
        self.screens = _screen_folder(self.settings.get("screen"), data)
        self.pool = Pool(data, self.settings["extra_data"].get(data["name"], []))

    def embed(self) -> None:
        if self.language_model is not None:
            # A user's own proteins are all worth their time; the public sets are too large for that.
            budget = build(EmbeddingBudget, self.settings["budget"]) if self.pool.extra else None
            self.pool.embed(self.language_model, budget, self.run.device)

    def trained(self, fold: int | None) -> TopologyPredictor:
        suffix = "" if fold is None else f"-fold{fold}"
        name = self.settings["name"] + suffix
        if self.language_model is None:
            return self.run.model(name, partial(self._fit, name, fold))
        return self.run.model(name, partial(self._join_heads, name, suffix, fold))

    def _join_heads(self, name: str, suffix: str, fold: int | None) -> LanguageTopologyModel:
        assert self.language_model is not None
        screen = _load_screen(self.screens, suffix) if self.screens else None
        heads = [
            self.run.model(f"{name}-{head}", partial(self._fit, f"{name}-{head}", fold, head), keep=False)
            for head in range(self.settings["heads"])
        ]
        # Features of a whole proteome would fill a disk, so the model to keep caches none.
        cache = fold is not None and self.language_model.options["cache"]
        encoder = build(ESM2, self.language_model.options | {"cache": cache})
        return LanguageTopologyModel(encoder, heads, screen, self.settings["doubt"])

    def _network(self) -> TopologyNetwork:
        features = 0 if self.language_model is None else self.language_model.out_features
        return build(TopologyNetwork, self.settings["network"] | {"in_features": features})

    def _fit(self, name: str, fold: int | None, head: int = 0) -> TopologyModel:
        # Later heads take later draws from the seed.
        model = TopologyModel([self._network() for _ in range(head + 1)][-1])
        data = self.pool.training(fold), self.sampling, head
        quick = self.settings["mixed_precision"] and has_bfloat16(self.run.device)
        precision = self.run.hardware.settings.get("precision", "bf16-mixed" if quick else "32-true")
        learner = build(TopologyLearner, self.settings["learning"], model, *data)
        fit(self.run, name, learner, precision=precision)
        model.decoder.favour_barrels(-self.settings["barrel_penalty"])
        return model


def _screen_folder(folder: str | None, data: Any) -> Path | None:
    """A screen that was trained on other folds than ours would have seen our test proteins."""
    if folder is None:
        return None
    record = Path(folder).expanduser() / "config.yaml"
    if not record.is_file() or OmegaConf.select(OmegaConf.load(record), "data") != data:
        raise InputError(f"topology.screen: {folder} is not a run of topology_fast on the same data")
    return record.parent


def _load_screen(folder: Path, suffix: str) -> TopologyModel:
    """Without its penalty, so that it passes doubtful barrels on."""
    screen = load(folder / "models" / f"fast{suffix}.safetensors")
    screen.decoder.favour_barrels(OmegaConf.load(folder / "config.yaml").topology.barrel_penalty)
    return screen
