"""What a comparison shows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import pandas as pd
from torch import Tensor

from protnn.nn import CounterPropagation
from protnn.pipelines import SequenceClassifier
from protnn.report import map_plots, score_plots
from protnn.report.page import Picture, render_page
from protnn.report.table import Table

# Column: heading, factor and decimals.
_SCORES = {
    "balanced_accuracy": ("Balanced acc. %", 100, 1),
    "accuracy": ("Accuracy %", 100, 1),
    "mcc": ("MCC", 1, 3),
    "auroc": ("AUROC", 1, 3),
    "sensitivity": ("Sensitivity %", 100, 1),
    "specificity": ("Specificity %", 100, 1),
}


@dataclass(frozen=True)
class Comparison:
    """A finished comparison. `models`, by encoder and model, were trained on `features` and `labels`."""

    data: str
    results: pd.DataFrame
    predictions: pd.DataFrame
    models: Mapping[tuple[str, str], SequenceClassifier]
    features: Mapping[str, Tensor]
    labels: Tensor
    published: Mapping[str, Mapping[str, float]] | None = None


def comparison_tables(comparison: Comparison) -> list[Table]:
    by_model = list(comparison.results.groupby(["encoder", "model"], sort=False))
    rows = [
        [
            *names,
            *(_spread(folds[column] * factor, decimals) for column, (_, factor, decimals) in _SCORES.items()),
            f"{folds['fit_seconds'].median():.2f}",
        ]
        for names, folds in by_model
    ]
    header = ["Encoder", "Model", *(heading for heading, _, _ in _SCORES.values()), "Fit s"]
    count = comparison.results["fold"].nunique()
    note = f"Mean ± standard deviation over {count} held-out folds; median fit time."
    tables = [
        Table(f"Scores on {comparison.data}", header, rows, note if count > 1 else "One held-out fold.", 2)
    ]
    if comparison.published:
        tables.append(_beside_the_paper(by_model, comparison.published))
    return tables


def _spread(values: pd.Series, decimals: int) -> str:
    return f"{values.mean():.{decimals}f}" + f" ± {values.std():.{decimals}f}" * (len(values) > 1)


def _beside_the_paper(
    by_model: list[tuple[tuple[str, str], pd.DataFrame]], published: Mapping[str, Mapping[str, float]]
) -> Table:
    rows = []
    for (encoder, model), folds in by_model:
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


def comparison_page(comparison: Comparison) -> str:
    title = f"protnn: comparison on {comparison.data}"
    return render_page(title, comparison_tables(comparison), list(_pictures(comparison)))


def _pictures(comparison: Comparison) -> Iterator[Picture]:
    predictions, labels = comparison.predictions, comparison.labels
    classes = list(predictions["label"].cat.categories)
    pooled = "All held-out predictions, pooled over the folds."
    yield Picture("ROC curves", pooled, score_plots.roc_curves(predictions, classes[-1]))
    yield Picture("Confusion matrices", pooled, score_plots.confusion_matrices(predictions, classes))
    scatter = score_plots.pca_scatter(comparison.features, labels, classes)
    yield Picture("PCA", "The unscaled features of the training samples.", scatter)
    for (encoder, name), model in comparison.models.items():
        if not isinstance(model.network, CounterPropagation):
            continue
        layer, x = model.network.kohonen, model.scaling(comparison.features[encoder])
        yield Picture(
            f"Top map and U-matrix: {encoder}, {name}",
            "The map trained on all folds, with each neuron coloured by the classes it wins. "
            f"Quantisation error {layer.quantisation_error(x):.3g}, "
            f"topographic error {layer.topographic_error(x):.1%}, dead neurons {layer.dead_share(x):.1%}.",
            map_plots.top_map_and_u_matrix(layer, x, labels, classes),
        )
        weights = layer.weight * model.scaling.deviation + model.scaling.mean
        yield Picture(
            f"Weight planes: {encoder}, {name}",
            f"Each feature across the same map, in its own units (at most the {map_plots.MOST_PLANES} that vary most).",
            map_plots.weight_planes(layer.grid, weights, model.encoder.feature_names),
        )
