"""Pictures of the data and of held-out predictions."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import torch
from matplotlib.figure import Figure
from sklearn.decomposition import PCA
from sklearn.metrics import auc, roc_curve
from torch import Tensor

from protnn.report.style import colour, literal, panels

_MOST_POINTS = 5000


def pca_scatter(features: Mapping[str, Tensor], labels: Tensor, classes: Sequence[str]) -> Figure:
    figure, axes = panels(len(features), 2, 4.6, 3.9)
    shown = torch.randperm(len(labels), generator=torch.Generator().manual_seed(0))[:_MOST_POINTS]
    for each, (name, values) in zip(axes, features.items(), strict=True):
        pca = PCA(2, random_state=0).fit(values.numpy())
        for index, label in enumerate(classes):
            points = (values[shown[labels[shown] == index]].numpy() - pca.mean_) @ pca.components_.T
            each.scatter(*points.T, s=6, alpha=0.45, linewidths=0, color=colour(index), label=literal(label))
        first, second = pca.explained_variance_ratio_
        each.set(title=name, xlabel=f"PC 1 ({first:.1%} of the variance)", ylabel=f"PC 2 ({second:.1%})")
        each.legend(frameon=False, markerscale=3)
    return figure


def roc_curves(predictions: pd.DataFrame, positive: str) -> Figure:
    by_encoder = predictions.groupby("encoder", sort=False)
    figure, axes = panels(len(by_encoder), 2, 4.6, 3.9)
    for each, (encoder, rows) in zip(axes, by_encoder, strict=True):
        each.plot([0, 1], [0, 1], color="0.8", linewidth=1)
        for index, (model, held_out) in enumerate(rows.groupby("model", sort=False)):
            false, true, _ = roc_curve(held_out["label"] == positive, held_out[f"p_{positive}"])
            dashes, label = ("-", "--", ":", "-.")[index % 4], f"{literal(model)} ({auc(false, true):.3f})"
            each.plot(false, true, dashes, color=colour(index), label=label)
        each.set(title=encoder, xlabel="1 - specificity", ylabel="sensitivity")
        each.legend(frameon=False, loc="lower right", title="model (area)")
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
