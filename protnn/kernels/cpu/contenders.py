"""Settling a near tie between neurons on the differences themselves, in float64."""

import numpy as np

from protnn.kernels.cpu.runtime import Array, inline_kernel


@inline_kernel
def squared_distance(left: Array, row: int, right: Array, other: int) -> float:
    total = 0.0
    for k in range(left.shape[1]):
        total += (np.float64(left[row, k]) - right[other, k]) ** 2
    return total


@inline_kernel
def closer(x: Array, row: int, weights: Array, winner: int, winning: float, rival: int) -> tuple[int, float]:
    """The better of two neurons and its distance. -1 stands for no winner yet, or no distance measured yet."""
    if winner < 0:
        return rival, -1.0
    if winning < 0:
        winning = squared_distance(x, row, weights, winner)
    distance = squared_distance(x, row, weights, rival)
    return (rival, distance) if distance < winning else (winner, winning)
