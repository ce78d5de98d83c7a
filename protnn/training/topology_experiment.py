"""Cross-validating a topology model, and training the one to keep."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from protnn.functional.scoring import SEGMENT_SCORES, WHOLE_SCORES, tally_topology
from protnn.io import Record
from protnn.nn import TopologyNetwork
from protnn.nn.base import has_bfloat16
from protnn.pipelines import TopologyModel
from protnn.pipelines.model_file import load, save
from protnn.report.page import render_page
from protnn.report.table import Table
from protnn.report.topology_scores import topology_tables
from protnn.training import datasets, homology
from protnn.training.datasets import Entry
from protnn.training.run import Run
from protnn.training.settings import build
from protnn.training.topology_data import Example, Sampling, prepare, warn_of_misfits
from protnn.training.topology_learner import TopologyLearner


def train_topology(config: Mapping[str, Any], run: Run) -> list[Table]:
    """Fill the run's folder, and return the tables to print."""
    settings, name = config["topology"], config["topology"]["name"]
    (
        build(TopologyNetwork, settings["network"]),
        build(Sampling, settings["sampling"]),
    )  # mistakes show at once
    pool = _Pool(config["data"], settings["extra_data"].get(config["data"]["name"], []))
    folds = datasets.chosen_folds(config["folds"], (entry.fold for entry in pool.scored))
    run.begin(config)

    def trained(fold: int | None) -> TopologyModel:
        path = run.folder / "models" / f"{name}{'' if fold is None else f'-fold{fold}'}.safetensors"
        if not path.exists():
            with run.seeded(config["seed"]):
                model = TopologyModel(build(TopologyNetwork, settings["network"]))
                data = pool.training(fold), build(Sampling, settings["sampling"]), config["seed"]
                learner = build(TopologyLearner, settings["learning"], model, *data)
                with run.trainer(path.stem, learner.epochs, precision=_precision(settings, run)) as trainer:
                    trainer.fit(learner)
            save(model, path)
        return load(path, run.device)

    rows, tallies = [], {fold: Counter[str]() for fold in folds}
    for fold in folds:
        truths = [entry.protein for entry in pool.scored if entry.fold == fold]
        found = trained(fold).stream(Record(protein.id, protein.sequence) for protein in truths)
        for truth, guess in zip(truths, found, strict=True):
            tallies[fold].update(tally_topology(truth.labels, guess.labels))
            rows.append(
                (truth.id, fold, "sequence", name, truth.labels, guess.labels, truth.type, guess.type)
            )
    if settings["final"]:
        trained(None)

    columns = ["id", "fold", "encoder", "model", "label", "prediction", "type", "predicted_type"]
    run.write_table("predictions.csv", pd.DataFrame(rows, columns=columns))
    overall = {"All": sum(tallies.values(), Counter[str]())} if len(folds) > 1 else {}
    tables = (
        topology_tables(overall | {f"Fold {fold}": tally for fold, tally in tallies.items()}) if folds else []
    )
    run.write_text("report.html", render_page(f"protnn: {name} on {config['data']['name']}", tables, []))
    results = [
        {"encoder": "sequence", "model": name, "fold": fold} | shares(each) for fold, each in tallies.items()
    ]
    run.write_table("results.csv", pd.DataFrame(results))
    return tables


def _precision(settings: Mapping[str, Any], run: Run) -> str:
    quick = settings["mixed_precision"] and has_bfloat16(run.device)
    return run.settings.get("precision", "bf16-mixed" if quick else "32-true")


def shares(tally: Counter[str]) -> dict[str, float]:
    scores = WHOLE_SCORES | SEGMENT_SCORES
    return {
        name: tally[part] / tally[total] if tally[total] else float("nan")
        for name, (part, total) in scores.items()
    }


class _Pool:
    """The data set that is scored, and the extra sets that only help to train."""

    def __init__(self, data: Mapping[str, Any], extra_names: Sequence[str]) -> None:
        self.scored = datasets.load(data)
        self.extra = [entry for name in extra_names for entry in datasets.load({"name": name})]
        entries = self.scored + self.extra
        if self.extra:
            entries = [
                replace(e, family=str(n))
                for e, n in zip(entries, homology.clusters(_sequences(entries)), strict=True)
            ]
        self.examples = prepare(entries)
        if data["name"] == "annotated":
            warn_of_misfits(self.scored, self.examples, data["path"])

    def training(self, fold: int | None) -> list[Example]:
        """All but that fold, and but the extra proteins that are related to one in it."""
        barred = {index for index, entry in enumerate(self.scored) if entry.fold == fold}
        if barred and self.extra:
            pairs = homology.related_pairs(_sequences(self.scored), _sequences(self.extra))
            barred |= {len(self.scored) + extra for scored, extra in pairs if scored in barred}
        return [example for index, example in enumerate(self.examples) if example and index not in barred]


def _sequences(entries: Sequence[Entry]) -> list[str]:
    return [entry.protein.sequence for entry in entries]
