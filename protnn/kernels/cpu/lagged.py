"""numba kernels for `lagged`."""

import numpy as np
import torch
from numba import uintp
from torch import Tensor

from protnn.alphabet import UNKNOWN
from protnn.batch import SequenceBatch
from protnn.kernels.cpu.lanes import OCTET, add_octet, store_octet, zero_octet
from protnn.kernels.cpu.runtime import Array, aligned, array, kernel, run_in_parts

_CODES = UNKNOWN + 1


def lagged_sums(batch: SequenceBatch, table: Tensor, max_lag: int) -> tuple[Tensor, Tensor]:
    codes, offsets = array(batch.codes), array(batch.offsets)
    sums, pairs = np.empty((len(batch), len(table), max_lag)), np.empty((len(batch), 1, max_lag))
    run_in_parts(_lagged_sums, offsets, len(codes) * max_lag, codes, offsets, array(table), sums, pairs)
    return torch.from_numpy(sums), torch.from_numpy(pairs)


@kernel
def _lagged_sums(
    first: int, last: int, codes: Array, offsets: Array, table: Array, sums: Array, pairs: Array
) -> None:
    """Eight columns at a time, so that one look-up feeds one vector addition and the table stays in cache."""
    lags, total = sums.shape[2], np.empty(OCTET)
    cells = aligned(2 * _CODES * _CODES * OCTET).view(np.float64)
    for left in range(0, len(table), OCTET):
        width = min(OCTET, len(table) - left)
        cells[:] = 0
        for column in range(width):
            for earlier in range(_CODES):
                for later in range(_CODES):
                    cells[(earlier * _CODES + later) * OCTET + column] = table[left + column, earlier, later]
        for sequence in range(first, last):
            start, stop = offsets[sequence], offsets[sequence + 1]
            for lag in range(1, lags + 1):
                even = odd = zero_octet()
                for place in range(start, stop - lag - 1, 2):
                    even = add_octet(
                        even, cells, (codes[uintp(place)] * _CODES + codes[uintp(place + lag)]) * OCTET
                    )
                    odd = add_octet(
                        odd, cells, (codes[uintp(place + 1)] * _CODES + codes[uintp(place + lag + 1)]) * OCTET
                    )
                if stop - start > lag and (stop - start - lag) % 2:
                    even = add_octet(even, cells, (codes[stop - lag - 1] * _CODES + codes[stop - 1]) * OCTET)
                store_octet(total, odd)
                store_octet(total, add_octet(even, total, 0))
                for column in range(width):
                    sums[sequence, uintp(left + column), uintp(lag - 1)] = total[column]

    for sequence in range(first, last):
        residues = codes[offsets[sequence] : offsets[sequence + 1]]
        highest = np.uint8(0)
        for place in range(len(residues)):
            highest = max(highest, residues[place])
        for lag in range(1, lags + 1):
            count = max(0, len(residues) - lag)
            if highest >= UNKNOWN:
                for place in range(len(residues) - lag):
                    count -= max(residues[place], residues[uintp(place + lag)]) >= UNKNOWN
            pairs[sequence, 0, lag - 1] = count
