"""numba kernels for `updates`."""

from collections.abc import Sequence

import numpy as np
import torch
from numba import uintp
from torch import Tensor

from protnn.kernels.cpu.runtime import Array, array, kernel, run_in_parts
from protnn.kernels.updates import Lesson


def sum_by_winner(values: Tensor, winners: Tensor, weights: Tensor | None, sums: Tensor) -> None:
    factors = np.empty(0) if weights is None else array(weights.double())
    _sum_by_winner(array(values), array(winners), factors, sums.numpy())


@kernel
def _sum_by_winner(values: Array, winners: Array, weights: Array, sums: Array) -> None:
    for sample in range(len(values)):
        weight = weights[sample] if len(weights) else 1.0
        winner = uintp(winners[sample])
        for k in range(values.shape[1]):
            sums[winner, k] += weight * values[sample, k]
        sums[winner, -1] += weight


def update_online(lessons: Sequence[Lesson]) -> list[Tensor]:
    arrays = []
    for table, *rest in lessons:
        dtype = torch.promote_types(table.dtype, torch.float32)
        arrays.append([array(table.T.to(dtype)).copy(), *(array(part.to(dtype)) for part in rest)])

    def teach(first: int, last: int) -> None:
        for each in arrays[first:last]:
            _update_online(*each)

    run_in_parts(teach, len(lessons), sum(each.table.numel() * len(each.samples) for each in lessons))
    return [torch.from_numpy(each[0]).T for each in arrays]


@kernel
def _update_online(table: Array, samples: Array, strengths: Array, emphasis: Array, stencil: Array) -> None:
    """`table` is (columns, neurons), so that the inner loops run along the neurons and vectorise."""
    neurons = table.shape[1]
    height, width = (stencil.shape[1] + 1) // 2, (stencil.shape[2] + 1) // 2
    reach = 0
    for offset in range(stencil.shape[1]):
        if stencil[:, offset].any():
            reach = max(reach, abs(offset - height + 1))
    distances = np.empty(neurons, table.dtype)
    rates = np.empty(neurons, table.dtype)
    # Distances are never negative, so their bits sort like integers, whose minimum vectorises.
    bits = distances.view(np.int32)
    for sample in range(len(samples)):
        distances[:] = 0
        for k in range(len(table)):
            weight, value = emphasis[k], samples[sample, k]
            if weight:
                for neuron in range(neurons):
                    difference = table[k, neuron] - value
                    distances[neuron] += weight * (difference * difference)
        winner = _first_smallest(bits) if table.itemsize == 4 else distances.argmin()

        row, column = divmod(winner, width)
        top, bottom = max(0, row - reach), min(height, row + reach + 1)
        for other in range(top, bottom):
            line = stencil[row % 2, other - row + height - 1, width - 1 - column :]
            for k in range(width):
                rates[uintp(other * width + k)] = strengths[sample] * line[k]
        for k in range(len(table)):
            value = samples[sample, k]
            for neuron in range(uintp(top * width), uintp(bottom * width)):
                table[k, neuron] += rates[neuron] * (value - table[k, neuron])


@kernel
def _first_smallest(values: Array) -> int:
    lowest = values[0]
    for index in range(len(values)):
        lowest = min(lowest, values[index])
    first = np.int32(len(values))
    for index in range(len(values)):
        first = min(first, np.int32(index) if values[index] == lowest else np.int32(len(values)))
    return np.int64(first)
