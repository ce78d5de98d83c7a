"""The Lightning module that trains a topology model."""

from collections.abc import Sequence
from typing import Any

import torch

from protnn.errors import check_positive
from protnn.pipelines import TopologyModel
from protnn.training.fitting import Learner
from protnn.training.topology_data import Example, Sampling, TopologyBatch, TopologyBatches


class TopologyLearner(Learner):
    """Muon trains the hidden matrices and AdamW the rest, at a rate that falls evenly to 0."""

    def __init__(
        self,
        model: TopologyModel,
        examples: Sequence[Example],
        sampling: Sampling,
        head: int,
        epochs: int = 20,
        steps_per_epoch: int = 200,
        learning_rate: float = 0.005,
        weight_decay: float = 0.1,
        sharpness: float = 4.0,
    ) -> None:
        check_positive(epochs=epochs, steps_per_epoch=steps_per_epoch, learning_rate=learning_rate)
        super().__init__()
        self.model, self.epochs = model, epochs
        self.learning_rate, self.weight_decay, self.sharpness = learning_rate, weight_decay, sharpness
        self.batches = TopologyBatches(examples, sampling, steps_per_epoch, lambda: self.epoch_seed() + head)

    def train_dataloader(self) -> TopologyBatches:
        return self.batches

    def configure_optimizers(self) -> list[torch.optim.Optimizer]:
        hidden = {
            name: weight
            for name, weight in self.model.named_parameters()
            if weight.ndim == 2 and name.split(".")[1] not in ("embedding", "output", "moves")
        }
        rest = [weight for name, weight in self.model.named_parameters() if name not in hidden]
        return [
            torch.optim.Muon(hidden.values(), weight_decay=self.weight_decay, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0, fused=True),
        ]

    def on_train_epoch_start(self) -> None:
        super().on_train_epoch_start()
        self.total = torch.zeros((), device=self.device)

    def on_train_epoch_end(self) -> None:
        self.record(training_loss=self.total / len(self.batches))

    def transfer_batch_to_device(
        self, batch: Any, device: torch.device, dataloader_idx: int
    ) -> TopologyBatch:
        features = None if batch.features is None else batch.features.to(device, non_blocking=True)
        return TopologyBatch(
            batch.sequences.send(device), batch.allowed.to(device, non_blocking=True), features
        )

    def training_step(self, batch: TopologyBatch, index: int) -> None:
        scores = self.model.network.score(batch.sequences, batch.features)
        loss = self.model.decoder.loss(scores, batch.sequences.offsets, batch.allowed, self.sharpness).mean()
        self.zero_grad()
        self.manual_backward(loss)
        torch.nn.utils.clip_grad_norm_(self.parameters(), 1.0)
        step, steps = self.current_epoch * len(self.batches) + index, self.epochs * len(self.batches)
        optimizers: Any = self.optimizers()
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = self.learning_rate * min((step + 1) / 30, 1 - step / steps)
            optimizer.step()
        self.total += loss.detach()
