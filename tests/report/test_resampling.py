import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import balanced_accuracy_score, r2_score

from protnn.report.resampling import paired_p_values, resampled_scores


def predictions(model, labels, guesses, families):
    return pd.DataFrame(
        {"encoder": "e", "model": model, "label": labels, "prediction": guesses, "family": families}
    )


def classes(values):
    return pd.Categorical(values, [0, 1])


@pytest.mark.parametrize("count", [400, 8000])
def test_the_interval_is_the_binomial_one_and_copies_do_not_narrow_it(count):
    rng, labels = np.random.default_rng(0), np.arange(count) % 2
    guesses = labels ^ (rng.random(count) < 0.2)
    table = predictions("m", classes(labels), classes(guesses), np.arange(count))
    for rows in (table, pd.concat([table] * 5, ignore_index=True)):
        draws = resampled_scores(rows)["e", "m"]
        assert draws[0] == pytest.approx(balanced_accuracy_score(labels, guesses))
        assert draws[1:].std() == pytest.approx((0.2 * 0.8 / count) ** 0.5, rel=0.1)


def test_r2():
    labels = 1e6 + np.random.default_rng(0).normal(size=(2, 50)).cumsum(0)
    assert resampled_scores(predictions("m", *labels, np.arange(50))).iloc[0, 0] == pytest.approx(
        r2_score(*labels)
    )


def test_the_paired_test_is_close_to_mcnemars():
    labels, index = np.arange(600) % 2, np.arange(600)
    wrong = {"a": index < 100, "b": (index >= 20) & (index < 134)}
    table = pd.concat(
        [predictions(m, classes(labels), classes(labels ^ w), index) for m, w in wrong.items()],
        ignore_index=True,
    )
    found = paired_p_values(resampled_scores(table), ("e", "a"))
    assert found["e", "b"] == pytest.approx(stats.binomtest(20, 54).pvalue, abs=0.025)
