"""Resuming, several processes, sweeps and merging."""

import os
import subprocess
import sys
import weakref

import pandas as pd
import pytest
import torch
from filelock import FileLock

import protnn
from protnn import InputError
from protnn.cli.train import CONFIGS
from protnn.training import fitting
from protnn.training.learners import FeatureLearner

TRAIN = [sys.executable, str(CONFIGS.parent / "train.py")]
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")
TOPOLOGY = [
    "experiment=topology_fast",
    "data=starter",
    "topology.learning.epochs=4",
    "topology.learning.steps_per_epoch=3",
    "topology.sampling.residues=1000",
]


class KilledError(Exception):
    pass


@pytest.fixture
def epochs(monkeypatch):
    """Counts the epochs that begin, and stops the run at number `kill`."""
    seen, begin = {"count": 0, "kill": None}, fitting.Learner.on_train_epoch_start

    def counted(self):
        seen["count"] += 1
        if seen["count"] == seen["kill"]:
            raise KilledError
        begin(self)

    monkeypatch.setattr(fitting.Learner, "on_train_epoch_start", counted)
    return seen


def states(folder):
    return {path.name: protnn.load(path).state_dict() for path in (folder / "models").iterdir()}


@pytest.mark.parametrize(
    "how",
    [
        ["model=xyf", "model.xyf.epochs=4"],
        ["model=cpnn", "model.cpnn.mode=online", "model.cpnn.epochs=4"],
        ["model=mlp", "model.mlp.epochs=4"],
        ["model=cpnn", "model.cpnn.epochs=4", "experiment=auto", "search.trials=2", "search.members=1"],
        TOPOLOGY,
    ],
    ids=["batch", "online", "mlp", "search", "topology"],
)
def test_a_killed_run_resumes_to_the_same_result(train, table, tmp_path, epochs, how):
    settings = [*(how if how is TOPOLOGY else table + how), "folds=[0]", "checkpoint_seconds=0"]
    train(*settings, name="whole")
    total = epochs["count"]
    epochs.update(count=0, kill=total - 1)
    with pytest.raises(KilledError):
        train(*settings)
    with pytest.raises(InputError, match="a run with another seed"):
        train(*settings, "seed=1")
    epochs.update(count=0, kill=None)
    train(*settings)
    assert epochs["count"] == 2
    torch.testing.assert_close(states(tmp_path / "run"), states(tmp_path / "whole"), rtol=0, atol=0)
    assert len({(tmp_path / name / "predictions.csv").read_text() for name in ("run", "whole")}) == 1


def test_a_folder_serves_one_run_on_one_data_set(train, table, peptides, tmp_path, epochs):
    epochs["kill"] = 1
    with pytest.raises(KilledError):
        train(*table)
    with FileLock(tmp_path / "run/checkpoints/lock"), pytest.raises(InputError, match="another run is using"):
        train(*table)
    peptides[1:].to_csv(tmp_path / "peptides.csv", index=False)
    with pytest.raises(InputError, match="the data has changed"):
        train(*table)


def two_ranks(folder, *overrides):
    command = [*TRAIN, *overrides, "trainer=cpu", "trainer.devices=2", f"hydra.run.dir={folder}"]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"} if sys.platform == "linux" else None
    return subprocess.run(command, capture_output=True, text=True, timeout=600, env=environment)


def test_two_ranks_give_the_one_process_models(train, table, tmp_path):
    settings = [
        *table,
        "trainer.accelerator=cpu",
        "folds=[0]",
        "model.svm.exact_up_to=100",
        "model.svm.rank=64",
        "model.mlp.dropout=0",
    ]
    done = two_ranks(tmp_path / "two", *settings, "report.learning_curve=null", "checkpoint_seconds=0")
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Scores on") == 1
    train(*settings, name="one")
    # The final models learn from 243 samples, which two ranks cannot share evenly.
    name = "composition-cpnn.safetensors"
    torch.testing.assert_close(
        states(tmp_path / "two")[name], states(tmp_path / "one")[name], atol=1e-4, rtol=1e-4
    )
    one, two = (pd.read_csv(tmp_path / each / "predictions.csv") for each in ("one", "two"))
    pd.testing.assert_frame_equal(one, two, atol=0.02)


def test_two_ranks_train_a_topology_model(tmp_path):
    done = two_ranks(tmp_path, *TOPOLOGY, "folds=[0]", "topology.final=false")
    assert done.returncode == 0, done.stderr
    assert pd.read_csv(tmp_path / "predictions.csv")["id"].is_unique
    assert protnn.load(tmp_path / "models/fast-fold0.safetensors").network.output.weight.any()


def test_sample_by_sample_training_needs_one_device(train, table):
    with pytest.raises(InputError, match="sample-by-sample training needs one device"):
        train(*table, "model.cpnn.mode=online", "trainer=cpu", "trainer.devices=2")


def test_a_sweep_merges_into_one_table(table, tmp_path, command):
    sweep = [
        "--multirun",
        "model=svm",
        "model.svm.C=0.01,1",
        "report.learning_curve=null",
        f"hydra.sweep.dir={tmp_path / 'sweep'}",
    ]
    subprocess.run([*TRAIN, *sweep, *table], check=True, capture_output=True)
    printed = command("merge", tmp_path / "sweep", "-o", tmp_path / "merged")
    merged = pd.read_csv(tmp_path / "merged/results.csv")
    assert merged.groupby("model").size().to_dict() == {"svm C=0.01": 5, "svm C=1": 5}
    assert "Behind the best" in printed
    assert "ROC curves" in (tmp_path / "merged/report.html").read_text()
    assert "holds a run" in command("merge", tmp_path / "sweep", "-o", tmp_path / "sweep/0", fails=True)


def test_spent_fits_hold_no_data_while_they_wait_for_the_collector(train, table, monkeypatch):
    copies, setup = [], FeatureLearner.setup

    def watch(learner, stage):
        copies.append(weakref.ref(learner.data.training.x))
        assert [copy() for copy in copies[:-1]] == [None] * (len(copies) - 1)
        setup(learner, stage)

    monkeypatch.setattr(FeatureLearner, "setup", watch)
    train(*table, "folds=[0]")
    assert len(copies) == 6
