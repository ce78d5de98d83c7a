import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import protnn
from protnn.sklearn import CPNNClassifier, CPNNRegressor, SequenceEncoder


@parametrize_with_checks([CPNNClassifier(), CPNNRegressor()])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_a_search_over_encoder_options_and_the_map():
    rng = np.random.default_rng(0)
    letters = list("ACDEFGHIKLMNPQRSTVWY")
    sequences = ["".join(rng.choice(letters, 2)) * 8 for _ in range(40)]
    sequences += ["".join(rng.choice(letters, 16)) for _ in range(40)]
    table, labels = pd.DataFrame({"peptide": sequences}), ["repeat"] * 40 + ["random"] * 40
    pipeline = make_pipeline(SequenceEncoder("coupling"), StandardScaler(), CPNNClassifier(random_state=0))
    grid = {"sequenceencoder__options__max_lag": [1, 2], "cpnnclassifier__grid": [(6, 6)]}
    search = GridSearchCV(pipeline, grid, cv=3).fit(table, labels)
    assert search.best_params_["sequenceencoder__options__max_lag"] == 2
    assert search.best_score_ > 0.95


@pytest.mark.parametrize("name", ["one_hot", "ctd+dim"])
def test_pandas_output(name):
    column = pd.Series(["MKT", "NAN"], index=["b", "a"])
    table = SequenceEncoder(name).set_output(transform="pandas").fit_transform(column)
    module = protnn.encoder(name).for_lengths([3])
    assert (table.index.tolist(), table.columns.tolist()) == (["b", "a"], module.feature_names)
    assert np.array_equal(table, module(column))
