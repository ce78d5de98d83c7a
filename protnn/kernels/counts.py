"""Counting patterns in each sequence of a batch. Counts are integers, so every device agrees."""

import torch
from torch import Tensor

from protnn.batch import SequenceBatch

EDGES = 10


def count_words(
    batch: SequenceBatch, shifts: tuple[int, ...], digits: Tensor, size: int, dtype: torch.dtype
) -> Tensor:
    """Count the words formed by the residues at `position + shifts`, giving `(sequences, size)`.

    `digits[k, code]` is what the word's k-th residue adds to its column, or -1 if the word is not counted.
    `shifts` start at 0 and rise.
    """
    if batch.codes.is_cpu:
        from protnn.kernels import counts_cpu

        return counts_cpu.count_words(batch, shifts, digits, size, dtype)
    return count_words_plain(batch, shifts, digits, size).to(dtype)


def count_words_plain(batch: SequenceBatch, shifts: tuple[int, ...], digits: Tensor, size: int) -> Tensor:
    owners, codes, digits = batch.owners(), batch.codes.int(), digits.to(batch.device)
    words = max(len(codes) - shifts[-1], 0)
    counted = owners[:words] == owners[shifts[-1] :]
    cells = owners[:words] * size
    for shift, table in zip(shifts, digits, strict=True):
        digit = table[codes[shift : shift + words]]
        counted &= digit >= 0
        cells += digit
    return _histogram(cells, counted, len(batch), size)


def count_states(batch: SequenceBatch, moves: Tensor, dtype: torch.dtype) -> Tensor:
    """Count the visits of a walk on a decagon's symmetries, giving `(sequences, 20)`.

    `moves[code]` is `j < 10` for the rotation `x -> x + j`, `10 + j` for the reflection `x -> j - x`,
    or -1 for a residue that neither moves nor counts. States are numbered like moves, starting at 0.
    """
    if batch.codes.is_cpu:
        from protnn.kernels import counts_cpu

        return counts_cpu.count_states(batch, moves, EDGES, dtype)
    return count_states_plain(batch, moves).to(dtype)


def count_states_plain(batch: SequenceBatch, moves: Tensor) -> Tensor:
    owners = batch.owners()
    move = moves.to(batch.device)[batch.codes.int()]
    starts = batch.offsets[owners]

    def running_sum(values: Tensor) -> Tensor:
        totals = torch.nn.functional.pad(values.cumsum(0), (1, 0))
        return totals[1:] - totals[starts]

    # With s the orientation after a move by j, the bottom edge b obeys s * b = (s * b before) + s * j.
    mirrored = running_sum(move >= EDGES) % 2
    sign = 1 - 2 * mirrored
    bottom = sign * running_sum(sign * move.clamp(min=0)) % EDGES
    return _histogram((owners * 2 + mirrored) * EDGES + bottom, move >= 0, len(batch), 2 * EDGES)


def _histogram(cells: Tensor, counted: Tensor, sequences: int, size: int) -> Tensor:
    counts = torch.zeros(sequences * size, dtype=torch.int32, device=cells.device)
    return counts.index_add_(0, cells * counted, counted.int()).view(sequences, size)
