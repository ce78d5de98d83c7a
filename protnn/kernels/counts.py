"""Counting patterns in each sequence of a batch. Counts are integers, so every device agrees."""

import torch
from torch import Tensor

from protnn.batch import SequenceBatch, Windows
from protnn.kernels.backends import kernels_for

EDGES = 10


def count_words(
    batch: SequenceBatch, shifts: tuple[int, ...], digits: Tensor, size: int, dtype: torch.dtype
) -> Tensor:
    """Count the words formed by the residues at `position + shifts`, giving `(sequences, size)`.

    `digits[k, code]` is what the word's k-th residue adds to its column, or -1 if the word is not counted.
    `shifts` start at 0 and rise.
    """
    if isinstance(batch, Windows) and batch.width > shifts[-1]:
        columns, counted = _words(batch.whole, shifts, digits)
        return _running_counts(columns, counted, size, batch.width - shifts[-1]).to(dtype)
    if len(batch) and (fast := kernels_for(batch.codes, "counts")):
        return fast.count_words(batch, shifts, digits, size, dtype)
    return count_words_plain(batch, shifts, digits, size).to(dtype)


def count_words_plain(batch: SequenceBatch, shifts: tuple[int, ...], digits: Tensor, size: int) -> Tensor:
    return _histogram(batch, *_words(batch, shifts, digits), size)


def _words(batch: SequenceBatch, shifts: tuple[int, ...], digits: Tensor) -> tuple[Tensor, Tensor]:
    """The column of the word that starts at each position, and whether it counts."""
    owners, codes, digits = batch.owners(), batch.codes.int(), digits.to(batch.device)
    words = max(len(codes) - shifts[-1], 0)
    counted = owners[:words] == owners[shifts[-1] :]
    columns = owners.new_zeros(words)
    for shift, table in zip(shifts, digits, strict=True):
        digit = table[codes[shift : shift + words]]
        counted &= digit >= 0
        columns += digit
    return columns, counted


def count_states(batch: SequenceBatch, moves: Tensor, dtype: torch.dtype) -> Tensor:
    """Count the visits of a walk on a decagon's symmetries, giving `(sequences, 20)`.

    `moves[code]` is `j < 10` for the rotation `x -> x + j`, `10 + j` for the reflection `x -> j - x`,
    or -1 for a residue that neither moves nor counts. States are numbered like moves, starting at 0.
    """
    if isinstance(batch, Windows):
        # A window's own walk is the walk of the whole, seen from the state in which the window began.
        states, counted = _states(batch.whole, moves)
        before = torch.nn.functional.pad(states, (1, 0))[: len(batch), None]
        seen = compose(torch.arange(2 * EDGES, device=batch.device), before)
        return _running_counts(states, counted, 2 * EDGES, batch.width).gather(1, seen).to(dtype)
    if len(batch) and (fast := kernels_for(batch.codes, "counts")):
        return fast.count_states(batch, moves, EDGES, dtype)
    return count_states_plain(batch, moves).to(dtype)


def compose(move: Tensor, state: Tensor) -> Tensor:
    """The state that a move leads to."""
    mirrored = move >= EDGES
    return (move + torch.where(mirrored, -state, state)) % EDGES + EDGES * (mirrored != (state >= EDGES))


def count_states_plain(batch: SequenceBatch, moves: Tensor) -> Tensor:
    return _histogram(batch, *_states(batch, moves), 2 * EDGES)


def _states(batch: SequenceBatch, moves: Tensor) -> tuple[Tensor, Tensor]:
    """The state after each residue, and whether it counts."""
    move = moves.to(batch.device)[batch.codes.int()]
    starts = batch.offsets[batch.owners()]

    def running_sum(values: Tensor) -> Tensor:
        totals = torch.nn.functional.pad(values.cumsum(0), (1, 0))
        return totals[1:] - totals[starts]

    # With s the orientation after a move by j, the bottom edge b obeys s * b = (s * b before) + s * j.
    mirrored = running_sum(move >= EDGES) % 2
    sign = 1 - 2 * mirrored
    bottom = sign * running_sum(sign * move.clamp(min=0)) % EDGES
    return mirrored * EDGES + bottom, move >= 0


def _histogram(batch: SequenceBatch, columns: Tensor, counted: Tensor, size: int) -> Tensor:
    cells = (batch.owners()[: len(columns)] * size + columns) * counted
    counts = torch.zeros(len(batch) * size, dtype=torch.int32, device=cells.device)
    return counts.index_add_(0, cells, counted.int()).view(len(batch), size)


def _running_counts(columns: Tensor, counted: Tensor, size: int, width: int) -> Tensor:
    totals = torch.zeros(size, len(columns) + 1, dtype=torch.int32, device=columns.device)
    totals[:, 1:].scatter_(0, (columns * counted)[None], counted.int()[None])
    totals.cumsum_(1)
    return (totals[:, width:] - totals[:, :-width]).T.contiguous()
