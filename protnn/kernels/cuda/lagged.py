"""The Triton kernel for `lagged`: a program for each sequence, block of lags and block of columns."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from protnn.batch import SequenceBatch
from protnn.kernels.cuda.runtime import launch

_LAGS = 32


def lagged_sums(batch: SequenceBatch, table: Tensor, max_lag: int) -> tuple[Tensor, Tensor]:
    columns, codes, _ = table.shape
    sums = torch.empty(len(batch), columns, max_lag, dtype=torch.float64, device=batch.device)
    pairs = torch.empty_like(sums[:, :1])
    cells = table.permute(1, 2, 0).contiguous().to(batch.device, non_blocking=True)
    width, lags = min(8, triton.next_power_of_2(columns)), min(_LAGS, triton.next_power_of_2(max_lag))
    grid = len(batch), triton.cdiv(max_lag, lags), triton.cdiv(columns, width)
    arguments = batch.codes.contiguous(), batch.offsets.contiguous(), cells, sums, pairs, columns, max_lag
    blocks = {"CODES": codes, "PLACES": 1024 // (lags * width), "LAGS": lags, "COLUMNS": width}
    launch(sum_pairs, grid, *arguments, warps=4, **blocks)
    return sums, pairs


@triton.jit
def sum_pairs(
    codes: tl.tensor,
    offsets: tl.tensor,
    cells: tl.tensor,  # (earlier, later, columns), so that one pair's values lie together
    sums: tl.tensor,
    pairs: tl.tensor,
    columns: tl.tensor,
    max_lag: tl.tensor,
    CODES: tl.constexpr,
    PLACES: tl.constexpr,
    LAGS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    sequence = tl.program_id(0).to(tl.int64)
    lags = tl.program_id(1) * LAGS + tl.arange(0, LAGS)
    column = tl.program_id(2) * COLUMNS + tl.arange(0, COLUMNS)
    stop = tl.load(offsets + sequence + 1)
    totals = tl.zeros((PLACES, LAGS, COLUMNS), tl.float64)
    counted = tl.zeros((PLACES, LAGS), tl.int32)
    for first in range(tl.load(offsets + sequence), stop, PLACES):
        places = first + tl.arange(0, PLACES).to(tl.int64)
        partners = places[:, None] + lags[None, :] + 1
        # Beyond the end every residue is the unknown one, whose cells are 0.
        earlier = tl.load(codes + places, places < stop, CODES - 1).to(tl.int32)[:, None]
        later = tl.load(codes + partners, partners < stop, CODES - 1).to(tl.int32)
        cell = ((earlier * CODES + later) * columns)[:, :, None] + column[None, None, :]
        totals += tl.load(cells + cell, (column < columns)[None, None, :], 0.0)
        counted += (tl.maximum(earlier, later) < CODES - 1).to(tl.int32)
    targets = sums + (sequence * columns + column[None, :]) * max_lag + lags[:, None]
    tl.store(targets, tl.sum(totals, 0), (lags < max_lag)[:, None] & (column < columns)[None, :])
    wanted = lags < tl.where(tl.program_id(2) == 0, max_lag, 0)
    tl.store(pairs + sequence * max_lag + lags, tl.sum(counted, 0).to(tl.float64), wanted)
