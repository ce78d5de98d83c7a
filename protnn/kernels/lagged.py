"""Sums over the pairs of residues that lie a given distance apart."""

import torch
from torch import Tensor

from protnn.alphabet import UNKNOWN
from protnn.batch import SequenceBatch
from protnn.kernels.backends import kernels_for


def lagged_sums(batch: SequenceBatch, table: Tensor, max_lag: int) -> tuple[Tensor, Tensor]:
    """Sum `table[column, earlier residue, later residue]` over the pairs at each lag from 1.

    The float64 table is `(columns, 21, 21)`, and 0 for an unknown residue. The results are float64: the sums
    `(sequences, columns, lags)`, and the numbers of pairs of known residues `(sequences, 1, lags)`.
    """
    if len(batch) and (fast := kernels_for(batch.codes, "lagged")):
        return fast.lagged_sums(batch, table, max_lag)
    return lagged_sums_plain(batch, table, max_lag)


def lagged_sums_plain(batch: SequenceBatch, table: Tensor, max_lag: int) -> tuple[Tensor, Tensor]:
    known = (torch.arange(UNKNOWN + 1, device=table.device) < UNKNOWN).double()
    rows = torch.cat([table, known.outer(known)[None]]).flatten(1).T.to(batch.device)
    codes, owners = batch.codes.int(), batch.owners()
    sums = rows.new_zeros(len(batch), rows.shape[1], max_lag)
    for lag in range(1, min(max_lag + 1, len(codes))):
        later = torch.nn.functional.pad(
            codes[lag:].where(owners[lag:] == owners[:-lag], UNKNOWN), (0, lag), value=UNKNOWN
        )
        terms = rows[codes * (UNKNOWN + 1) + later]
        sums[..., lag - 1] = torch.segment_reduce(terms, "sum", offsets=batch.offsets, unsafe=True)
    return sums[:, :-1], sums[:, -1:]
