"""From a model's config to a trained pipeline."""

import inspect
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import torch
from torch import Tensor

from protnn.errors import check_choice
from protnn.nn import MLP, SVM, ClusterMap, CounterPropagation, Encoder, MapSettings, Standardise
from protnn.nn.checks import as_targets
from protnn.pipelines import SequenceModel
from protnn.training.data_module import FeatureData
from protnn.training.fitting import fit
from protnn.training.learners import FeatureLearner, GradientLearner, MapLearner, SolverLearner
from protnn.training.reduction import Reduction
from protnn.training.run import Run
from protnn.training.samples import Rows, Samples

_KINDS: dict[str, tuple[Any, Any]] = {
    "cpnn": (CounterPropagation, MapLearner),
    "mlp": (MLP, GradientLearner),
    "svm": (SVM, SolverLearner),
    "som": (ClusterMap, MapLearner),
}

History = list[dict[str, float]]


class Recipe:
    """One model's settings for one encoder. Each goes to whichever of network and learner has it."""

    def __init__(
        self, run: Run, name: str, settings: Mapping[str, Any], encoder: Encoder, reduction: Reduction
    ) -> None:
        self.run, self.name, self.encoder, self.reduction = run, name, encoder, reduction
        options = {**settings, **settings.get("for_encoder", {}).get(encoder.name, {})}
        options.pop("for_encoder", None)
        check_choice("kind of model", options["kind"], _KINDS)
        self.network_kind, self.learner_kind = _KINDS[options.pop("kind")]
        self.scaling, self.threshold = options.pop("scaling", "features"), options.pop("threshold", 0.5)
        check_choice("scaling", self.scaling, ("features", "encoders", "none"))
        for_network = list(inspect.signature(self.network_kind).parameters)
        for_learner = list(inspect.signature(self.learner_kind).parameters)
        if self.learner_kind is MapLearner:
            for_learner += [field.name for field in fields(MapSettings)]
        for option in options:
            check_choice(f"setting of {name}", option, for_network + for_learner)
        self.network_options = {key: value for key, value in options.items() if key in for_network}
        self.learner_options = {key: value for key, value in options.items() if key not in for_network}
        self._learner(1, 2, 1).check_team(run.team)  # a bad value stops the run now, not after other models

    def _learner(self, features: int, classes: int, samples: int) -> FeatureLearner:
        """With no `classes`, for regression."""
        network, learner = dict(self.network_options), dict(self.learner_options)
        if network.get("grid") == "auto":
            network["grid"] = [max(4, min(40, round(samples**0.5 * 2 / 3)))] * 2
        if not classes:
            learner.pop("class_weight", None)
            network |= {"regression": True} if self.network_kind is SVM else {}
        return self.learner_kind(self.network_kind(features, classes or 1, **network), **learner)

    def fit(
        self, name: str, samples: Samples, features: Tensor, rows: Rows, log: bool = True
    ) -> tuple[SequenceModel, History]:
        """Train on these rows and no others: scaling, reduction and early stopping included."""
        device, classes = self.run.device, samples.classes
        x, y = features[rows], samples.labels[rows].to(device)
        scaling = Standardise(x.shape[1]).to(device)
        if self.scaling != "none":
            parts = getattr(self.encoder, "encoders", [self.encoder])
            scaling.fit(x, [part.out_features for part in parts] if self.scaling == "encoders" else None)
        x, target_scaling = scaling(x), None
        if not classes:
            target_scaling = Standardise(1).to(device).fit(y[:, None])
            y = target_scaling(y[:, None]).float()
        families = samples.families[rows]
        targets = as_targets(y, len(y), len(classes) or 1)
        reduction = self.reduction.fit(x, self.encoder.feature_names, targets, families.tolist())
        x = x if reduction is None else reduction(x)

        learner = self._learner(x.shape[1], len(classes), len(x))
        validation = _hold_back(torch.from_numpy(families), learner.validation_share).to(device)
        data = FeatureData(x, y, validation, learner.rows_in_a_step, learner.shuffle, self.run.team)
        fit(self.run, name, learner, data, log)
        network: Any = learner.network
        model = SequenceModel(
            self.encoder,
            network,
            classes,
            reduction,
            self.threshold,
            samples.window,
            samples.context and self.encoder.sees_context,
        )
        model.scaling, model.target_scaling = scaling, target_scaling
        return model.to(device).eval(), learner.history


def _hold_back(family: Tensor, share: float) -> Tensor:
    """Mark whole families, at random, up to a share of the samples."""
    share *= share * len(family) >= 20  # fewer samples would stop training by chance
    sizes = family.bincount()
    order = torch.randperm(len(sizes))
    order = order[sizes[order] <= share * len(family) / 2]  # one large family must not be the whole part
    return torch.isin(family, order[sizes[order].cumsum(0) <= share * len(family)])
