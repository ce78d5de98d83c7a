"""The two ways that samples reach a map's weights."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from protnn.kernels.backends import kernels_for


def sum_by_winner(values: Tensor, winners: Tensor, weights: Tensor | None, sums: Tensor) -> None:
    """Add each row of `values`, then a 1, times its weight to its winner's row of the float64 `sums`."""
    if values.is_cpu and values.dtype in (torch.float32, torch.float64):
        kernels_for(values, "updates").sum_by_winner(values, winners, weights, sums)
    else:
        sum_by_winner_plain(values, winners, weights, sums)


def sum_by_winner_plain(values: Tensor, winners: Tensor, weights: Tensor | None, sums: Tensor) -> None:
    values = torch.nn.functional.pad(values.double(), (0, 1), value=1)
    if weights is not None:
        values *= weights[:, None]
    # Unlike index_add_, this sorts instead of using atomics on CUDA, so a seed gives one map.
    sums.index_put_((winners,), values, accumulate=True)


class Lesson(NamedTuple):
    """`samples` to present one by one to a map whose neurons are the rows of `table`.

    A sample's winner minimises the squared differences weighted by `emphasis`, one number for each column.
    Each neuron then moves towards the sample by the sample's strength times its entry in `stencil`, which
    is indexed as `Grid.offsets` is.
    """

    table: Tensor
    samples: Tensor
    strengths: Tensor
    emphasis: Tensor
    stencil: Tensor


def update_online(lessons: Sequence[Lesson]) -> list[Tensor]:
    """The new table of each map. Every step waits for the one before, so it is maps that run side by side.

    No tensor form would be of use: without Triton, the CPU does the work.
    """
    fast = kernels_for(lessons[0].table, "updates") or kernels_for(torch.empty(0), "updates")
    return [new.to(old.table) for new, old in zip(fast.update_online(lessons), lessons, strict=True)]
