"""Triton kernels for `counts`: a program for each sequence."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from protnn.batch import SequenceBatch
from protnn.kernels.cuda.runtime import launch


def count_words(
    batch: SequenceBatch, shifts: tuple[int, ...], digits: Tensor, size: int, dtype: torch.dtype
) -> Tensor:
    counts = torch.zeros(len(batch), size, dtype=torch.int32, device=batch.device)
    table = torch.cat([digits, torch.tensor(shifts)[:, None]], 1).int().to(batch.device, non_blocking=True)
    arguments = batch.codes.contiguous(), batch.offsets.contiguous(), table, counts, size, shifts[-1]
    launch(words, (len(batch),), *arguments, warps=2, LETTERS=len(shifts), ROW=table.shape[1], BLOCK=256)
    return counts.to(dtype)


def count_states(batch: SequenceBatch, moves: Tensor, edges: int, dtype: torch.dtype) -> Tensor:
    counts = torch.empty(len(batch), 2 * edges, dtype=torch.int32, device=batch.device)
    table = moves.int().to(batch.device, non_blocking=True)
    arguments = batch.codes.contiguous(), batch.offsets.contiguous(), table, counts
    launch(states, (len(batch),), *arguments, warps=1, EDGES=edges, BLOCK=128)
    return counts.to(dtype)


@triton.jit
def words(
    codes: tl.tensor,
    offsets: tl.tensor,
    table: tl.tensor,  # for each letter of a word, its digits and then its shift
    counts: tl.tensor,
    size: tl.tensor,
    span: tl.tensor,
    LETTERS: tl.constexpr,
    ROW: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    sequence = tl.program_id(0).to(tl.int64)
    stop = tl.load(offsets + sequence + 1) - span
    for first in range(tl.load(offsets + sequence), stop, BLOCK):
        places = first + tl.arange(0, BLOCK).to(tl.int64)
        counted = places < stop
        columns = tl.zeros((BLOCK,), tl.int32)
        for letter in tl.static_range(LETTERS):
            code = tl.load(codes + places + tl.load(table + letter * ROW + ROW - 1), counted, 0)
            digit = tl.load(table + letter * ROW + code.to(tl.int32))
            counted &= digit >= 0
            columns += digit
        tl.atomic_add(counts + sequence * size + columns, 1, counted, sem="relaxed")


@triton.jit
def states(
    codes: tl.tensor,
    offsets: tl.tensor,
    moves: tl.tensor,
    counts: tl.tensor,
    EDGES: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    """The two running sums of `counts._states`, carried from block to block."""
    sequence = tl.program_id(0).to(tl.int64)
    stop = tl.load(offsets + sequence + 1)
    visits = tl.zeros((32,), tl.int32)
    flips, turns = 0, 0
    for first in range(tl.load(offsets + sequence), stop, BLOCK):
        places = first + tl.arange(0, BLOCK).to(tl.int64)
        move = tl.load(moves + tl.load(codes + places, places < stop, 0).to(tl.int32), places < stop, -1)
        flip = (move >= EDGES).to(tl.int32)
        mirrored = (flips + tl.cumsum(flip, 0)) % 2
        # Adding 2 * EDGES - j stands for taking j away, and keeps every remainder positive.
        turn = tl.where(move < 0, 0, tl.where(mirrored == 1, 2 * EDGES - move, move))
        total = (turns + tl.cumsum(turn, 0)) % EDGES
        state = tl.where(mirrored == 1, EDGES + (EDGES - total) % EDGES, total)
        visits += tl.histogram(tl.where(move < 0, 31, state), 32)
        flips, turns = (flips + tl.sum(flip)) % 2, (turns + tl.sum(turn)) % EDGES
    cells = tl.arange(0, 32)
    tl.store(counts + sequence * 2 * EDGES + cells, visits, cells < 2 * EDGES)
