"""The descriptors of Roy Choudhury, Zhukov & Novič (2013), doi:10.1155/2013/607830."""

from functools import cache

import torch
from torch import Tensor

from protnn.alphabet import PAPER_ORDER, RESIDUES
from protnn.batch import SequenceBatch
from protnn.errors import InputError
from protnn.kernels import count_states, count_words


@cache
def ranks(order: str) -> Tensor:
    """Each code's index in `order`, and -1 for the unknown residue."""
    if sorted(order) != sorted(RESIDUES):
        raise InputError(f"an assignment lists each of {RESIDUES} once, which {order!r} does not")
    return torch.tensor([*map(order.index, RESIDUES), -1], device="cpu")


def _pair_digits(first: int, second: int) -> Tensor:
    rank = ranks(PAPER_ORDER)
    return torch.stack([first * rank, second * rank]).masked_fill(rank < 0, -1)


_CELLS, _ROWS = _pair_digits(20, 1), _pair_digits(1, 0)


def adjacency(batch: SequenceBatch, *, dtype: torch.dtype = torch.float32) -> Tensor:
    """How often each residue is directly followed by each other: `(sequences, 400)`, row by row.

    Rows and columns are in the order `ACGILMFPWVRNDEQHKSTY`. A pair with an unknown residue is not counted.

    >>> adjacency(SequenceBatch.from_strings(["ACAC"])).view(20, 20)[:2, :2].tolist()
    [[0.0, 2.0], [1.0, 0.0]]
    """
    return count_words(batch, (0, 1), _CELLS, 400, dtype)


def row_sums(batch: SequenceBatch, *, dtype: torch.dtype = torch.float32) -> Tensor:
    """The row sums of the adjacency matrix, `(sequences, 20)`: residues that have a known one after them.

    >>> row_sums(SequenceBatch.from_strings(["ACAC"]))[0, :3].tolist()
    [2.0, 1.0, 0.0]
    """
    return count_words(batch, (0, 1), _ROWS, 20, dtype)


def dim(batch: SequenceBatch, assignment: str = PAPER_ORDER, *, dtype: torch.dtype = torch.float32) -> Tensor:
    """The 20 possible cells of the decagonal isometries matrix, `(sequences, 20)`.

    Each residue turns or flips a decagon, and the matrix counts which (bottom edge, edge to its right) comes
    up after each. `assignment[j]` is the rotation `x -> x + j` for `j < 10`, and otherwise the reflection
    `x -> j - 10 - x`. The columns are the cells `(b, b + 1)` for `b = 0..9`, then the cells `(b, b - 1)`.
    The paper does not print its assignment; the default is a reconstruction that fits its worked example.

    >>> dim(SequenceBatch.from_strings(["WWN"])).nonzero()[:, 1].tolist()  # (6, 7), (8, 9) and (5, 4)
    [6, 8, 15]
    """
    return count_states(batch, ranks(assignment), dtype)
