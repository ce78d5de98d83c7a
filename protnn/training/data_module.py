"""One fit's training data, as Lightning wants it."""

from collections.abc import Callable, Iterator

import torch
from lightning import LightningDataModule
from torch import Tensor

from protnn.functional.team import ALONE, Team


class TensorBatches:
    """Batches sliced from tensors on any device, without a DataLoader's cost for each sample.

    Every process of a `team` draws the same batches, and takes its share of each.
    """

    def __init__(self, x: Tensor, y: Tensor, size: int | None, shuffle: bool, team: Team = ALONE) -> None:
        self.x, self.y, self.size, self.shuffle, self.team = x, y, size or max(1, len(x)), shuffle, team
        self.seed: Callable[[], int] = int

    def __len__(self) -> int:
        return -(-len(self.x) // self.size)

    def __iter__(self) -> Iterator[tuple[Tensor, Tensor]]:
        order = None
        if self.shuffle:
            generator = torch.Generator(self.x.device).manual_seed(self.seed())
            order = torch.randperm(len(self.x), generator=generator, device=self.x.device)
        for start in range(0, len(self.x), self.size):
            own = self.team.share(min(self.size, len(self.x) - start))
            span = slice(start + own.start, start + own.stop)
            if order is None:
                yield self.x[span], self.y[span]
            else:  # several times quicker than indexing
                yield self.x.index_select(0, order[span]), self.y.index_select(0, order[span])


class FeatureData(LightningDataModule):
    """Scaled features and targets. The rows marked `validation` are kept back for early stopping."""

    def __init__(
        self, x: Tensor, y: Tensor, validation: Tensor, size: int | None, shuffle: bool, team: Team
    ) -> None:
        super().__init__()
        self.validation = x[validation], y[validation]
        if len(self.validation[0]):
            x, y = x[~validation], y[~validation]
        self.training = TensorBatches(x, y, size, shuffle, team)

    def train_dataloader(self) -> TensorBatches:
        return self.training

    def teardown(self, stage: str) -> None:
        """A spent trainer lingers in a cycle of references, where each fit's copy of the data would pile up."""
        del self.validation, self.training.x, self.training.y
