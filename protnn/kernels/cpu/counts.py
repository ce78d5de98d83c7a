"""numba kernels for `counts`."""

from typing import Any

import numpy as np
import torch
from numba import uintp
from torch import Tensor

from protnn.alphabet import UNKNOWN
from protnn.batch import SequenceBatch
from protnn.kernels.cpu.runtime import Array, array, kernel, run_in_parts


def count_words(
    batch: SequenceBatch, shifts: tuple[int, ...], digits: Tensor, size: int, dtype: torch.dtype
) -> Tensor:
    return _count(_count_words, batch, size, dtype, shifts, array(digits))


def count_states(batch: SequenceBatch, moves: Tensor, edges: int, dtype: torch.dtype) -> Tensor:
    return _count(_count_states, batch, 2 * edges, dtype, array(moves))


def _count(function: Any, batch: SequenceBatch, size: int, dtype: torch.dtype, *tables: object) -> Tensor:
    codes, offsets = array(batch.codes), array(batch.offsets)
    counts = np.zeros((len(batch), size), np.float64 if dtype == torch.float64 else np.float32)
    run_in_parts(function, offsets, len(codes) + counts.size // 4, codes, offsets, counts, *tables)
    return torch.from_numpy(counts).to(dtype)


@kernel
def _count_words(
    first: int, last: int, codes: Array, offsets: Array, counts: Array, shifts: tuple[int, ...], digits: Array
) -> None:
    size = counts.shape[1]
    # A word that is not counted lands in a spare cell, which spares the loop a branch.
    table = np.full((len(shifts), 256), size, np.uint32)
    for k in range(len(shifts)):
        for code in range(UNKNOWN + 1):
            if digits[k, code] >= 0:
                table[k, code] = digits[k, code]
    cells = np.zeros(size + 1, np.int32)
    for sequence in range(first, last):
        # With few words for the columns, counting in place is quicker than copying and clearing them all.
        sparse = 8 * (offsets[sequence + 1] - offsets[sequence]) < size
        for position in range(offsets[sequence], offsets[sequence + 1] - shifts[-1]):
            cell = uintp(0)
            for k in range(len(shifts)):
                cell += table[k, codes[uintp(position + shifts[k])]]
            if not sparse:
                cells[min(cell, uintp(size))] += 1
            elif cell < size:
                counts[sequence, cell] += 1
        if not sparse:
            for column in range(size):
                counts[sequence, column] = cells[column]
                cells[column] = 0


@kernel
def _count_states(first: int, last: int, codes: Array, offsets: Array, counts: Array, moves: Array) -> None:
    states = counts.shape[1]
    edges = states // 2
    following = np.empty((256, states), np.uint8)
    known = np.zeros(256, np.int32)
    for state in range(states):
        following[:, state] = state
        for code in range(UNKNOWN + 1):
            move = moves[code]
            if move >= edges:
                following[code, state] = (move - state) % edges + edges * (state < edges)
            elif move >= 0:
                following[code, state] = (move + state) % edges + edges * (state >= edges)
            known[code] = move >= 0
    cells = np.zeros(states, np.int32)
    for sequence in range(first, last):
        current = uintp(0)
        for position in range(offsets[sequence], offsets[sequence + 1]):
            code = codes[uintp(position)]
            current = uintp(following[code, current])
            cells[current] += known[code]
        for column in range(states):
            counts[sequence, column] = cells[column]
            cells[column] = 0
