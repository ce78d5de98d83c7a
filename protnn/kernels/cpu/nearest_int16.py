"""A first pass of `nearest` in 16-bit integers, which AVX-512 multiplies twice as fast as floats.

Rounding moves every point by a known amount at most, so it is certain which neurons are still in contention.
Those are measured exactly. A sample that is out of range, or has many contenders, is left as -1.
"""

import numpy as np
from numba import uint64, uintp

from protnn.kernels.cpu.contenders import closer, squared_distance
from protnn.kernels.cpu.lanes import (
    REGISTER,
    WIDTH,
    Lanes,
    add_pair_products,
    integers_at_most,
    load,
    lowest_bit,
    store_folded,
)
from protnn.kernels.cpu.runtime import Array, aligned, inline_kernel, kernel

_TILE = 6
_RANGE = 32_000.0  # of any point's length; scores then fit in int32
_NEVER = 2**31 - 1
_MOST_CONTENDERS = 16


@kernel
def pack(x: Array, weights: Array) -> tuple[Array, Array, Array, float]:
    """Round the negated neurons into (panel, feature pair, lane), with half their squared lengths as biases."""
    neurons, features = weights.shape
    centre = (weights.sum(0) / neurons).astype(np.float32)
    origin, longest = centre.reshape(1, features), 1e-30
    for neuron in range(neurons):
        longest = max(longest, squared_distance(weights, neuron, origin, 0))
    for row in range(0, len(x), max(1, len(x) // 64)):
        longest = max(longest, 2 * squared_distance(x, row, origin, 0))
    scale = np.float32(0.99 * _RANGE / np.sqrt(longest))
    count, pairs = -(-neurons // WIDTH), -(-features // 2)
    panels = aligned(count * pairs * WIDTH).view(np.int32).reshape(count, pairs, WIDTH)
    panels[:] = 0
    halves = panels.view(np.int16)
    biases = np.full(count * WIDTH, _NEVER, np.int32)
    for neuron in range(neurons):
        length = 0
        for k in range(features):
            value = np.int64(np.rint((weights[neuron, k] - centre[k]) * scale))
            halves[neuron // WIDTH, k // 2, neuron % WIDTH * 2 + k % 2] = -value
            length += value * value
        biases[neuron] = length // 2
    return panels, biases, centre, scale


@kernel
def search(
    first: int,
    last: int,
    x: Array,
    weights: Array,
    panels: Array,
    biases: Array,
    centre: Array,
    scale: float,
    winners: Array,
) -> None:
    count, pairs, features = panels.shape[0], panels.shape[1], x.shape[1]
    samples = np.zeros((_TILE, pairs), np.int32)
    halves = samples.view(np.int16)
    lengths, limits = np.zeros(_TILE, np.int64), np.zeros(_TILE, np.int32)
    span = -(-count * REGISTER // WIDTH) * WIDTH
    folded = aligned(_TILE * span).view(np.int32)
    folded[:] = _NEVER
    # A sample and a neuron each move by half a step in every feature, for the best and for its rival.
    slack = 2.1 * np.sqrt(features)

    for start in range(first, last, _TILE):
        rows = min(_TILE, last - start)
        for row in range(rows):
            length = 0
            for k in range(features):
                scaled = (x[uintp(start + row), k] - centre[k]) * scale
                value = np.int32(np.rint(min(max(scaled, np.float32(-32767)), np.float32(32767))))
                halves[row, k] = value
                length += np.int32(value * value)
            lengths[row] = length

        for panel in range(count):
            a = b = c = d = e = f = load(biases, panel * WIDTH)
            for k in range(pairs):
                lanes = load(panels, (panel * pairs + k) * WIDTH)
                a = add_pair_products(a, samples[0, k], lanes)
                b = add_pair_products(b, samples[1, k], lanes)
                c = add_pair_products(c, samples[2, k], lanes)
                d = add_pair_products(d, samples[3, k], lanes)
                e = add_pair_products(e, samples[4, k], lanes)
                f = add_pair_products(f, samples[5, k], lanes)
            store_folded(folded, panel * REGISTER, a)
            store_folded(folded, panel * REGISTER + span, b)
            store_folded(folded, panel * REGISTER + 2 * span, c)
            store_folded(folded, panel * REGISTER + 3 * span, d)
            store_folded(folded, panel * REGISTER + 4 * span, e)
            store_folded(folded, panel * REGISTER + 5 * span, f)

        for row in range(rows):
            best = np.int32(_NEVER)
            for k in range(span):
                best = min(best, folded[uintp(row * span + k)])
            distance = np.sqrt(abs(2.0 * best + lengths[row]) + 2)
            limits[row] = min(best + slack * (distance + slack / 2) + 2, _NEVER - 1)

        for row in range(rows):
            winner, winning, contenders = -1, -1.0, 0
            for group in range(span // WIDTH * (lengths[row] < _RANGE**2)):
                marks = integers_at_most(load(folded, row * span + group * WIDTH), limits[row])
                while marks and contenders <= _MOST_CONTENDERS:
                    part = lowest_bit(marks) // REGISTER
                    marks &= ~(uint64(2**REGISTER - 1) << uint64(part * REGISTER))
                    panel = group * WIDTH // REGISTER + part
                    mask = integers_at_most(_scores(panels, biases, panel, samples, row), limits[row])
                    while mask:
                        neuron = panel * WIDTH + lowest_bit(mask)
                        mask &= mask - uint64(1)
                        contenders += 1
                        winner, winning = closer(x, start + row, weights, winner, winning, neuron)
            winners[start + row] = winner if contenders <= _MOST_CONTENDERS else -1


@inline_kernel
def _scores(panels: Array, biases: Array, panel: int, samples: Array, row: int) -> Lanes:
    total = load(biases, panel * WIDTH)
    for k in range(panels.shape[1]):
        total = add_pair_products(total, samples[row, k], load(panels, (panel * panels.shape[1] + k) * WIDTH))
    return total
