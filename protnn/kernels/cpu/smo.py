"""Sequential minimal optimisation of an SVM's dual, with second-order working sets (Fan, Chen & Lin 2005).

Two coefficients move at a time and kernel rows are made on demand, which suits a CPU far better than
forming the kernel matrix does.
"""

import numpy as np
import torch
from torch import Tensor

from protnn.kernels.cpu.lanes import WIDTH, add_product, load, splat, store
from protnn.kernels.cpu.runtime import Array, array, kernel
from protnn.kernels.cpu.series import exp

_CACHED_VALUES = 1 << 25


def solve(
    x: Tensor,
    bounded_targets: tuple[Tensor, Tensor, Tensor],
    epsilon: float,
    shape: tuple[float, float, int],
    tolerance: float,
) -> tuple[Tensor, Tensor]:
    """The dual coefficients and the intercept, for (targets, lower, upper) and (gamma, coef0, degree).

    Degree 0 stands for the Gaussian kernel.
    """
    gamma, coef0, degree = shape
    scaled = (x if degree else x - x.mean(0)) * gamma**0.5
    norms = scaled.square().sum(1)
    diagonal = (norms + coef0) ** degree
    blocks = torch.nn.functional.pad(scaled.float(), (0, 0, 0, -len(x) % WIDTH)).view(-1, WIDTH, x.shape[1])
    rows = np.empty((max(2, min(len(x), _CACHED_VALUES // len(x))), len(blocks) * WIDTH), np.float32)
    data = array(blocks.mT), array(norms.float()), np.float32(coef0), degree
    problem = tuple(map(array, bounded_targets))
    dual, intercept = _solve(data, array(diagonal.float()), rows, *problem, float(epsilon), tolerance)
    return torch.from_numpy(dual), x.new_tensor(intercept)


@kernel
def _solve(
    data: tuple[Array, Array, float, int],
    diagonal: Array,
    rows: Array,
    targets: Array,
    lower: Array,
    upper: Array,
    epsilon: float,
    tolerance: float,
) -> tuple[Array, float]:
    count = len(targets)
    dual, residual = np.zeros(count), targets.copy()
    # Added to a residual, these give the gain of raising a coefficient and the cost of lowering it.
    rise = np.where(upper > 0, -epsilon, -np.inf).astype(np.float32)
    fall = np.where(lower < 0, epsilon, np.inf).astype(np.float32)
    slots, holders, last_used = np.full(count, -1), np.full(len(rows), -1), np.zeros(len(rows), np.int64)

    def row_of(sample: int, now: int) -> Array:
        if slots[sample] < 0:
            slot = last_used.argmin()
            if holders[slot] >= 0:
                slots[holders[slot]] = -1
            slots[sample], holders[slot] = slot, sample
            _kernel_row(data, sample, rows[slot])
        last_used[slots[sample]] = now
        return rows[slots[sample]]

    gain = cost = 0.0
    for iteration in range(max(10_000_000, 100 * count)):
        highest = lowest = np.int64(-(1 << 63))
        for k in range(count):
            highest = max(highest, _ranked(np.float32(residual[k]) + rise[k], k))
            lowest = max(lowest, _ranked(-np.float32(residual[k]) - fall[k], k))
        first, cheapest = highest & 0xFFFFFFFF, lowest & 0xFFFFFFFF
        gain, cost = residual[first] + rise[first], residual[cheapest] + fall[cheapest]
        if gain - cost < tolerance * max(1.0, 1e-3 * abs(gain)):
            break

        first_row, best = row_of(first, 2 * iteration + 1), np.int64(-(1 << 63))
        offered, own = np.float32(gain), diagonal[first]
        for k in range(count):
            profit = max(offered - np.float32(residual[k]) - fall[k], np.float32(0))
            bend = max(own + diagonal[k] - first_row[k] - first_row[k], np.float32(1e-12))
            best = max(best, _ranked(profit * profit / bend, k))
        second = best & 0xFFFFFFFF
        second_row = row_of(second, 2 * iteration + 2)

        curvature = max(own + diagonal[second] - 2.0 * first_row[second], 1e-12)
        ceiling = 0.0 if dual[first] < 0 and epsilon else upper[first]
        floor = 0.0 if dual[second] > 0 and epsilon else lower[second]
        room_up, room_down = ceiling - dual[first], dual[second] - floor
        step = min((gain - residual[second] - fall[second]) / curvature, room_up, room_down)
        dual[first] = ceiling if step == room_up else dual[first] + step
        dual[second] = floor if step == room_down else dual[second] - step
        for k in (first, second):
            rise[k] = -np.inf if dual[k] >= upper[k] else epsilon if dual[k] < 0 else -epsilon
            fall[k] = np.inf if dual[k] <= lower[k] else -epsilon if dual[k] > 0 else epsilon
        for k in range(count):
            residual[k] -= step * (np.float64(first_row[k]) - second_row[k])
    return dual, (gain + cost) / 2


@kernel
def _ranked(value: float, index: int) -> int:
    """An integer that sorts like the float32 `value` and ends in `index`, so that argmax vectorises."""
    bits = np.int64(np.float32(value).view(np.int32))
    return (bits ^ (bits >> 31 & 0x7FFFFFFF)) << 32 | index


@kernel
def _kernel_row(data: tuple[Array, Array, float, int], sample: int, row: Array) -> None:
    blocks, norms, coef0, degree = data
    own = blocks[sample // WIDTH, :, sample % WIDTH].copy()
    for block in range(len(blocks)):
        total = splat(0)
        for k in range(len(own)):
            total = add_product(total, own[k], load(blocks, (block * len(own) + k) * WIDTH))
        store(row, block * WIDTH, total)
    if not degree:
        for other in range(len(norms)):
            row[other] = exp(row[other] + row[other] - norms[other] - norms[sample])
        return
    bases = row + coef0
    row[:] = 1
    for _ in range(degree):
        row *= bases
