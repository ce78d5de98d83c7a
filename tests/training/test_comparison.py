import random
import subprocess
import sys

import pandas as pd
import pytest
import torch
from sklearn import metrics

import protnn
from protnn import InputError
from protnn.cli.train import CONFIGS
from protnn.nn.encoders import ENCODERS
from protnn.pipelines import HelixScanner
from protnn.training import sources
from protnn.training.recipes import Recipe
from protnn.training.reduction import Reduction
from protnn.training.run import Run

TRAIN = [sys.executable, str(CONFIGS.parent / "train.py")]
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")


@pytest.fixture(scope="module")
def default_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    done = subprocess.run([*TRAIN, f"hydra.run.dir={folder}"], capture_output=True, text=True, check=True)
    return folder, done, pd.read_csv(folder / "results.csv"), pd.read_csv(folder / "predictions.csv")


def test_the_default_run(default_run):
    folder, done, results, predictions = default_run
    assert len(results) == 2 * 3 * 5
    assert results.query("encoder == 'row_sums' and model == 'cpnn'")["balanced_accuracy"].mean() >= 0.95
    assert predictions.groupby(["encoder", "model"])["id"].nunique().tolist() == [21_916] * 6
    assert "Balanced acc." in done.stdout
    assert done.stderr.split() == ["Report:", str(folder / "report.html")]
    assert "seed: 0" in (folder / "config.yaml").read_text()
    page = (folder / "report.html").read_text()
    assert page.count("src=") == page.count('src="data:image/png') == 11
    assert (folder / "logs/dim-mlp-fold2/version_0/metrics.csv").read_text().startswith("step,training_loss")
    assert not (folder / "checkpoints").exists()


def test_scores_agree_with_scikit_learn(default_run):
    _, _, results, predictions = default_run
    results = results.set_index(["encoder", "model", "fold"])
    for key, rows in predictions.groupby(["encoder", "model", "fold"]):
        truth, guess = rows["label"] == "helix", rows["prediction"] == "helix"
        expected = {
            "balanced_accuracy": metrics.balanced_accuracy_score(truth, guess),
            "accuracy": metrics.accuracy_score(truth, guess),
            "mcc": metrics.matthews_corrcoef(truth, guess),
            "auroc": metrics.roc_auc_score(truth, rows["p_helix"]),
            "sensitivity": metrics.recall_score(truth, guess),
            "specificity": metrics.recall_score(~truth, ~guess),
        }
        assert results.loc[key, list(expected)].to_dict() == pytest.approx(expected, abs=2e-4)


def test_saved_models_reproduce_their_predictions(default_run):
    folder, _, _, predictions = default_run
    for (encoder, model), rows in predictions.query("fold == 3").groupby(["encoder", "model"]):
        loaded = protnn.load(folder / "models" / f"{encoder}-{model}-fold3.safetensors")
        assert loaded.predict(rows["sequence"]) == rows["prediction"].tolist()


def test_a_finished_run_is_not_overwritten(default_run):
    done = subprocess.run([*TRAIN, f"hydra.run.dir={default_run[0]}"], capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr == f"error: {default_run[0]} holds a finished run; choose another hydra.run.dir\n"


def test_the_held_out_fold_has_no_influence_on_a_model(train, tmp_path, monkeypatch):
    def spoil(*arguments, cut=sources.cut_segments):
        samples = cut(*arguments)
        samples.loc[samples["fold"] == 1, "sequence"] = "W" * 20
        return samples

    train("folds=[1]", "encoder=row_sums", name="clean")
    monkeypatch.setattr(sources, "cut_segments", spoil)
    train("folds=[1]", "encoder=row_sums", name="spoiled")
    for model in ("cpnn", "mlp", "svm"):
        paths = (
            tmp_path / name / "models" / f"row_sums-{model}-fold1.safetensors"
            for name in ("clean", "spoiled")
        )
        torch.testing.assert_close(*(protnn.load(path).state_dict() for path in paths), rtol=0, atol=0)


def test_the_papers_protocol(train, configure):
    (*_, table), results = train("experiment=paper", "model.cpnn.epochs=2", "folds=[0]")
    assert [row[0] for row in table.rows] == ["row_sums", "dim", "length"]
    assert [row[-1] for row in table.rows] == ["8.67", "27.1", "-"]
    assert results["specificity"].iloc[-1] == 1
    config = configure("experiment=paper")
    rates = [
        Recipe(Run(None, config), "cpnn", config["model"]["cpnn"], each, Reduction()).learner_options["rate"]
        for each in sources.load_encoders(config).values()
    ]
    assert rates == [[0.9, 0.01], [0.5, 0.01]]


def test_the_variants_train_on_adjacency(train):
    _, results = train("encoder=adjacency", "model=[skn,xyf]", "model.xyf.layout=hexagonal", "folds=[0]")
    assert results["model"].tolist() == ["skn", "xyf"]
    assert results["auroc"].min() > 0.95


@pytest.mark.usefixtures("data")
def test_the_cpnn_keeps_up_with_the_baselines_on_tmbed(train):
    scores = train("data=tmbed", "encoder=row_sums")[1].groupby("model")["balanced_accuracy"].mean()
    assert scores.min() >= 0.942
    assert scores["cpnn"] >= scores.max() - 0.003


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("+model.svm.kernal=linear", "did you mean kernel"),
        ("model.cpnn.init=pcb", "did you mean pca"),
        ("folds=[7]", "folds must be"),
        ("segments.window=99999", "no helix or loop segments"),
        ("segments.window=9999", "lies in one fold"),
    ],
)
def test_mistakes_stop_the_run_at_once(train, tmp_path, override, message):
    with pytest.raises(InputError, match=message):
        train(override)
    assert not (tmp_path / "run").exists()


def test_every_encoder_works_under_every_model(train, table, peptides, tmp_path):
    names = sorted(set(ENCODERS) - {"esm2"})
    assert {path.stem for path in CONFIGS.glob("encoder/*")} == set(ENCODERS)
    peptides.assign(sequence=peptides["sequence"].str[:15]).to_csv(tmp_path / "peptides.csv")
    quick = ["folds=[0]", "model.mlp.epochs=1", "model.cpnn.epochs=1", "logger=null"]
    _, results = train(*table[:2], f"encoder=[{','.join(names)}]", *quick)
    assert len(results) == 3 * len(names)
    assert results["auroc"].notna().all()


def test_rows_of_residues_need_one_length_or_an_option(train, table):
    with pytest.raises(InputError, match="length=30 to pad them, or pooling=mean"):
        train(*table[:2], "encoder=one_hot")
    _, results = train(
        *table[:2], "encoder=[one_hot,ctd]", "join_encoders=true", "encoder.one_hot.length=30", "model=svm"
    )
    assert set(results["encoder"]) == {"one_hot+ctd"}


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("modl=svm", "did you mean model"),
        ("model.cpnn.epoch=3", "did you mean model.cpnn.epochs"),
        ("encoder=[ctd,morann]", "did you mean moran"),
        ("data=table", "set data.path="),
    ],
)
def test_a_mistyped_key_names_the_nearest(override, message, tmp_path):
    done = subprocess.run([*TRAIN, override], capture_output=True, text=True, cwd=tmp_path)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert message in done.stderr


@pytest.mark.parametrize(
    "path", sorted(CONFIGS.glob("*/*.yaml")), ids=lambda path: f"{path.parent.name}={path.stem}"
)
def test_every_config_builds(configure, path):
    config = configure(f"{path.parent.name}={path.stem}")
    if path.stem == "esm2":
        config["encoder"]["esm2"]["width"] = 480  # spares asking the hub
    run, reduction = Run(None, config | {"trainer": configure()["trainer"]}), Reduction(**config["reduction"])
    searched = [
        protnn.encoder(each) for each in config.get("search", {}).get("encoders", {}).values() if each
    ]
    encoders = searched or sources.load_encoders(config).values()
    assert [Recipe(run, *model, each, reduction) for each in encoders for model in config["model"].items()]


def test_a_language_model_sees_windows_within_their_proteins(train, language_model, write, tmp_path):
    rng, loop, helix = random.Random(0), "DEKSGTNQRP", "LIVAFG"
    made = [
        "".join(rng.choice(letters) for letters in [loop] * 22 + [helix] * 20 + [loop] * 8) for _ in range(12)
    ]
    path = write("".join(f">p{n}\n{text}\n{'I' * 22}{'M' * 20}{'O' * 8}\n" for n, text in enumerate(made)))
    train(
        "data=annotated",
        f"data.path={path}",
        "data.folds=2",
        "encoder=esm2",
        f"encoder.esm2.model={language_model}",
        "model=svm",
    )
    model = protnn.load(tmp_path / "run/models/esm2-svm-fold0.safetensors")
    row = pd.read_csv(tmp_path / "run/predictions.csv").query("fold == 0 and label == 'helix'").iloc[0]
    whole = protnn.SequenceBatch.from_strings(made[int(row["id"][1:].split("/")[0])])
    pooled = model.encoder.encode_residues(whole, torch.float32).values[22:42].mean(0, keepdim=True)
    assert float(model.from_features(pooled)[0, 1]) == pytest.approx(row["p_helix"], abs=1e-3)
    assert float(HelixScanner(model).log_odds(whole)[32].sigmoid()) == pytest.approx(row["p_helix"], abs=2e-3)
    with pytest.raises(InputError, match="within their proteins"):
        model.predict(row["sequence"])
