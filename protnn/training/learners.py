"""A Lightning module for each way that a network learns."""

import copy
from typing import Any

import torch
from lightning import LightningModule
from torch import Tensor

from protnn.errors import check_positive
from protnn.nn import MLP, SVM, CounterPropagation, MapSettings, MapTraining
from protnn.nn.checks import ClassWeight, class_weights
from protnn.training.data_module import FeatureData

Batch = tuple[Tensor, Tensor]


class Learner(LightningModule):
    """Trains `network`, and says how it wants its data served."""

    network: CounterPropagation | MLP | SVM
    epochs = 1
    batch_size: int | None = None
    shuffle = False
    validation_share = 0.0

    @property
    def data(self) -> FeatureData:
        return self.trainer.datamodule  # type: ignore[attr-defined]


class MapLearner(Learner):
    """Trains a CPNN, after learning its metric if `metric_strength` is not 0. See `MapSettings`."""

    network: CounterPropagation

    def __init__(
        self,
        network: CounterPropagation,
        metric_strength: float = 0,
        metric_landmarks: int = 200,
        batch_size: int | None = None,
        **settings: Any,
    ) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.network, self.settings = network, MapSettings(**settings)
        self.metric: dict[str, Any] = {"strength": metric_strength, "landmarks": metric_landmarks}
        self.epochs, self.batch_size = self.settings.epochs, batch_size
        self.shuffle = self.settings.mode == "online" and self.settings.shuffle

    def configure_optimizers(self) -> None:
        return None

    def on_train_start(self) -> None:
        batches = self.data.training
        if self.metric["strength"]:
            self.network.learn_metric(
                batches.x, batches.y, class_weight=self.settings.class_weight, **self.metric
            )
        self.steps = MapTraining(self.network.kohonen, self.network.grossberg, self.settings)
        self.steps.start(self.steps.check(*batch) for batch in batches)

    def on_train_epoch_start(self) -> None:
        self.steps.begin_epoch(self.current_epoch)

    def training_step(self, batch: Batch, index: int) -> None:
        self.steps.observe(self.steps.check(*batch))

    def on_train_epoch_end(self) -> None:
        self.steps.end_epoch()


class GradientLearner(Learner):
    """Trains an MLP with AdamW, stops when the validation loss does, and keeps the best weights."""

    shuffle = True

    def __init__(
        self,
        network: MLP,
        epochs: int = 60,
        batch_size: int = 256,
        learning_rate: float = 3e-3,
        weight_decay: float = 0.01,
        patience: int = 5,
        validation_share: float = 0.15,
        class_weight: ClassWeight = None,
    ) -> None:
        check_positive(epochs=epochs, batch_size=batch_size, learning_rate=learning_rate, patience=patience)
        super().__init__()
        self.network, self.epochs, self.batch_size = network, epochs, batch_size
        self.learning_rate, self.weight_decay, self.class_weight = learning_rate, weight_decay, class_weight
        self.patience, self.validation_share = patience, validation_share
        self.best: tuple[float, int, dict[str, Tensor]] | None = None

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(
            self.parameters(), self.learning_rate, weight_decay=self.weight_decay, fused=True
        )

    def on_train_start(self) -> None:
        counts = self.data.training.y.bincount(minlength=self.network.out_features)
        self.weights = class_weights(self.class_weight, counts).to(self.data.training.x)

    def training_step(self, batch: Batch, index: int) -> Tensor:
        return torch.nn.functional.cross_entropy(self.network(batch[0]), batch[1], self.weights)

    def validation_step(self, batch: Batch, index: int) -> None:
        loss = float(self.training_step(batch, index))
        if self.best is None or loss < self.best[0]:
            self.best = loss, self.current_epoch, copy.deepcopy(self.network.state_dict())
        self.trainer.should_stop = self.current_epoch - self.best[1] >= self.patience

    def on_train_end(self) -> None:
        if self.best is not None:
            self.network.load_state_dict(self.best[2])


class SolverLearner(Learner):
    """Trains an SVM, which takes all its samples in one step."""

    network: SVM

    def __init__(self, network: SVM, class_weight: ClassWeight = None) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.network, self.class_weight = network, class_weight

    def configure_optimizers(self) -> None:
        return None

    def training_step(self, batch: Batch, index: int) -> None:
        self.network.fit(*batch, class_weight=self.class_weight)
