"""The report of a comparison, a search or a clustering."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from protnn.report import score_plots
from protnn.report.data_pictures import Exhibit
from protnn.report.page import Picture, render_page
from protnn.report.table import Table

_MOST_CLASSES_DRAWN = 20


@dataclass(frozen=True)
class Comparison:
    """`curves` has a row for each point of a learning curve. `mds` names the distances to plot by, if any."""

    data: str
    tables: list[Table]
    predictions: pd.DataFrame | None = None
    curves: pd.DataFrame | None = None
    exhibit: Exhibit | None = None
    mds: str | None = None


def comparison_page(comparison: Comparison) -> str:
    return render_page(f"protnn: {comparison.data}", comparison.tables, _pictures(comparison))


def _pictures(comparison: Comparison) -> Iterator[Picture]:
    if comparison.predictions is not None:
        for tested, rows in comparison.predictions.groupby(comparison.predictions["fold"] == "test"):
            yield from _score_pictures(rows, "The test set." if tested else "All held-out folds, pooled.")
    if comparison.curves is not None:
        for axis, points in comparison.curves.groupby("axis", sort=False):
            if axis == "samples":
                caption = "The score on the first fold, after training on part of the others."
                yield Picture("Learning curves", caption, score_plots.curves_over_samples(points))
            else:
                yield Picture("Training", "The first fold's epochs.", score_plots.curves_over_epochs(points))
    if comparison.exhibit is not None:
        yield from comparison.exhibit.pictures(comparison.mds)


def _score_pictures(predictions: pd.DataFrame, caption: str) -> Iterator[Picture]:
    if predictions["label"].dtype != "category":
        yield Picture("Predicted and true values", caption, score_plots.predicted_against_true(predictions))
        return
    classes = list(predictions["label"].cat.categories)
    if predictions["label"].nunique() > 1:
        positive = (
            f"{classes[-1]} is the positive class" if len(classes) == 2 else "Each class against the rest"
        )
        yield Picture("ROC curves", f"{caption} {positive}.", score_plots.roc_curves(predictions, classes))
    if len(classes) <= _MOST_CLASSES_DRAWN:
        yield Picture("Confusion matrices", caption, score_plots.confusion_matrices(predictions, classes))
