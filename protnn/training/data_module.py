"""One fold's training data, as Lightning wants it."""

from collections.abc import Iterator

import torch
from lightning import LightningDataModule
from torch import Tensor


class TensorBatches:
    """Batches sliced from tensors on any device, without a DataLoader's cost for each sample."""

    def __init__(self, x: Tensor, y: Tensor, size: int | None, shuffle: bool = False) -> None:
        self.x, self.y, self.size, self.shuffle = x, y, size or max(1, len(x)), shuffle

    def __len__(self) -> int:
        return -(-len(self.x) // self.size)

    def __iter__(self) -> Iterator[tuple[Tensor, Tensor]]:
        if self.shuffle and len(self) > 1:
            order = torch.randperm(len(self.x)).to(self.x.device)
            return ((self.x[rows], self.y[rows]) for rows in order.split(self.size))
        return zip(self.x.split(self.size), self.y.split(self.size), strict=True)


class FeatureData(LightningDataModule):
    """Scaled features and class indices. The rows marked `validation` are kept back for early stopping."""

    def __init__(
        self, x: Tensor, y: Tensor, validation: Tensor, batch_size: int | None, shuffle: bool
    ) -> None:
        super().__init__()
        self.training = TensorBatches(x[~validation], y[~validation], batch_size, shuffle)
        self.validation = TensorBatches(x[validation], y[validation], None)

    def train_dataloader(self) -> TensorBatches:
        return self.training

    def val_dataloader(self) -> TensorBatches:
        return self.validation
