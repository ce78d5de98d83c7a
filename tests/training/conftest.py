import random

import pandas as pd
import pytest
from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf

from protnn.cli.train import CONFIGS, run_task
from protnn.training import clustering, comparison, search


@pytest.fixture(scope="session")
def configure():
    def configure(*overrides):
        with initialize_config_dir(str(CONFIGS), version_base="1.3"):
            return OmegaConf.to_container(compose("train", list(overrides)), resolve=True)

    return configure


@pytest.fixture
def train(configure, tmp_path, monkeypatch):
    """Run an experiment in this process. Drawing is slow, so the report is left empty unless asked for."""

    def train(*overrides, name="run", report=False):
        with monkeypatch.context() as patch:
            for module in () if report else (clustering, comparison, search):
                patch.setattr(module, "comparison_page", lambda _: "")
            curves = [] if report else ["report.learning_curve=null"]
            tables = run_task(configure(*overrides, *curves), tmp_path / name)[0]
        return tables, pd.read_csv(tmp_path / name / "results.csv", dtype={"fold": str})

    return train


@pytest.fixture(scope="session")
def peptides():
    """Three kinds that differ in composition, and a number that follows the share of leucine."""
    rng, rows = random.Random(0), []
    for index in range(243):
        kind, rich = [("oily", "LIVF"), ("basic", "KRH"), ("None", "DE")][index % 3]
        sequence = "".join(rng.choices("ACDEFGHIKLMNPQRSTVWY" + rich * 5, k=rng.randint(15, 30)))
        rows.append((f"p{index}", sequence, kind, 1000 + 500 * sequence.count("L") / len(sequence)))
    return pd.DataFrame(rows, columns=["id", "sequence", "label", "potency"])


@pytest.fixture
def table(peptides, tmp_path):
    peptides.to_csv(tmp_path / "peptides.csv", index=False)
    return ["data=table", f"data.path={tmp_path / 'peptides.csv'}", "encoder=composition"]
