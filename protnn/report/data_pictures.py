"""Pictures of the training samples, and of the maps that were trained on them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
from matplotlib.figure import Figure
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.manifold import smacof
from torch import Tensor

from protnn.errors import InputError, check_choice
from protnn.functional.alignment import Aligner
from protnn.nn import CounterPropagation, Standardise
from protnn.pipelines import SequenceModel
from protnn.report import map_plots
from protnn.report.page import Picture
from protnn.report.style import colour, literal, marker, panels

_MOST_POINTS, _MOST_MDS_POINTS, _MOST_ALIGNED_RESIDUES = 5000, 400, 100_000


def check_report(settings: Mapping[str, Any]) -> None:
    if settings["mds"] is not None:
        check_choice("distance for MDS", settings["mds"], ("features", "alignment"))
    shares = settings["learning_curve"] or []
    if not isinstance(shares, list) or not all(0 < share <= 1 for share in shares):
        raise InputError(f"report.learning_curve is a list of shares up to 1, not {shares}")


@dataclass(frozen=True)
class Exhibit:
    """`models`, by encoder and model, were trained on `samples`, whose `features` are by encoder."""

    samples: pd.DataFrame
    features: Mapping[str, Tensor]
    models: Mapping[tuple[str, str], SequenceModel]

    def pictures(self, mds: str | None) -> Iterator[Picture]:
        shown = np.random.default_rng(0).permutation(len(self.samples))[:_MOST_POINTS]
        yield Picture("PCA", "The unscaled features of the training samples.", self._pca(shown))
        if mds:
            shown = shown[:_MOST_MDS_POINTS]
            if mds == "alignment":
                residues = self.samples["sequence"].iloc[shown].str.len().cumsum()
                shown = shown[: max(3, (residues <= _MOST_ALIGNED_RESIDUES).sum())]
            basis = "local alignment" if mds == "alignment" else "their standardised features"
            yield Picture("MDS", f"{len(shown)} training samples, placed by {basis}.", self._mds(shown, mds))
        for (encoder, name), model in self.models.items():
            if model.kohonen is not None:
                yield from self._map(f"{encoder}, {name}", model.cpu(), model.prepare(self.features[encoder]))

    def _pca(self, rows: NDArray[np.intp]) -> Figure:
        places = {}
        for name, values in self.features.items():
            padded = (
                torch.nn.functional.pad(values[rows], (0, 1)).double().numpy()
            )  # there may be one feature
            with np.errstate(invalid="ignore"):
                pca = PCA(2, random_state=0).fit(padded)
            first, second = np.nan_to_num(pca.explained_variance_ratio_)
            places[name] = (
                pca.transform(padded),
                f"PC 1 ({first:.1%} of the variance)",
                f"PC 2 ({second:.1%})",
            )
        return self._scatter(rows, places)

    def _mds(self, rows: NDArray[np.intp], basis: str) -> Figure:
        if basis == "alignment":
            distances = {basis: 1 - Aligner(mode="local").similarity(self._sequences(rows))}
        else:
            scaled = {
                name: Standardise(x.shape[1]).fit(x)(x[rows]).double() for name, x in self.features.items()
            }
            distances = {
                name: torch.cdist(x, x, compute_mode="donot_use_mm_for_euclid_dist")
                for name, x in scaled.items()
            }
        return self._scatter(
            rows, {name: (_embed(each.numpy()), "MDS 1", "MDS 2") for name, each in distances.items()}
        )

    def _sequences(self, rows: NDArray[np.intp]) -> list[str]:
        return self.samples["sequence"].iloc[rows].tolist()

    def _scatter(self, rows: NDArray[np.intp], places: Mapping[str, tuple[NDArray[Any], str, str]]) -> Figure:
        figure, axes = panels(len(places), 2, 4.6, 3.9)
        labels = self.samples["label"].iloc[rows]
        look: dict[str, Any] = {"s": 7 if len(rows) > 500 else 16, "linewidths": 0}
        for each, (name, (points, across, up)) in zip(axes, places.items(), strict=True):
            each.set(title=literal(name[:50]), xlabel=across, ylabel=up)
            if labels.dtype != "category":
                figure.colorbar(each.scatter(points[:, 0], points[:, 1], c=labels, **look), label="label")
                continue
            for index, label in enumerate(labels.cat.categories):
                style: dict[str, Any] = {
                    "color": colour(index),
                    "marker": marker(index),
                    "alpha": 0.55,
                    **look,
                }
                each.scatter(*points[labels == label].T, **style)
            if len(labels.cat.categories) <= 16:
                each.legend(
                    each.collections, map(literal, labels.cat.categories), frameon=False, markerscale=2
                )
        return figure

    def _map(self, title: str, model: SequenceModel, x: Tensor) -> Iterator[Picture]:
        layer, labels = model.kohonen, self.samples["label"]
        assert layer is not None
        winners = layer(x)
        yield Picture(
            f"Top map and U-matrix: {title}",
            "The map trained on all training samples, with each neuron coloured by those it wins. "
            f"Quantisation error {layer.quantisation_error(x):.3g}, "
            f"topographic error {layer.topographic_error(x):.1%}, dead neurons {layer.dead_share(x):.1%}.",
            map_plots.top_map_and_u_matrix(layer, winners, labels),
        )
        if isinstance(model.network, CounterPropagation):
            outputs = model.network.grossberg.weight
            name = (
                model.classes[-1]
                if len(model.classes) == 2
                else "the strongest class"
                if model.classes
                else "the value"
            )
            drive, measure = (
                _correlations(layer.weight[winners], outputs[winners]),
                f"correlation with {name}",
            )
            caption = "How closely each feature's weight follows the map's answer, over the training samples."
        else:
            drive = (1 - (x - layer.weight[winners]).square().mean(0) / x.var(0, correction=0)).nan_to_num(
                0, 0, 0
            )
            measure, caption = "share of variance kept", "The features that the map's neurons reproduce best."
        leading = drive.abs().argsort(descending=True)[: map_plots.MOST_PLANES].tolist()
        names = [model.feature_names[index] for index in leading]
        yield Picture(
            f"What drives the map: {title}", caption, map_plots.drivers(names, drive[leading], measure)
        )
        weights = layer.weight if model.reduction else model.scaling.undo(layer.weight)
        yield Picture(
            f"Weight planes: {title}",
            "Those features across the same map" + ("." if model.reduction else ", in their own units."),
            map_plots.weight_planes(layer.grid, weights[:, leading], names),
        )


def _correlations(features: Tensor, outputs: Tensor) -> Tensor:
    """With the last output, or among more than two, with whichever each feature follows most."""
    x, y = (torch.nn.functional.normalize(each - each.mean(0), dim=0) for each in (features, outputs))
    return x.T @ y[:, -1] if y.shape[1] <= 2 else (x.T @ y).amax(1)


def _embed(distances: NDArray[np.float64]) -> NDArray[np.float64]:
    if not distances.any():
        return np.zeros((len(distances), 2))
    start = PCA(2, random_state=0).fit_transform(distances)
    return smacof(distances, init=start, n_init=1, max_iter=100, eps=1e-5, normalized_stress=False)[0]
