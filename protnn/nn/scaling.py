"""The fixed linear steps between an encoder and a network."""

from collections.abc import Sequence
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

    def undo(self, scaled: Tensor) -> Tensor:
        return scaled * self.deviation + self.mean

    @torch.no_grad()
    def fit(self, x: Tensor, blocks: Sequence[int] | None = None) -> Self:
        """With the widths of `blocks`, each block of features gets one scale, and all the same total variance."""
        check_samples(x, len(self.mean))
        deviation, mean = torch.std_mean(x.to(self.mean.dtype), 0, correction=0)
        # A feature that varies only by rounding is constant, and must not be blown up.
        deviation *= deviation > torch.finfo(mean.dtype).eps * mean.abs()
        if blocks:
            share = (len(blocks) / len(mean)) ** 0.5
            deviation = torch.cat([(share * part.norm()).expand_as(part) for part in deviation.split(blocks)])
        self.mean.copy_(mean)
        self.deviation.copy_(deviation.where(deviation > 0, 1))
        return self


class Projection(Module):
    """`(x - centre) @ axes`: what PCA, factor analysis or a selection of features leaves behind."""

    name = "projection"
    centre: Tensor
    axes: Tensor

    def __init__(self, in_features: int, feature_names: Sequence[str]) -> None:
        super().__init__(in_features=in_features, feature_names=list(feature_names))
        self.feature_names = list(feature_names)
        self.register_buffer("centre", torch.zeros(in_features))
        self.register_buffer("axes", torch.eye(in_features, len(feature_names)))

    def forward(self, x: Tensor) -> Tensor:
        # In float64 a sample's result does not depend on its batch, on autocast or on TF32.
        return ((x - self.centre).double() @ self.axes.double()).to(self.axes.dtype)
