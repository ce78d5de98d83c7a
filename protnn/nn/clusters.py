"""A map with clusters in place of labels."""

from collections.abc import Sequence

import torch
from torch import Tensor

from protnn import functional
from protnn.errors import check_choice, check_whole
from protnn.nn.base import Module
from protnn.nn.kohonen import KohonenLayer


class ClusterMap(Module):
    """Calling it gives the nearest of the `centres`: to each sample, or with `on="neurons"` to its winner."""

    name = "cluster_map"
    centres: Tensor

    def __init__(
        self,
        in_features: int,
        clusters: int,
        grid: Sequence[int] = (40, 40),
        *,
        layout: str = "rectangular",
        toroidal: bool = False,
        on: str = "neurons",
    ) -> None:
        check_choice("thing to cluster", on, ("neurons", "features"))
        check_whole("clusters", clusters, 2, 1000)
        kohonen = KohonenLayer(in_features, grid, layout=layout, toroidal=toroidal)
        super().__init__(**kohonen.options, clusters=clusters, on=on)
        self.kohonen, self.on = kohonen, on
        self.register_buffer("centres", torch.zeros(clusters, in_features))

    def forward(self, x: Tensor) -> Tensor:
        if self.on == "features":
            return functional.nearest(x, self.centres)
        return functional.nearest(self.kohonen.weight, self.centres)[self.kohonen(x)]

    def probabilities(self, x: Tensor) -> Tensor:
        return torch.nn.functional.one_hot(self(x), len(self.centres)).to(self.centres.dtype)
