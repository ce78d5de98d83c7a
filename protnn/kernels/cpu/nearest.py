"""numba kernels for `nearest`.

Neurons are packed into panels of `WIDTH`. A first pass keeps only each panel's best float32 score for each
sample; a second revisits the panels that rounding leaves in contention, which is nearly always one.
"""

from typing import Any

import numpy as np
import torch
from numba import uint64, uintp
from torch import Tensor

from protnn.kernels.cpu import nearest_int16
from protnn.kernels.cpu.contenders import closer
from protnn.kernels.cpu.lanes import (
    HAS_PAIR_PRODUCTS,
    WIDTH,
    Lanes,
    add_product,
    at_most,
    load,
    lowest_bit,
    smallest,
    store,
)
from protnn.kernels.cpu.runtime import Array, aligned, array, inline_kernel, kernel, run_in_parts

_TILE = 6
_BLOCK_VALUES = 1 << 17  # a block of samples stays in the second-level cache while the panels pass by
_VALUES_AT_ONCE = 1 << 23
_WIDEST_INT16, _FEWEST_INT16 = 64, 512
_DENSEST_SPARSE = 0.3


def nearest(x: Tensor, codebook: Tensor, exclude: Tensor | None) -> Tensor:
    weights = array(codebook)
    winners = np.empty(len(x), np.int64)
    excluded = winners[:0] if exclude is None else array(exclude)
    # A piece at a time, so that converting strided or half-precision samples takes bounded memory.
    step = max(1, _VALUES_AT_ONCE // x.shape[1])
    for start in range(0, len(x), step):
        piece = slice(start, start + step)
        rows = array(x[piece].float())
        if (
            HAS_PAIR_PRODUCTS
            and exclude is None
            and x.shape[1] <= _WIDEST_INT16
            and len(rows) >= _FEWEST_INT16
        ):
            found = _spread(nearest_int16.search, rows, weights, *nearest_int16.pack(rows, weights))
            if len(undecided := np.flatnonzero(found < 0)):
                found[undecided] = _spread(_search, rows[undecided], weights, *_pack(weights), excluded)
        else:
            found = _spread(_search, rows, weights, *_pack(weights), excluded[piece])
        winners[piece] = found
    return torch.from_numpy(winners)


def _spread(search: Any, rows: Array, weights: Array, *packed: Any) -> Array:
    winners = np.empty(len(rows), np.int64)
    run_in_parts(search, len(rows), len(rows) * weights.size // 32, rows, weights, *packed, winners)
    return winners


@kernel
def _pack(weights: Array) -> tuple[Array, Array, Array, float]:
    """Centre the neurons and lay them out as (panel, feature, lane), scaled by -2.

    The biases complete a score: row 0 for centred samples, row 1 for sparse ones, which centring would fill.
    """
    neurons, features = weights.shape
    count = -(-neurons // WIDTH)
    centre = np.zeros(features, np.float32)
    for neuron in range(neurons):
        for k in range(features):
            centre[k] += weights[neuron, k]
    for k in range(features):
        centre[k] /= neurons
    panels = aligned(count * features * WIDTH).reshape(count, features, WIDTH)
    biases = np.full((2, count * WIDTH), np.inf, np.float32)
    norms, shifts = np.empty(WIDTH), np.empty(WIDTH)
    reach = 0.0
    for panel in range(count):
        used = min(WIDTH, neurons - panel * WIDTH)
        norms[:], shifts[:] = 0.0, 0.0
        for k in range(features):
            for lane in range(used):
                panels[panel, k, lane] = np.float32(-2) * (
                    weights[uintp(panel * WIDTH + lane), k] - centre[k]
                )
            for lane in range(used, WIDTH):
                panels[panel, k, lane] = 0
            for lane in range(WIDTH):
                value = np.float64(panels[panel, k, lane])
                norms[lane] += 0.25 * value * value
                shifts[lane] -= value * centre[k]
        for lane in range(used):
            biases[0, panel * WIDTH + lane] = norms[lane]
            biases[1, panel * WIDTH + lane] = norms[lane] + shifts[lane]
            reach = max(reach, norms[lane])
    return panels, biases, centre, np.sqrt(reach)


@kernel
def _search(
    first: int,
    last: int,
    x: Array,
    weights: Array,
    panels: Array,
    biases: Array,
    centre: Array,
    reach: float,
    exclude: Array,
    winners: Array,
) -> None:
    count, features = panels.shape[0], x.shape[1]
    block = -(-min(last - first, 384, max(8 * _TILE, _BLOCK_VALUES // features)) // _TILE) * _TILE
    # A block's samples as lists of (offset into a panel, value); dense samples list every feature.
    values = np.zeros(block * features + 1, np.float32)
    columns = np.zeros(block * features + 1, np.int32)
    bounds = np.zeros(block + 1, np.int64)
    minima = np.empty((block, count), np.float32)
    scores = np.empty(WIDTH, np.float32)
    centre_norm = _norm(centre, 0, features)
    rounding = 4 * np.finfo(np.float32).eps * (np.sqrt(features) + 4)

    for start in range(first, last, block):
        rows = min(block, last - start)
        sparse = _gather(x[start : start + rows], centre, values, columns, bounds)
        bias = biases[np.int64(sparse)]
        for panel in range(count):
            if sparse:
                for row in range(rows):
                    lanes = _scores(panels, bias, panel, values, columns, bounds[row], bounds[row + 1])
                    minima[row, panel] = smallest(lanes)
            else:
                for row in range(0, rows, _TILE):
                    _dense_tile(panels, bias, panel, values, row, minima)

        for row in range(rows):
            low, high = bounds[row], bounds[row + 1]
            barred = exclude[start + row] if len(exclude) else -1
            if barred >= 0:
                store(scores, 0, _scores(panels, bias, barred // WIDTH, values, columns, low, high))
                scores[barred % WIDTH] = np.inf
                minima[row, barred // WIDTH] = smallest(load(scores, 0))
            best = np.float32(np.inf)
            for panel in range(count):
                best = min(best, minima[row, panel])
            # Rounding grows with the sample's length and a contender's, which lies within `contender`.
            span = _norm(values, low, high) + sparse * centre_norm
            contender = min(reach, span + np.sqrt(abs(best) + span * span))
            limit = np.float32(best + rounding * contender * (contender + 2 * span) + 1e-36)
            if not span * span + reach * reach < 1e37:  # float32 scores overflow, so every neuron contends
                limit = np.float32(np.inf)

            winner, winning = -1, -1.0
            for panel in range(count):
                if minima[row, panel] > limit:
                    continue
                mask = at_most(_scores(panels, bias, panel, values, columns, low, high), limit)
                while mask:
                    neuron = panel * WIDTH + lowest_bit(mask)
                    mask &= mask - uint64(1)
                    if neuron != barred and neuron < len(weights):
                        winner, winning = closer(x, start + row, weights, winner, winning, neuron)
            winners[start + row] = max(winner, 0)


@kernel
def _gather(x: Array, centre: Array, values: Array, columns: Array, bounds: Array) -> bool:
    """List a block's samples, and say whether they were worth listing without their zeros."""
    rows, features = x.shape
    flat = x.reshape(x.size)
    filled = 0
    for index in range(len(flat)):
        filled += flat[index] != 0
    sparse = filled < _DENSEST_SPARSE * x.size
    size = uintp(0)
    for row in range(rows):
        if sparse:
            for k in range(features):
                values[size], columns[size] = x[row, k], k * WIDTH
                size += uintp(x[row, k] != 0)
        else:
            for k in range(features):
                values[size + uintp(k)], columns[size + uintp(k)] = x[row, k] - centre[k], k * WIDTH
            size += uintp(features)
        bounds[row + 1] = size
    return sparse


@inline_kernel
def _scores(
    panels: Array, bias: Array, panel: int, values: Array, columns: Array, low: int, high: int
) -> Lanes:
    base = panel * panels.shape[1] * WIDTH
    total = load(bias, panel * WIDTH)
    for entry in range(low, high):
        total = add_product(total, values[uintp(entry)], load(panels, base + columns[uintp(entry)]))
    return total


@inline_kernel
def _dense_tile(panels: Array, bias: Array, panel: int, values: Array, row: int, minima: Array) -> None:
    """Score six samples against one panel, so that each weight is loaded once for six products."""
    features = panels.shape[1]
    a = b = c = d = e = f = load(bias, panel * WIDTH)
    for k in range(features):
        lanes = load(panels, (panel * features + k) * WIDTH)
        at = row * features + k
        a = add_product(a, values[uintp(at)], lanes)
        b = add_product(b, values[uintp(at + features)], lanes)
        c = add_product(c, values[uintp(at + 2 * features)], lanes)
        d = add_product(d, values[uintp(at + 3 * features)], lanes)
        e = add_product(e, values[uintp(at + 4 * features)], lanes)
        f = add_product(f, values[uintp(at + 5 * features)], lanes)
    for offset, score in enumerate(
        (smallest(a), smallest(b), smallest(c), smallest(d), smallest(e), smallest(f))
    ):
        minima[uintp(row + offset), uintp(panel)] = score


@inline_kernel
def _norm(values: Array, low: int, high: int) -> float:
    total = 0.0
    for entry in range(low, high):
        total += np.float64(values[uintp(entry)]) ** 2
    return np.sqrt(total)
