"""Expected counts for sequences given as residue probabilities, through which gradients flow.

The input is `(sequences, length, 20)` in alphabetical order, with positions taken as independent. A row of zeros
is an unknown residue or padding.
"""

import torch
from torch import Tensor

from protnn import kernels
from protnn.alphabet import UNKNOWN
from protnn.batch import SequenceBatch
from protnn.errors import InputError
from protnn.kernels.counts import EDGES, compose

SoftOrHard = SequenceBatch | Tensor


def count_words(
    batch: SoftOrHard, shifts: tuple[int, ...], digits: Tensor, size: int, dtype: torch.dtype
) -> Tensor:
    """`kernels.count_words`, for probabilities too. Those keep their own precision, but at least float32."""
    if isinstance(batch, SequenceBatch):
        return kernels.count_words(batch, shifts, digits, size, dtype)
    if len(shifts) > 2:
        raise InputError("only single residues and pairs can be counted from probabilities")
    probabilities, digits = _checked(batch), digits[:, :UNKNOWN].to(batch.device)
    if len(shifts) == 1:
        counts, columns, counted = probabilities.sum(1), digits[0], digits[0] >= 0
    else:
        with torch.autocast(batch.device.type, enabled=False):
            counts = (probabilities[:, : -shifts[1]].mT @ probabilities[:, shifts[1] :]).flatten(1)
        columns, counted = (
            (digits[0, :, None] + digits[1]).flatten(),
            (digits[0, :, None].minimum(digits[1]) >= 0).flatten(),
        )
    return counts.new_zeros(counts.shape[0], size).index_add(1, columns * counted, counts * counted)


def count_states(batch: SoftOrHard, moves: Tensor, dtype: torch.dtype) -> Tensor:
    """`kernels.count_states`, for probabilities too: the expected histogram of the walk."""
    if isinstance(batch, SequenceBatch):
        return kernels.count_states(batch, moves, dtype)
    steps = _checked(batch)[..., moves[:UNKNOWN].argsort().to(batch.device)]
    states = torch.arange(2 * EDGES, device=batch.device)
    needed = compose(states, states[:, None]).argsort(1)  # [state, goal]: the move that leads there
    rest = (states == 0).to(steps.dtype)

    def then(first: Tensor, second: Tensor) -> Tensor:
        return (first[..., None] * second[..., needed]).sum(-2)

    def delayed(walks: Tensor, span: int) -> Tensor:
        return torch.cat([rest.expand_as(walks[:, :span]), walks[:, :-span]], 1)

    # Doubling the span that each position has summed up takes log(length) steps instead of length.
    walks, span = steps + (1 - steps.sum(-1, keepdim=True)) * rest, 1
    while span < steps.shape[1]:
        walks, span = then(delayed(walks, span), walks), 2 * span
    return then(delayed(walks, 1), steps).sum(1)


def _checked(probabilities: Tensor) -> Tensor:
    if not isinstance(probabilities, Tensor) or probabilities.ndim != 3 or probabilities.shape[2] != UNKNOWN:
        found = (
            tuple(probabilities.shape) if isinstance(probabilities, Tensor) else type(probabilities).__name__
        )
        raise InputError(
            f"expected a SequenceBatch or probabilities of shape (sequences, length, 20), got {found}"
        )
    return probabilities.to(torch.promote_types(probabilities.dtype, torch.float32))
