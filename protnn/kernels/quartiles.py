"""Where the members of a group of residues lie along a sequence."""

import torch
from torch import Tensor

from protnn.batch import SequenceBatch
from protnn.kernels.backends import kernels_for


def member_quartiles(batch: SequenceBatch, groups: Tensor) -> Tensor:
    """`(sequences, attributes, 3, 5)`: the 1-based position of member `max(1, floor(q n))` of each group's `n`.

    `groups[attribute, code]` is 0, 1 or 2, and 3 for an unknown residue. A group with no member gives 0.
    """
    if len(batch) and (fast := kernels_for(batch.codes, "quartiles")):
        return fast.member_quartiles(batch, groups)
    return member_quartiles_plain(batch, groups)


def member_quartiles_plain(batch: SequenceBatch, groups: Tensor) -> Tensor:
    codes, quarters = batch.codes.int(), torch.arange(5, device=batch.device)
    found = []
    for attribute in groups.to(batch.device):
        for group in range(3):
            seen = torch.nn.functional.pad((attribute[codes] == group).cumsum(0), (1, 0))
            before, members = seen[batch.offsets[:-1], None], seen[batch.offsets].diff()[:, None]
            places = torch.searchsorted(seen, before + (members * quarters // 4).clamp(min=1))
            found.append((places - batch.offsets[:-1, None]) * (members > 0))
    return torch.stack(found, 1).unflatten(1, (-1, 3)).int()
