import numpy as np
import pandas as pd
import pytest

import protnn

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")
QUICK = ["experiment=auto", "search.trials=8", "data.folds=3"]


def test_only_the_choice_meets_the_test_set_which_has_no_say(train, table, peptides, tmp_path):
    peptides[:180].to_csv(tmp_path / "peptides.csv", index=False)
    test = peptides[180:]
    for name, rows in (
        ("true", test),
        ("spoiled", test.assign(label="oily", sequence=test["sequence"].str[::2])),
    ):
        rows.to_csv(tmp_path / f"{name}.csv", index=False)
        train(*table[:2], *QUICK, f"data.test_path={tmp_path / name}.csv", name=name, report=name == "true")
    assert len({(tmp_path / name / "search.csv").read_text() for name in ("true", "spoiled")}) == 1
    assert len(pd.read_csv(tmp_path / "true/search.csv")) == 8
    found = pd.read_csv(tmp_path / "true/predictions.csv", keep_default_na=False)
    assert found["id"].tolist() == test["id"].tolist()
    assert (found["label"] == found["prediction"]).mean() > 0.85
    assert (
        protnn.load(tmp_path / "true/models/auto.safetensors").predict(test["sequence"])
        == found["prediction"].tolist()
    )


def test_a_search_for_a_regression(train, table):
    assert train(*table[:2], *QUICK, "data.label_column=potency", "model=svm")[1]["r2"].item() > 0.5


@pytest.mark.parametrize(
    "how", [[*QUICK, "folds=null", "model=svm"], ["reduction=forward", "encoder=dipeptide"]]
)
def test_shuffled_labels_score_at_chance(train, table, peptides, tmp_path, how):
    """Selecting 20 of 400 features on all rows first would score about 70% here."""
    peptides.assign(label=np.random.default_rng(0).permutation(243) % 2).to_csv(
        tmp_path / "peptides.csv", index=False
    )
    scores = train(*table[:2], *how)[1].groupby("model")["balanced_accuracy"].mean()
    assert scores.between(0.4, 0.6).all()  # three standard errors
