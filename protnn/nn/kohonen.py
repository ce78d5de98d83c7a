"""The self-organising map."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import torch
from torch import Tensor, nn

from protnn import functional, limits
from protnn.errors import InputError, check_positive
from protnn.nn.base import Module
from protnn.nn.checks import check_features, check_samples
from protnn.nn.learned_metric import LearnedMetric
from protnn.nn.map_training import MapSettings, MapTraining

_EMBEDDED_AT_ONCE = 1 << 21


class KohonenLayer(Module):
    """A grid of prototypes. Calling it gives each sample's winner: the index of the nearest prototype.

    `weight` is `(neurons, in_features)`, in the units of the input. Once a `metric` is learned, samples and
    neurons also have its `coordinates`, and the Euclidean distance runs over both.

    >>> layer = KohonenLayer(3, grid=(4, 5)).fit(torch.rand(200, 3), seed=0)
    >>> layer(torch.rand(7, 3)).shape, layer.u_matrix().shape
    (torch.Size([7]), torch.Size([4, 5]))
    """

    name = "kohonen"
    grown_by_fitting = ("coordinates",)
    coordinates: Tensor

    def __init__(
        self,
        in_features: int,
        grid: Sequence[int] = (40, 40),
        *,
        layout: str = "rectangular",
        toroidal: bool = False,
    ) -> None:
        if not isinstance(grid, Sequence) or len(grid) != 2:
            raise InputError(f"grid is a pair of rows and columns, not {grid!r}")
        check_positive(in_features=in_features)
        super().__init__(in_features=in_features, grid=list(grid), layout=layout, toroidal=toroidal)
        self.in_features = in_features
        self.grid = functional.Grid(grid[0], grid[1], layout, toroidal)
        limits.check_limit("the map", self.grid.size * in_features, limits.MAP_VALUES, "weights")
        self.weight = nn.Parameter(torch.rand(self.grid.size, in_features), requires_grad=False)
        self.metric = LearnedMetric(in_features)
        self.register_buffer("coordinates", torch.empty(self.grid.size, 0))

    @property
    def codebook(self) -> Tensor:
        """The neurons as `embed` gives samples."""
        return torch.cat([self.weight, self.coordinates], 1) if self.metric.out_features else self.weight

    def forward(self, x: Tensor) -> Tensor:
        """`(..., in_features)` to int64 `(...)`."""
        check_features(x, self.in_features)
        return self.search(x.reshape(-1, self.in_features)).view(x.shape[:-1])

    def fit(self, x: Tensor | Iterable[Tensor], **settings: Any) -> Self:
        """Organise the map on a tensor, or on batches that can be gone over repeatedly. See `MapSettings`."""
        MapTraining(self, None, MapSettings(**settings)).run(x)
        return self

    @torch.no_grad()
    def search(self, x: Tensor, exclude: Tensor | None = None) -> Tensor:
        """The winners of samples that are known to be valid."""
        if not self.metric.out_features:
            return functional.nearest(x, self.weight, exclude)
        if torch.compiler.is_compiling():
            return functional.nearest(self.embed(x), self.codebook, exclude)
        codebook = self.codebook
        winners = torch.empty(len(x), dtype=torch.int64, device=x.device)
        step = max(1, _EMBEDDED_AT_ONCE * (1 if x.is_cpu else 32) // self.in_features)
        for start in range(0, len(x), step):
            piece = slice(start, start + step)
            barred = None if exclude is None else exclude[piece]
            winners[piece] = functional.nearest(self.embed(x[piece]), codebook, barred)
        return winners

    def embed(self, x: Tensor) -> Tensor:
        """Append the metric's coordinates, after which the layer's distance is the Euclidean one."""
        dtype = torch.promote_types(torch.promote_types(x.dtype, self.weight.dtype), torch.float32)
        x = x.to(dtype)
        return torch.cat([x, self.metric(x).to(dtype)], 1) if self.metric.out_features else x

    def quantisation_error(self, x: Tensor) -> Tensor:
        """The mean distance from a sample to its winner, in the units of the input."""
        check_samples(x, self.in_features)
        return functional.quantisation_error(x, self.weight, self.search(x))

    def topographic_error(self, x: Tensor) -> Tensor:
        """The share of samples whose two nearest neurons are more than one ring apart."""
        check_samples(x, self.in_features)
        winners = self.search(x)
        runners_up = self.search(x, exclude=winners) if self.grid.size > 1 else winners
        return (self.grid.rings_between(winners, runners_up) > 1).double().mean()

    def hits(self, x: Tensor) -> Tensor:
        """`(rows, columns)`: how many samples each neuron wins."""
        return self(x).flatten().bincount(minlength=self.grid.size).view(self.grid.rows, self.grid.columns)

    def dead_share(self, x: Tensor) -> Tensor:
        """The share of neurons that win no sample."""
        return (self.hits(x) == 0).double().mean()

    def u_matrix(self) -> Tensor:
        """`(rows, columns)`: each neuron's mean distance to its neighbours. Ridges part clusters."""
        return functional.u_matrix(self.codebook, self.grid)
