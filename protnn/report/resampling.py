"""The bootstrap behind confidence intervals and paired tests.

Relatives succeed and fail together, so it is families that are drawn, and every model meets the same draws.
"""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

DRAWS = 4000
_MOST_UNITS = (
    2000  # more families than this are dealt at random into so many hands, which keeps their variance
)


def resampled_scores(predictions: pd.DataFrame) -> pd.DataFrame:
    """Balanced accuracy or R², with a column for each encoder and model. The first row is the data itself."""
    rng, family = np.random.default_rng(0), pd.factorize(predictions["family"], sort=True)[0]
    units = min(_MOST_UNITS, family.max() + 1)
    table = predictions.assign(unit=rng.permutation(family.max() + 1)[family] % units)
    weights = np.vstack([np.ones(units), rng.multinomial(units, np.full(units, 1 / units), DRAWS)])
    score = _balanced_accuracy if predictions["label"].dtype == "category" else _r2
    with np.errstate(divide="ignore", invalid="ignore"):
        by_model = table.groupby(["encoder", "model"], sort=False)
        return pd.DataFrame({names: score(rows, weights) for names, rows in by_model})


def _totals(rows: pd.DataFrame, values: Any, weights: NDArray[np.float64]) -> NDArray[np.float64]:
    columns = np.asarray(values, float).reshape(len(rows), -1).T
    return weights @ np.stack([np.bincount(rows["unit"], each, weights.shape[1]) for each in columns], 1)


def _balanced_accuracy(rows: pd.DataFrame, weights: NDArray[np.float64]) -> NDArray[np.float64]:
    members = pd.get_dummies(rows["label"]).to_numpy()
    right = members & (rows["label"] == rows["prediction"]).to_numpy()[:, None]
    return np.nanmean(_totals(rows, right, weights) / _totals(rows, members, weights), 1)


def _r2(rows: pd.DataFrame, weights: NDArray[np.float64]) -> NDArray[np.float64]:
    labels, errors = rows["label"] - rows["label"].mean(), rows["label"] - rows["prediction"]
    count, total, squares, error = _totals(rows, np.c_[labels**0, labels, labels**2, errors**2], weights).T
    variance = squares - total**2 / count
    return np.where(variance > 1e-9 * squares, 1 - error / variance, np.nan)


def paired_p_values(draws: pd.DataFrame, best: Hashable) -> "pd.Series[float]":
    """Two-sided, for each model against the best, with Holm's correction."""
    gaps = draws.drop(columns=[best]).rsub(draws[best], axis=0).iloc[1:]
    raw = (2 * (1 + np.minimum((gaps <= 0).sum(), (gaps >= 0).sum())) / (1 + gaps.count())).sort_values()
    return (raw * np.arange(len(raw), 0, -1)).cummax().clip(upper=1)
