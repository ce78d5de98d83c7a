"""numba kernels for `quartiles`."""

import numpy as np
import torch
from numba import uintp
from torch import Tensor

from protnn.batch import SequenceBatch
from protnn.kernels.cpu.runtime import Array, array, kernel, longest, run_in_parts


def member_quartiles(batch: SequenceBatch, groups: Tensor) -> Tensor:
    codes, offsets = array(batch.codes), array(batch.offsets)
    found = np.empty((len(batch), len(groups), 3, 5), np.int32)
    run_in_parts(_member_quartiles, offsets, len(codes) * len(groups), codes, offsets, array(groups), found)
    return torch.from_numpy(found)


@kernel
def _member_quartiles(
    first: int, last: int, codes: Array, offsets: Array, groups: Array, found: Array
) -> None:
    members = np.zeros((3, longest(offsets, first, last) + 1), np.int32)
    for sequence in range(first, last):
        residues = codes[offsets[sequence] : offsets[sequence + 1]]
        for attribute in range(len(groups)):
            # Every list is written to, and only the right one moves on, so that the loop has no branch.
            a = b = c = uintp(0)
            for place in range(len(residues)):
                group = groups[attribute, residues[place]]
                members[0, a] = members[1, b] = members[2, c] = place + 1
                a, b, c = a + uintp(group == 0), b + uintp(group == 1), c + uintp(group == 2)
            for group, count in enumerate((np.int64(a), np.int64(b), np.int64(c))):
                for quarter in range(5):
                    place = members[uintp(group), uintp(max(1, count * quarter // 4) - 1)]
                    found[sequence, attribute, uintp(group), quarter] = place if count else 0
