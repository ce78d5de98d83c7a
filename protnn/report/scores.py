"""The tables of a comparison, from its results and its held-out predictions."""

from collections.abc import Container, Mapping

import pandas as pd

from protnn.report.resampling import paired_p_values, resampled_scores
from protnn.report.table import Table

# Column: heading, factor and decimals.
_SCORES = {
    "balanced_accuracy": ("Balanced acc. %", 100, 1),
    "accuracy": ("Accuracy %", 100, 1),
    "mcc": ("MCC", 1, 3),
    "auroc": ("AUROC", 1, 3),
    "sensitivity": ("Sensitivity %", 100, 1),
    "specificity": ("Specificity %", 100, 1),
    "r2": ("R²", 1, 3),
    "rmse": ("RMSE", 1, None),
    "mae": ("MAE", 1, None),
    "pearson": ("Pearson", 1, 3),
    "spearman": ("Spearman", 1, 3),
}
_FEWEST_FAMILIES = 10
_MODEL = ["encoder", "model"]


def main_score(columns: Container[str]) -> str:
    return "balanced_accuracy" if "balanced_accuracy" in columns else "r2"


def score_tables(
    data: str,
    results: pd.DataFrame,
    predictions: pd.DataFrame | None,
    published: Mapping[str, Mapping[str, float]] | None = None,
) -> list[Table]:
    """Cross-validation and a test set are never pooled."""
    tables = []
    for tested, title in ((False, f"Scores on {data}"), (True, "Scores on the test set")):
        if len(part := results[(results["fold"] == "test") == tested]):
            tables.append(_scores(title, part, tested))
            if predictions is not None:
                tables.append(
                    _intervals(predictions[(predictions["fold"] == "test") == tested], main_score(part))
                )
    return [*tables, _beside_the_paper(results, published)] if published else tables


def _scores(title: str, results: pd.DataFrame, tested: bool) -> Table:
    shown = {column: look for column, look in _SCORES.items() if column in results}
    timed, count = "fit_seconds" in results, results["fold"].nunique()
    rows = [
        [
            *names,
            *(_spread(folds[column] * factor, decimals) for column, (_, factor, decimals) in shown.items()),
        ]
        + ([f"{folds['fit_seconds'].median():.2f}"] if timed else [])
        for names, folds in results.groupby(_MODEL, sort=False)
    ]
    header = ["Encoder", "Model", *(heading for heading, _, _ in shown.values())] + ["Fit s"] * timed
    note = f"Mean ± standard deviation over {count} held-out folds." if count > 1 else "One held-out fold."
    return Table(title, header, rows, "Trained on all folds." if tested else note, 2)


def _spread(values: pd.Series, decimals: int | None) -> str:
    look = ".3g" if decimals is None else f".{decimals}f"
    return f"{values.mean():{look}}" + f" ± {values.std():{look}}" * (len(values) > 1)


def _intervals(predictions: pd.DataFrame, score: str) -> Table:
    heading, factor, decimals = _SCORES[score]
    if (families := predictions["family"].nunique()) < _FEWEST_FAMILIES:
        return Table(
            "Confidence", ["Families held out"], [[str(families)]], "Too few for intervals or tests."
        )
    draws = resampled_scores(predictions) * factor
    best = draws.iloc[0].fillna(float("-inf")).idxmax()
    p_values = paired_p_values(draws, best)

    def interval(values: pd.Series) -> list[str]:
        low, high = values.iloc[1:].quantile([0.025, 0.975])
        return [f"{values.iloc[0]:.{decimals}f}", f"{low:.{decimals}f} to {high:.{decimals}f}"]

    header = ["Encoder", "Model", heading, "95% interval"]
    rows = [[*names, *interval(draws[names])] for names in draws]
    note = "All those predictions pooled, with whole families resampled."
    if len(rows) > 1:
        header += ["Behind the best", "95% interval", "p"]
        for row, names in zip(rows, draws, strict=True):
            behind = interval(draws[best] - draws[names])
            row += ["-"] * 3 if names == best else [*behind, f"{p_values[names]:.3f}"]
        note += " The test is paired, with Holm's correction."
    return Table("Confidence", header, rows, note, 2)


def _beside_the_paper(results: pd.DataFrame, published: Mapping[str, Mapping[str, float]]) -> Table:
    rows = []
    for (encoder, model), folds in results.groupby(_MODEL, sort=False):
        ours = folds["training_error"], 1 - folds["accuracy"], 1 - folds["balanced_accuracy"]
        paper = published.get(encoder, {}) if model == "cpnn" else {}
        theirs = (str(paper.get(part, "-")) for part in ("training_error", "test_error"))
        rows.append([encoder, model, *(f"{100 * errors.mean():.2f}" for errors in ours), *theirs])
    header = ["Encoder", "Model", "Training", "Test", "Test, balanced", "Paper: training", "Paper: test"]
    note = (
        "The paper's proteins, map size, minimum correction and DIM assignment are not available, so ours stand "
        "in for them.\nIts cut leaves helices their own length, so a model must beat the length baseline to show "
        "that it learned anything else."
    )
    return Table("Errors in %, beside Roy Choudhury, Zhukov & Novič (2013)", header, rows, note, 2)
