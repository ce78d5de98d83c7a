"""Neighbourhoods, the batch update and the measures of a Kohonen map."""

from itertools import product

import torch
from torch import Tensor

from protnn.functional.grid import Grid

# Further than this many widths a Gaussian is below 1e-17, and its tail would only breed denormal numbers.
_GAUSSIAN_REACH = 9.0
_VALUES_AT_ONCE = 1 << 22


def paper_schedule(epoch: int, epochs: int, side: int, rates: tuple[float, float]) -> tuple[float, int]:
    """The learning rate and the radius in the 0-based `epoch`, for a map of `side` x `side`.

    >>> [paper_schedule(epoch, 5, 5, (0.9, 0.01))[1] for epoch in range(5)]
    [2, 2, 1, 0, 0]
    """
    left, span = (epochs - 1 - epoch, epochs - 1) if epochs > 1 else (1, 1)
    radius = -(-(side + 1) * left // (2 * span)) - 1  # in integers, so that no ceiling hangs on rounding
    return rates[1] + (rates[0] - rates[1]) * left / span, max(0, radius)


def stencil(grid: Grid, neighbourhood: str, width: float, device: torch.device | None = None) -> Tensor:
    """Each neighbour's share of a winner's update, indexed as `Grid.offsets` is.

    `width` is the radius of a triangular neighbourhood or the standard deviation of a Gaussian one.
    """
    down, across = grid.offsets(device)
    if neighbourhood == "triangular":
        return (1 - grid.rings(down, across) / (width + 1)).clamp(min=0)
    return _bell(down * grid.row_height, width) * _bell(across, width)


def _bell(distance: Tensor, width: float) -> Tensor:
    scaled = distance / width
    return (-0.5 * scaled.square()).exp() * (scaled <= _GAUSSIAN_REACH)


def soft_winners(x: Tensor, codebook: Tensor, temperature: float) -> Tensor:
    """`(samples, neurons)`: the softmax of `-|x - w|^2 / (temperature * spread)`.

    `spread` is the neurons' mean squared distance from their centre, so the temperature has no units.
    """
    with torch.autocast(x.device.type, enabled=False):
        centre = codebook.to(x.dtype).mean(0)
        neurons = codebook - centre
        norms = neurons.square().sum(1)
        scale = temperature * norms.mean().clamp(min=1e-12)
        return ((2 * (x - centre) @ neurons.T - norms) / scale).softmax(1)


def neighbourhood_means(
    sums: Tensor, previous: Tensor, grid: Grid, neighbourhood: str, width: float, rate: float | None = None
) -> Tensor:
    """The batch update: every neuron becomes the neighbourhood-weighted mean of the samples.

    `sums` is float64 `(neurons, values + 1)`: what each neuron won, then the weight it won. A neuron that no
    weight reaches keeps its row of `previous`. With a `rate`, a neuron goes only that share of the way, or less
    if less than one sample's weight reaches it.
    """
    sheet = sums.view(grid.rows, grid.columns, -1)
    smooth = _smooth_triangular if neighbourhood == "triangular" else _smooth_gaussian
    smoothed = smooth(sheet, grid, width).view_as(sums)
    weight = smoothed[:, -1:]
    means = torch.where(weight > 0, (smoothed[:, :-1] * weight.reciprocal()).to(previous.dtype), previous)
    return means if rate is None else previous.lerp(means, (rate * weight.clamp(max=1)).to(means.dtype))


def _steps(count: int, device: torch.device) -> Tensor:
    """`[target, source]`: how many places the target lies beyond the source."""
    places = torch.arange(count, device=device)
    return places[:, None] - places


def _smooth_gaussian(sheet: Tensor, grid: Grid, width: float) -> Tensor:
    """A Gaussian separates into one product down the rows and one across the columns."""
    parities = 2 if grid.hexagonal and grid.rows > 1 else 1
    down, across = grid.offsets(sheet.device)
    vertical = _bell(down[:, 0] * grid.row_height, width)[_steps(grid.rows, sheet.device) + grid.rows - 1]
    column_steps = _steps(grid.columns, sheet.device) + grid.columns - 1

    def spread(source: int, target: int) -> Tensor:
        horizontal = _bell(across[source, grid.rows - 1 + target - source], width)[column_steps]
        return horizontal @ torch.tensordot(
            vertical[target::parities, source::parities], sheet[source::parities], 1
        )

    if parities == 1:
        return spread(0, 0)
    smoothed = torch.zeros_like(sheet)
    for source, target in product(range(2), repeat=2):
        smoothed[target::2] += spread(source, target)
    return smoothed


def _smooth_triangular(sheet: Tensor, grid: Grid, width: float) -> Tensor:
    """One product across the columns for each row offset within the radius."""
    parities = 2 if grid.hexagonal else 1
    shares = stencil(grid, "triangular", width, sheet.device)
    column_steps = _steps(grid.columns, sheet.device) + grid.columns - 1
    smoothed = torch.zeros_like(sheet)
    for offset, parity in product(range(1 - grid.rows, grid.rows), range(parities)):
        if min(abs(offset), grid.rows - abs(offset) if grid.toroidal else grid.rows) >= width + 1:
            continue
        start, stop = max(0, -offset), min(grid.rows, grid.rows - offset)
        start += (parity - start) % parities
        horizontal = shares[parity, offset + grid.rows - 1][column_steps]
        smoothed[start + offset : stop + offset : parities] += horizontal @ sheet[start:stop:parities]
    return smoothed


def quantisation_error(x: Tensor, codebook: Tensor, winners: Tensor) -> Tensor:
    """The mean Euclidean distance from a sample to its winner."""
    step = max(1, _VALUES_AT_ONCE // x.shape[1])
    pieces = zip(x.split(step), winners.split(step), strict=True)
    totals = [(rows - codebook[won]).norm(dim=1).sum(dtype=torch.float64) for rows, won in pieces]
    return torch.stack(totals).sum() / len(x)


def u_matrix(codebook: Tensor, grid: Grid) -> Tensor:
    """`(rows, columns)`: each neuron's mean distance to the neurons one ring away."""
    neuron = torch.arange(grid.size, device=codebook.device)
    total, count = codebook.new_zeros(2, grid.size)
    row_steps, column_steps = ({step % side for step in (-1, 0, 1)} for side in (grid.rows, grid.columns))
    for rows_on, columns_on in product(row_steps, column_steps):
        row = (neuron // grid.columns + rows_on) % grid.rows
        other = row * grid.columns + (neuron + columns_on) % grid.columns
        adjacent = grid.rings_between(neuron, other) == 1
        total += adjacent * (codebook - codebook[other]).norm(dim=1)
        count += adjacent
    return (total / count.clamp(min=1)).view(grid.rows, grid.columns)
