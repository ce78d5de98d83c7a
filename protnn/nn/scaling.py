"""Feature scaling."""

from typing import Self

import torch
from torch import Tensor

from protnn.nn.base import Module
from protnn.nn.checks import check_samples


class Standardise(Module):
    """Gives each feature mean 0 and deviation 1. It changes nothing until it is fitted."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, in_features: int) -> None:
        super().__init__(in_features=in_features)
        self.register_buffer("mean", torch.zeros(in_features))
        self.register_buffer("deviation", torch.ones(in_features))

    def forward(self, x: Tensor) -> Tensor:
        return (x - self.mean) / self.deviation

    @torch.no_grad()
    def fit(self, x: Tensor) -> Self:
        check_samples(x, len(self.mean))
        deviation, mean = torch.std_mean(x.to(self.mean.dtype), 0, correction=0)
        self.mean.copy_(mean)
        # A feature that varies only by rounding is constant, and must not be blown up.
        self.deviation.copy_(torch.where(deviation > torch.finfo(mean.dtype).eps * mean.abs(), deviation, 1))
        return self
