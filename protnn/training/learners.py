"""A Lightning module for each way that a network learns from features."""

import copy
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from protnn.errors import InputError, check_positive
from protnn.functional.team import Team
from protnn.kernels.backends import kernels_for
from protnn.nn import MLP, SVM, ClusterMap, CounterPropagation, MapSettings, MapTraining
from protnn.nn.checks import ClassWeight, class_weights
from protnn.training.data_module import FeatureData
from protnn.training.fitting import Learner

Batch = tuple[Tensor, Tensor]

_UPDATES_IN_A_STEP = 64  # a step of Lightning's costs as much as several updates of a small network
_MOST_FUSED_PRODUCTS = 1 << 25  # a larger update gains more from torch's threads than autograd costs it


class FeatureLearner(Learner):
    """Trains `network`, and says how it wants its data served."""

    rows_in_a_step: int | None = None
    shuffle = False
    validation_share = 0.0

    @property
    def data(self) -> FeatureData:
        return self.trainer.datamodule  # type: ignore[attr-defined]

    def check_team(self, team: Team) -> None:
        """Refuse a number of processes that it cannot use."""

    def setup(self, stage: str) -> None:
        self.data.training.seed = lambda: hash((self.seed, self.current_epoch)) % 2**63

    def configure_optimizers(self) -> Any:
        return None


class MapLearner(FeatureLearner):
    """Trains a map, after learning its metric if `metric_strength` is not 0. See `MapSettings`."""

    def __init__(
        self,
        network: CounterPropagation | ClusterMap,
        metric_strength: float = 0,
        metric_landmarks: int = 200,
        batch_size: int | None = None,
        **settings: Any,
    ) -> None:
        super().__init__()
        self.network, self.settings = network, MapSettings(**settings)
        self.metric: dict[str, Any] = {"strength": metric_strength, "landmarks": metric_landmarks}
        self.epochs, self.rows_in_a_step = self.settings.epochs, batch_size
        self.shuffle = bool(batch_size) and self.settings.mode == "online" and self.settings.shuffle

    def check_team(self, team: Team) -> None:
        if self.settings.mode == "online" and team.size > 1:
            raise InputError(
                "sample-by-sample training needs one device, because each step waits for the one before; "
                "set trainer.devices=1, or the model's mode=batch"
            )

    def on_train_start(self) -> None:
        batches, network, resumed = self.data.training, self.network, self.current_epoch > 0
        if isinstance(network, CounterPropagation) and self.metric["strength"] and not resumed:
            network.learn_metric(batches.x, batches.y, class_weight=self.settings.class_weight, **self.metric)
        settings = replace(self.settings, init="keep") if resumed else self.settings
        self.steps = MapTraining(network.kohonen, getattr(network, "grossberg", None), settings, batches.team)
        # Checked and embedded once, so that no later step waits for a GPU's answer.
        batches.x, batches.y = self.steps.check(batches.x, batches.y)
        self.seed_generators(self.seed)
        self.steps.start([(batches.x, batches.y)])

    def on_train_epoch_start(self) -> None:
        super().on_train_epoch_start()
        self.steps.begin_epoch(self.current_epoch)
        self.before = self.network.kohonen.weight.clone()

    def training_step(self, batch: Batch, index: int) -> None:
        self.steps.observe(batch)

    def on_train_epoch_end(self) -> None:
        self.steps.end_epoch()
        self.record(neuron_movement=(self.network.kohonen.weight - self.before).norm(dim=1).mean())


class GradientLearner(FeatureLearner):
    """Trains an MLP with AdamW, stops when the validation loss does, and keeps the best weights.

    `batch_size` is the total over all devices.
    """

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

    def setup(self, stage: str) -> None:
        super().setup(stage)
        batches = self.data.training
        # A small set gets smaller batches, or an epoch would be one update and training would stop untrained.
        self.batch_size = min(self.batch_size, max(16, len(batches.x) // 8))
        # DDP averages gradients once a step.
        batches.size = self.batch_size * (_UPDATES_IN_A_STEP if batches.team.size == 1 else 1)
        self.weights = batches.x.new_empty(0)
        if not batches.y.is_floating_point():
            counts = batches.y.bincount(minlength=self.network.out_features)
            self.weights = class_weights(self.class_weight, counts).to(batches.x)

    def loss(self, x: Tensor, y: Tensor) -> Tensor:
        """Summed, so that a process with no sample in a batch adds nothing."""
        if y.is_floating_point():
            return (self.network(x) - y).square().sum()
        return torch.nn.functional.cross_entropy(self.network(x), y, self.weights, reduction="sum")

    def on_train_epoch_start(self) -> None:
        super().on_train_epoch_start()
        self.total = torch.zeros((), device=self.device)

    def training_step(self, batch: Batch, index: int) -> None:
        alone = self.data.training.team.size == 1 and self.trainer.precision == "32-true"
        optimizer: Any = self.optimizers(use_pl_optimizer=not alone)
        small = self.batch_size * sum(map(Tensor.numel, self.parameters())) <= _MOST_FUSED_PRODUCTS
        if alone and small and (fused := kernels_for(batch[0], "descent")):
            self.total += fused.descend(
                optimizer, *batch, self.weights, self.batch_size, self.network.options["dropout"]
            )
            return
        for x, y in zip(*(part.split(self.batch_size) for part in batch), strict=True):
            loss = self.loss(x, y)
            optimizer.zero_grad()
            (Tensor.backward if alone else self.manual_backward)(loss / self.batch_size)
            optimizer.step()
            self.total += loss.detach()

    def on_train_epoch_end(self) -> None:
        batches, (x, y) = self.data.training, self.data.validation
        curves = {"training_loss": batches.team.add(self.total) / len(batches.x)}
        if len(x):
            own = batches.team.share(len(x))
            with self.network.predicting():
                curves["validation_loss"] = batches.team.add(self.loss(x[own], y[own])) / len(x)
            if (loss := float(curves["validation_loss"])) < (self.best or [torch.inf])[0]:
                self.best = loss, self.current_epoch, copy.deepcopy(self.network.state_dict())
            self.trainer.should_stop = self.current_epoch - (self.best or (0, 0))[1] >= self.patience
        self.record(**curves)

    def on_train_end(self) -> None:
        super().on_train_end()
        if self.best is not None:
            self.network.load_state_dict(self.best[2])

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_save_checkpoint(checkpoint)
        checkpoint["best"] = self.best

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_load_checkpoint(checkpoint)
        self.best = checkpoint["best"]


class SolverLearner(FeatureLearner):
    """Trains an SVM, which takes all its samples in one step."""

    def __init__(self, network: SVM, class_weight: ClassWeight = None) -> None:
        super().__init__()
        self.network, self.class_weight = network, class_weight

    def training_step(self, batch: Batch, index: int) -> None:
        data = self.data.training
        self.network.fit(data.x, data.y, class_weight=self.class_weight, seed=self.seed, team=data.team)
