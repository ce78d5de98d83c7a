"""Pictures of held-out predictions and of learning."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from sklearn.metrics import auc, roc_curve

from protnn.report.style import colour, dashes, literal, marker, panels

_MOST_POINTS = 5000


def roc_curves(predictions: pd.DataFrame, classes: Sequence[str]) -> Figure:
    by_encoder = predictions.groupby("encoder", sort=False)
    figure, axes = panels(len(by_encoder), 2, 4.6, 3.9)
    positives = classes[1:] if len(classes) == 2 else classes
    for each, (encoder, rows) in zip(axes, by_encoder, strict=True):
        each.plot([0, 1], [0, 1], color="0.8", linewidth=1)
        for index, (model, held_out) in enumerate(rows.groupby("model", sort=False)):
            members = np.concatenate([held_out["label"] == name for name in positives])
            false, true, _ = roc_curve(members, np.concatenate([held_out[f"p_{name}"] for name in positives]))
            label = f"{literal(model)} ({auc(false, true):.3f})"
            each.plot(false, true, dashes(index), color=colour(index), label=label)
        each.set(title=literal(encoder), xlabel="1 - specificity", ylabel="sensitivity")
        each.legend(frameon=False, loc="lower right", title="model (area)")
    return figure


def predicted_against_true(predictions: pd.DataFrame) -> Figure:
    by_model = predictions.groupby(["encoder", "model"], sort=False)
    figure, axes = panels(len(by_model), 3, 3.1, 3)
    for each, (names, rows) in zip(axes, by_model, strict=True):
        shown = rows.sample(min(len(rows), _MOST_POINTS), random_state=0)
        each.scatter(shown["label"], shown["prediction"], s=7, alpha=0.5, linewidths=0, color=colour(0))
        each.axline((shown["label"].mean(),) * 2, slope=1, color="0.6", linewidth=1)
        each.set(title=literal(", ".join(names)), xlabel="true", ylabel="predicted")
    return figure


def curves_over_samples(points: pd.DataFrame) -> Figure:
    by_encoder = points.groupby("encoder", sort=False)
    figure, axes = panels(len(by_encoder), 2, 4.6, 3.2)
    for each, (encoder, rows) in zip(axes, by_encoder, strict=True):
        for index, (model, curve) in enumerate(rows.groupby("model", sort=False)):
            style = dashes(index) + marker(index)
            each.plot(curve["x"], curve["y"], style, color=colour(index), label=literal(model))
        score = rows["curve"].iloc[0].replace("_", " ").replace("r2", "R²")
        each.set(title=literal(encoder), xlabel="training samples", ylabel=score)
        each.legend(frameon=False)
    return figure


def curves_over_epochs(points: pd.DataFrame) -> Figure:
    by_model = points.groupby(["encoder", "model"], sort=False)
    figure, axes = panels(len(by_model), 4, 2.6, 2.4)
    for each, (names, rows) in zip(axes, by_model, strict=True):
        for index, (name, curve) in enumerate(rows.groupby("curve", sort=False)):
            each.plot(
                curve["x"], curve["y"], dashes(index), color=colour(index), label=name.replace("_", " ")
            )
        each.set(title=literal(", ".join(names)), xlabel="epoch")
        each.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        each.legend(frameon=False, fontsize=8)
    return figure


def confusion_matrices(predictions: pd.DataFrame, classes: Sequence[str]) -> Figure:
    by_model = predictions.groupby(["encoder", "model"], sort=False)
    side = 1.8 + 0.55 * len(classes)
    figure, axes = panels(len(by_model), 3, side + 0.15, side - 0.2)
    for each, ((encoder, model), rows) in zip(axes, by_model, strict=True):
        counts = rows.groupby(["label", "prediction"], observed=False).size().unstack().to_numpy()
        shares = counts / counts.sum(1, keepdims=True).clip(1)
        each.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for (row, column), share in np.ndenumerate(shares):
            ink = "white" if share > 0.55 else "black"
            each.text(
                column, row, f"{counts[row, column]:,}\n{share:.1%}", ha="center", va="center", color=ink
            )
        each.set_xticks(range(len(classes)), map(literal, classes))
        each.set_yticks(range(len(classes)), map(literal, classes))
        each.set(title=literal(f"{encoder}, {model}"), xlabel="predicted", ylabel="true")
    return figure
