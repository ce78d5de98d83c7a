"""The supervised part of a map's distance."""

from typing import Self

import torch
from torch import Tensor

from protnn import functional
from protnn.nn.base import Module, in_pieces
from protnn.nn.checks import is_membership

_MOST_SAMPLES = 50_000
_ROWS_AT_ONCE = 1024


class LearnedMetric(Module):
    """Extra coordinates for each sample, along which the targets change. It has none until it is fitted.

    They are the scores of a logistic (or least-squares) regression on the features and on Gaussian bumps
    around a few landmark samples. The bumps let it follow boundaries that are not straight.
    """

    grown_by_fitting = ("landmarks", "directions")
    centre: Tensor
    landmarks: Tensor
    gamma: Tensor
    directions: Tensor

    def __init__(self, in_features: int) -> None:
        super().__init__(in_features=in_features)
        self.register_buffer("centre", torch.zeros(in_features))
        self.register_buffer("landmarks", torch.empty(0, in_features))
        self.register_buffer("gamma", torch.ones(()))
        self.register_buffer("directions", torch.empty(0, in_features))

    @property
    def out_features(self) -> int:
        return len(self.directions)

    def forward(self, x: Tensor) -> Tensor:
        """`(samples, in_features)` to float64 `(samples, out_features)`."""
        pieces = in_pieces(x, _ROWS_AT_ONCE if x.is_cpu else 64 * _ROWS_AT_ONCE)
        return torch.cat([self._basis(rows) @ self.directions.double().T for rows in pieces])

    @torch.no_grad()
    def fit(self, x: Tensor, targets: Tensor, weights: Tensor, strength: float, landmarks: int) -> Self:
        """Scale the coordinates to carry `strength` times the total variance of `x`."""
        # A fixed shuffle: sorted data still gives a fair draw, and the metric needs no seed of its own.
        rows = torch.randperm(len(x), generator=torch.Generator().manual_seed(0))[:_MOST_SAMPLES].to(x.device)
        x, targets, weights = x[rows].double(), targets[rows], weights[rows]
        variance = x.var(0, correction=0).sum()
        self.centre.copy_(x.mean(0))
        self.landmarks = x[: min(landmarks, len(x) // 4)].to(self.centre, copy=True)
        self.gamma.copy_(variance.reciprocal().nan_to_num(1, 1))
        basis, classify = self._basis(x), is_membership(targets)
        directions = functional.discriminant_directions(basis, targets, weights, classify=classify)
        if classify and len(directions) == 2:
            directions = directions[1:]  # the first is its mirror image
        along = (basis @ directions.T).var(0, correction=0).sum()
        self.directions = ((strength * variance / along).sqrt().nan_to_num(0, 0) * directions).to(self.centre)
        return self

    def _basis(self, x: Tensor) -> Tensor:
        centred, landmarks = x.double() - self.centre, self.landmarks.double() - self.centre
        if not len(landmarks):
            return centred
        scale = self.gamma.double().sqrt()
        return torch.cat([centred, functional.Kernel("gaussian")(centred * scale, landmarks * scale)], 1)
