"""The two ways that samples reach a map's weights."""

import torch
from torch import Tensor


def sum_by_winner(values: Tensor, winners: Tensor, weights: Tensor | None, sums: Tensor) -> None:
    """Add each row of `values`, then a 1, times its weight to its winner's row of the float64 `sums`."""
    if values.is_cpu and values.dtype in (torch.float32, torch.float64):
        from protnn.kernels.cpu import updates as updates_cpu

        updates_cpu.sum_by_winner(values, winners, weights, sums)
    else:
        sum_by_winner_plain(values, winners, weights, sums)


def sum_by_winner_plain(values: Tensor, winners: Tensor, weights: Tensor | None, sums: Tensor) -> None:
    values = torch.nn.functional.pad(values.double(), (0, 1), value=1)
    if weights is not None:
        values *= weights[:, None]
    # Unlike index_add_, this sorts instead of using atomics on CUDA, so a seed gives one map.
    sums.index_put_((winners,), values, accumulate=True)


def update_online(
    table: Tensor, samples: Tensor, strengths: Tensor, emphasis: Tensor, stencil: Tensor
) -> Tensor:
    """Present `samples` one by one to a map whose neurons are the rows of `table`, and return the new table.

    A sample's winner minimises the squared differences weighted by `emphasis`, one number for each column.
    Each neuron then moves towards the sample by the sample's strength times its entry in `stencil`, which
    is indexed as `Grid.offsets` is. Every step waits for the one before, so this runs on the CPU.
    """
    from protnn.kernels.cpu import updates as updates_cpu

    return updates_cpu.update_online(table, samples, strengths, emphasis, stencil).to(table)
