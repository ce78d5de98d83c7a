"""From a model's config to a trained classifier."""

import inspect
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import pandas as pd
import torch
from torch import Tensor

from protnn.errors import check_choice
from protnn.nn import MLP, SVM, CounterPropagation, Encoder, MapSettings
from protnn.pipelines import SequenceClassifier
from protnn.training.data_module import FeatureData
from protnn.training.learners import GradientLearner, Learner, MapLearner, SolverLearner
from protnn.training.run import Run

_KINDS: dict[str, tuple[Any, Any]] = {
    "cpnn": (CounterPropagation, MapLearner),
    "mlp": (MLP, GradientLearner),
    "svm": (SVM, SolverLearner),
}


class Recipe:
    """One model's settings for one encoder. Each goes to whichever of network and learner has it."""

    def __init__(self, name: str, settings: Mapping[str, Any], encoder: Encoder) -> None:
        self.name, self.encoder = name, encoder
        options = {**settings, **settings.get("for_encoder", {}).get(encoder.name, {})}
        options.pop("for_encoder", None)
        check_choice("kind of model", options["kind"], _KINDS)
        self.network_kind, self.learner_kind = _KINDS[options.pop("kind")]
        self.standardise, self.threshold = options.pop("standardise", True), options.pop("threshold", 0.5)
        for_network = list(inspect.signature(self.network_kind).parameters)
        for_learner = list(inspect.signature(self.learner_kind).parameters)
        if self.learner_kind is MapLearner:
            for_learner += [field.name for field in fields(MapSettings)]
        for option in options:
            check_choice(f"setting of {name}", option, for_network + for_learner)
        self.network_options = {key: value for key, value in options.items() if key in for_network}
        self.learner_options = {key: value for key, value in options.items() if key not in for_network}
        self._learner(classes=2)  # a bad value stops the run now, not after the models before it

    def _learner(self, classes: int) -> Learner:
        network = self.network_kind(self.encoder.out_features, classes, **self.network_options)
        return self.learner_kind(network, **self.learner_options)

    def fit(
        self, run: Run, features: Tensor, samples: pd.DataFrame, window: int | None
    ) -> SequenceClassifier:
        """Train on these samples and no others: scaling and early stopping included."""
        classes = list(samples["label"].cat.categories)
        learner = self._learner(len(classes))
        classifier = SequenceClassifier(self.encoder, learner.network, classes, self.threshold, window)
        if self.standardise:
            classifier.to(run.device).scaling.fit(features)
        data = FeatureData(
            classifier.to(run.device).scaling(features),
            class_indices(samples).to(run.device),
            _hold_back(samples, learner.validation_share).to(run.device),
            learner.batch_size,
            learner.shuffle,
        )
        limit = None if len(data.validation) else 0
        with run.trainer(
            f"{self.encoder.name}, {self.name}", learner.epochs, limit_val_batches=limit
        ) as trainer:
            trainer.fit(learner.train(), datamodule=data)
        return classifier.to(run.device).eval()


def class_indices(samples: pd.DataFrame) -> Tensor:
    return torch.tensor(samples["label"].cat.codes.to_numpy(), dtype=torch.int64)


def _hold_back(samples: pd.DataFrame, share: float) -> Tensor:
    """Mark whole families, at random, up to a share of the samples."""
    family = torch.tensor(pd.factorize(samples["family"])[0])
    sizes = family.bincount()
    order = torch.randperm(len(sizes))
    order = order[sizes[order] <= share * len(samples) / 2]  # one large family must not be the whole part
    return torch.isin(family, order[sizes[order].cumsum(0) <= share * len(samples)])
