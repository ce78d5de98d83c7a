import random

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn import metrics

import protnn
from protnn import InputError
from protnn.training.families import Relatedness, assign_folds
from protnn.training.user_data import UserData

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")


def samples(path, **settings):
    return UserData("table", str(path), **settings).samples(seed=0)


def test_many_classes_from_a_table_to_a_usable_model(train, table, peptides, tmp_path, command):
    peptides[200:].to_excel(tmp_path / "test.xlsx", index=False)
    peptides[:200].to_csv(tmp_path / "peptides.csv", index=False)
    tables, results = train(
        *table, f"data.test_path={tmp_path / 'test.xlsx'}", "report.mds=alignment", report=True
    )
    assert results.query("fold == 'test'")["accuracy"].min() > 0.85
    assert ["of class None", "66"] in tables[0].rows
    page = (tmp_path / "run/report.html").read_text()
    assert all(title in page for title in ("Learning curves", "MDS", "What drives the map", "95% interval"))

    saved = pd.read_csv(tmp_path / "run/predictions.csv", keep_default_na=False).query(
        "fold == 'test' and model == 'cpnn'"
    )
    model = tmp_path / "run/models/composition-cpnn.safetensors"
    command("predict", tmp_path / "test.xlsx", "--model", model, "-o", tmp_path / "new.csv")
    found = pd.read_csv(tmp_path / "new.csv", keep_default_na=False)
    assert list(found) == ["id", "prediction", "p_None", "p_basic", "p_oily", "row", "column"]
    assert found["prediction"].tolist() == saved["prediction"].tolist()
    np.testing.assert_allclose(found["p_oily"], saved["p_oily"], atol=1e-5)
    assert (protnn.load(model).places(saved["sequence"]) + 1).tolist() == found[
        ["row", "column"]
    ].values.tolist()


def test_regression(train, table, tmp_path):
    _, results = train(*table, "data.label_column=potency", "folds=[0,1]", "report.mds=features", report=True)
    assert results["r2"].min() > 0.6
    predictions = pd.read_csv(tmp_path / "run/predictions.csv").query("fold == 1 and model == 'svm'")
    truth, guess = predictions["label"], predictions["prediction"]
    expected = {
        "r2": metrics.r2_score(truth, guess),
        "rmse": metrics.root_mean_squared_error(truth, guess),
        "mae": metrics.mean_absolute_error(truth, guess),
        "pearson": truth.corr(guess),
        "spearman": truth.corr(guess, "spearman"),
    }
    row = results.query("fold == '1' and model == 'svm'").iloc[0]
    assert row[list(expected)].to_dict() == pytest.approx(expected, rel=1e-3)
    model = protnn.load(tmp_path / "run/models/composition-svm-fold1.safetensors")
    assert model.predict(predictions["sequence"]) == pytest.approx(guess.tolist(), rel=1e-5)


def test_a_fasta_file_for_each_class(peptides, write, tmp_path):
    paths = {}
    for part, rows in (("train", peptides[:200]), ("test", peptides[200:])):
        for name, chosen in (("toxic", rows["label"] == "oily"), ("non-toxic", rows["label"] != "oily")):
            text = "".join(f">{row.id}\n{row.sequence}\n" for row in rows[chosen].itertuples())
            paths.setdefault(part, []).append(str(write(text, f"{part}.{name.replace('-', '')}.fa")))
    found = UserData("fasta", paths["train"], paths["test"][::-1]).samples(seed=0)
    assert found.classes == ["nontoxic", "toxic"]
    assert (
        found.table.set_index("id")["label"][["p0", "p1", "p240", "p241"]].tolist()
        == ["toxic", "nontoxic"] * 2
    )
    assert UserData("fasta", dict(zip("ba", paths["train"], strict=True)), positive="a").samples(
        0
    ).classes == ["b", "a"]
    with pytest.raises(InputError, match="a file for each class"):
        UserData("fasta", paths["train"][0]).samples(0)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["a", "", "b"], "row 3 has no label"),
        (["Yes", "yes", "no"], "one class"),
        (["1.5", ">100", "2.5"], "row 3: '>100' is not a number"),
        (["a", "a", "a"], "found 1 classes"),
    ],
)
def test_doubtful_labels_are_named(write, cells, message):
    text = "sequence,label\n" + "".join(f"MKTAY{'L' * n},{cell}\n" for n, cell in enumerate(cells))
    with pytest.raises(InputError, match=message):
        samples(write(text, "doubtful.csv"))


def test_a_spreadsheets_table_gives_the_clean_ones_samples(peptides, tmp_path, write):
    peptides.to_csv(tmp_path / "clean.csv", index=False)
    rows = peptides.rename(columns=lambda name: f" {name.upper()} ").to_csv(sep=";", decimal=",", index=False)
    messy = write(f"Données;;;\n;;;\n{rows};;;\n".replace("\n", "\r\n").encode("cp1252"), "messy.csv")
    for column in ("label", "potency"):
        pd.testing.assert_frame_equal(
            *(samples(path, label_column=column).table for path in (messy, tmp_path / "clean.csv"))
        )


def mutant(rng, sequence, share):
    changed = set(rng.sample(range(len(sequence)), int(share * len(sequence))))
    return "".join(rng.choice("ACDEFGHIKLMNPQRSTVWY") if i in changed else a for i, a in enumerate(sequence))


@pytest.mark.parametrize(("length", "near", "far"), [(20, 0.15, 0.7), (200, 0.5, 0.97)])
def test_relatives_share_a_family_and_strangers_do_not(length, near, far):
    rng = random.Random(1)
    founders = [mutant(rng, "A" * length, 1) for _ in range(30)]
    others = [mutant(rng, each, share) for share in (near, far) for each in founders]
    families = Relatedness().families(founders + others).reshape(3, 30)
    assert (families[0] == families[1]).all()
    assert len(set(families[[0, 2]].flat)) == 60


def test_folds_keep_families_whole_and_classes_even():
    rng = np.random.default_rng(0)
    families, classes = rng.integers(300, size=1000), rng.random(1000) < 0.2
    table = pd.DataFrame({"family": families, "rare": classes, "fold": assign_folds(families, classes, 5, 0)})
    assert table.groupby("family")["fold"].nunique().max() == 1
    assert np.ptp(table.groupby("fold")["rare"].sum()) <= 3


def test_given_groups_and_the_audit(peptides, tmp_path, write):
    rows = pd.concat([peptides, peptides[:2].assign(id=["q0", "q1"], label="oily")]).assign(
        lab=lambda t: np.arange(len(t)) // 7
    )
    rows.to_csv(tmp_path / "train.csv", index=False)
    rows[:3].to_csv(tmp_path / "test.csv", index=False)
    clusters = write("".join(f"rep{row.lab}\t{row.id}\n" for row in rows.itertuples()), "clusters.tsv")
    for setting in ({"group_column": "LAB"}, {"clusters": str(clusters)}):
        found = samples(tmp_path / "train.csv", test_path=str(tmp_path / "test.csv"), **setting)
        folds = found.table["fold"][: len(rows)]
        assert folds.groupby(rows["lab"].to_numpy()).nunique().max() == 1
        assert folds.groupby(rows["sequence"].to_numpy()).nunique().max() == 1
        counts = dict(found.audit[0].rows)
        assert counts["Duplicates of an earlier sequence"] == "2"
        assert counts["Sequences with conflicting labels"] == "1"
        assert counts["identical to a training sequence"] == "3"


def test_labels_stay_text(train, table, peptides, tmp_path):
    labels = peptides["label"].map({"oily": "=1+1", "basic": "<script>$x_$", "None": "_none"})
    peptides.assign(label=labels, id="@" + peptides["id"]).to_csv(tmp_path / "peptides.csv", index=False)
    train(*table, "model=cpnn", "folds=[0]", report=True)
    assert "<script>" not in (tmp_path / "run/report.html").read_text()
    cells = pd.read_csv(tmp_path / "run/predictions.csv", dtype=str).stack()
    assert not cells.str.match("[=@]").any()


@pytest.mark.parametrize("reduction", ["pca", "factor", "forward", "backward"])
def test_a_reduction_is_saved_with_its_model(train, table, tmp_path, reduction):
    _, results = train(*table, f"reduction={reduction}", "reduction.features=6", "model=svm", "folds=[2]")
    model = protnn.load(tmp_path / "run/models/composition-svm-fold2.safetensors")
    held_out = pd.read_csv(tmp_path / "run/predictions.csv", keep_default_na=False)
    assert model.network.in_features == len(model.feature_names) == 6
    assert model.predict(held_out["sequence"]) == held_out["prediction"].tolist()
    assert results["accuracy"].item() > 0.85


@pytest.mark.parametrize("of", ["neurons", "features"])
def test_clustering_finds_the_kinds(train, table, peptides, tmp_path, of):
    peptides[["id", "sequence"]].to_csv(tmp_path / "peptides.csv", index=False)
    train(*table, "experiment=cluster", "clusters.count=3", f"clusters.of={of}", report=of == "neurons")
    found = pd.read_csv(tmp_path / "run/predictions.csv", dtype={"prediction": str})
    assert metrics.adjusted_rand_score(peptides["label"], found["prediction"]) > 0.8
    model = protnn.load(tmp_path / "run/models/composition-som.safetensors")
    assert model.predict(peptides["sequence"]) == found["prediction"].tolist()
    assert torch.equal(model.places(peptides["sequence"])[:, 0] + 1, torch.tensor(found["row"]))


@pytest.mark.parametrize(
    "pair", ["not_binder binder", "NotAMP AMP", "- +", "low high", "FALSE TRUE", "unstable stable", "2 10"]
)
def test_the_positive_class_is_the_expected_one_and_is_named(peptides, tmp_path, pair):
    negative, positive = pair.split()
    peptides[:20].assign(label=[positive, negative] * 10).to_csv(tmp_path / "two.csv", index=False)
    found = samples(tmp_path / "two.csv")
    assert found.classes == [negative, positive]
    assert (
        f"column label (data.label_column), read as classes (data.task).\nThe positive class is {positive} "
        in found.audit[0].note
    )
    assert samples(tmp_path / "two.csv", positive=negative.title()).classes == [positive, negative]


def test_a_rare_class_is_in_every_fold(train, table, peptides, tmp_path):
    peptides[:30].assign(label=[1] * 3 + [0] * 27).to_csv(tmp_path / "peptides.csv", index=False)
    peptides[30:40].assign(label=0).to_csv(tmp_path / "test.csv", index=False)
    with pytest.warns(protnn.InputWarning, match="only 3 families"):
        results = train(*table, "model=svm", f"data.test_path={tmp_path / 'test.csv'}")[1]
    assert results["balanced_accuracy"].isna().tolist() == [False, False, False, True]


def test_a_test_set_need_not_have_every_class(peptides, write):
    def file(name, rows):
        return str(write("\n".join(rows["sequence"]), name))

    training = [
        file(f"{name}.fa", peptides[n:60:3]) for n, name in enumerate(["type_a", "non_type_a", "other"])
    ]
    found = UserData("fasta", training, file("new_non_type_a.fa", peptides[60:65])).samples(0)
    assert set(found.table["label"][60:]) == {"non_type_a"}
    assert len(UserData("fasta", {"x": training[:2], "y": training[2]}).samples(0).table) == 60
