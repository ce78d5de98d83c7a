"""The run without labels: a Kohonen map, k-means clusters and their pictures."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd
import torch
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score
from torch import Tensor

from protnn.errors import InputError, check_whole
from protnn.nn import ClusterMap
from protnn.pipelines import SequenceModel
from protnn.report.comparison import Comparison, comparison_page
from protnn.report.data_pictures import Exhibit, check_report
from protnn.report.table import Table
from protnn.training.recipes import Recipe
from protnn.training.reduction import Reduction
from protnn.training.run import Run
from protnn.training.samples import Samples
from protnn.training.settings import build
from protnn.training.sources import load_encoders, load_samples

_MEASURES = ["silhouette", "quantisation_error", "topographic_error", "dead_share"]


def cluster(run: Run) -> tuple[list[Table], float]:
    """Fill the run's folder. Returns the tables to print, and the silhouette."""
    config, settings = run.config, run.config["clusters"]
    check_report(config["report"])
    check_whole("clusters.count", settings["count"], 2, 1000)
    check_whole("clusters.restarts", settings["restarts"], 1, 10_000)
    if (reduction := build(Reduction, config["reduction"])).needs_labels:
        raise InputError(f"{reduction.name} selection needs labels; cluster with reduction=pca or factor")
    given = load_samples(config, needs_labels=False)
    names = [str(index + 1) for index in range(settings["count"])]
    samples = Samples(
        given.name, given.table.assign(label=pd.Categorical(names[:1] * len(given.table), names))
    )
    ((name, encoder),) = load_encoders({**config, "join_encoders": True}).items()
    encoder = encoder.for_lengths(samples.lengths)
    recipe = Recipe(run, "som", config["map"] | {"kind": "som", "on": settings["of"]}, encoder, reduction)

    with run.working():
        run.check_data(samples.table)
        features = samples.encode(encoder, run.device)
        model = run.model(f"{name}-som", partial(_train, recipe, samples, features, settings))
        x, layer = model.prepare(features), model.network.kohonen
        found = pd.Categorical.from_codes(model.network(x).numpy(force=True), names)
        row, column = divmod(layer(x).numpy(force=True), layer.grid.columns)
        keys = {"fold": 0, "encoder": name, "model": "som"}
        predictions = given.table.assign(**keys, prediction=found, row=row + 1, column=column + 1)
        measures = {each: float(getattr(layer, each)(x)) for each in _MEASURES[1:]}
        measures["silhouette"] = _silhouette(x, found.codes, config["seed"])
        sizes = [[each, f"{count:,}"] for each, count in found.value_counts().items()]
        tables = [
            Table(f"Clusters of {samples.name}", ["Cluster", "Sequences"], sizes),
            Table(
                "The map",
                ["", "Value"],
                [[key.replace("_", " "), f"{measures[key]:.3f}"] for key in _MEASURES],
            ),
        ]
        exhibit = Exhibit(samples.table.assign(label=found), {name: features.cpu()}, {(name, "som"): model})
        outcome = Comparison(samples.name, tables, None, None, exhibit, config["report"]["mds"])
        columns = ["id", *keys, "label", "prediction", "row", "column", "sequence"]
        run.finish(pd.DataFrame([keys | measures]), predictions[columns], partial(comparison_page, outcome))
    return tables, measures["silhouette"]


def _train(recipe: Recipe, samples: Samples, features: Tensor, settings: Mapping[str, Any]) -> SequenceModel:
    """Neurons count by the samples that they win. Clusters are numbered from the largest."""
    model = recipe.fit("som", samples, features, samples.training(seed=0))[0]
    network, x = model.network, model.prepare(features)
    assert isinstance(network, ClusterMap)
    points, weights = x, torch.ones(len(x), device=x.device)
    if network.on == "neurons":
        hits = network.kohonen.hits(x).flatten()
        points, weights = network.kohonen.weight[hits > 0], hits[hits > 0]
    if (distinct := len(points.unique(dim=0))) < settings["count"]:
        raise InputError(f"only {distinct} {network.on} differ, too few for {settings['count']} clusters")
    k_means = KMeans(settings["count"], n_init=settings["restarts"], random_state=recipe.run.config["seed"])
    k_means.fit(points.numpy(force=True), sample_weight=weights.numpy(force=True))
    sizes = torch.from_numpy(k_means.labels_).bincount(weights.cpu(), settings["count"])
    network.centres.copy_(
        torch.from_numpy(k_means.cluster_centers_)[sizes.argsort(descending=True, stable=True)]
    )
    return model


def _silhouette(x: Tensor, clusters: Any, seed: int) -> float:
    rows = torch.randperm(len(x), generator=torch.Generator().manual_seed(seed))[:2000].numpy()
    if not 1 < len(set(clusters[rows])) < len(rows):
        return float("nan")
    return float(silhouette_score(x.numpy(force=True)[rows], clusters[rows]))
