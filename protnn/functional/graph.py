"""The descriptors of Roy Choudhury, Zhukov & Novič (2013), doi:10.1155/2013/607830."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from protnn.alphabet import PAPER_ORDER, RESIDUES
from protnn.batch import SequenceBatch
from protnn.errors import InputError
from protnn.functional.compositions import count
from protnn.functional.soft import SoftOrHard, count_states, count_words


def ranks(order: Sequence[str]) -> Tensor:
    """Each code's index in `order`, and -1 for the unknown residue."""
    return torch.as_tensor(_ranks("".join(order).upper()))


@cache
def _ranks(order: str) -> NDArray[np.int64]:
    if sorted(order) != sorted(RESIDUES):
        raise InputError(f"an assignment lists each of {RESIDUES} once, which {order!r} does not")
    return np.array([*map(order.index, RESIDUES), -1])


def _pair_digits(order: str, first: int, second: int) -> Tensor:
    rank = ranks(order)
    return torch.stack([first * rank, second * rank]).masked_fill(rank < 0, -1)


_CELLS, _ROWS = _pair_digits(PAPER_ORDER, 20, 1), _pair_digits(PAPER_ORDER, 1, 0)
_COLUMNS = _pair_digits(RESIDUES, 0, 1)


def adjacency(batch: SoftOrHard, *, dtype: torch.dtype = torch.float32) -> Tensor:
    """How often each residue is directly followed by each other: `(sequences, 400)`, row by row.

    Rows and columns are in the order `ACGILMFPWVRNDEQHKSTY`. A pair with an unknown residue is not counted.
    Roy Choudhury et al. 2013, doi:10.1155/2013/607830.

    >>> adjacency(SequenceBatch.from_strings(["ACAC"])).view(20, 20)[:2, :2].tolist()
    [[0.0, 2.0], [1.0, 0.0]]
    """
    return count_words(batch, (0, 1), _CELLS, 400, dtype)


def row_sums(batch: SoftOrHard, *, dtype: torch.dtype = torch.float32) -> Tensor:
    """The row sums of the adjacency matrix, `(sequences, 20)`: residues that have a known one after them.
    Roy Choudhury et al. 2013, doi:10.1155/2013/607830.

    >>> row_sums(SequenceBatch.from_strings(["ACAC"]))[0, :3].tolist()
    [2.0, 1.0, 0.0]
    """
    return count_words(batch, (0, 1), _ROWS, 20, dtype)


def column_sums(batch: SoftOrHard, *, dtype: torch.dtype = torch.float32) -> Tensor:
    """The column sums of the adjacency matrix, in alphabetical order: residues that follow a known one.

    Roy Choudhury et al. 2013, doi:10.1155/2013/607830.

    >>> column_sums(SequenceBatch.from_strings(["ACAC"]))[0, :3].tolist()
    [1.0, 2.0, 0.0]
    """
    return count_words(batch, (0, 1), _COLUMNS, 20, dtype)


def diagonal(batch: SoftOrHard, *, dtype: torch.dtype = torch.float32) -> Tensor:
    """The diagonal of the adjacency matrix, in alphabetical order: how often each residue follows itself.

    Roy Choudhury et al. 2013, doi:10.1155/2013/607830.

    >>> diagonal(SequenceBatch.from_strings(["AAACC"]))[0, :3].tolist()
    [2.0, 1.0, 0.0]
    """
    return count(batch, (0, 1), dtype)[:, ::21].contiguous()


def eigenvalues(batch: SequenceBatch, *, dtype: torch.dtype = torch.float32) -> Tensor:
    """The moduli `|lambda|` of the adjacency matrix's 20 eigenvalues, largest first.

    Roy Choudhury et al. 2013, doi:10.1155/2013/607830.

    >>> eigenvalues(SequenceBatch.from_strings(["ACACA"]))[0, :3].tolist()
    [2.0, 2.0, 0.0]
    """
    # CUDA has no batched solver for unsymmetric matrices, and one solver gives every device the same rounding.
    matrices = adjacency(batch, dtype=torch.float64).view(-1, 20, 20).cpu()
    return torch.linalg.eigvals(matrices).abs().sort(descending=True).values.to(batch.device, dtype)


def singular_values(batch: SequenceBatch, *, dtype: torch.dtype = torch.float32) -> Tensor:
    """The adjacency matrix's 20 singular values, the roots of the eigenvalues of `A'A`, largest first.

    Roy Choudhury et al. 2013, doi:10.1155/2013/607830.

    >>> singular_values(SequenceBatch.from_strings(["ACAC"]))[0, :3].tolist()
    [2.0, 1.0, 0.0]
    """
    return torch.linalg.svdvals(adjacency(batch, dtype=torch.float64).view(-1, 20, 20)).to(dtype)


def dim(batch: SoftOrHard, assignment: str = PAPER_ORDER, *, dtype: torch.dtype = torch.float32) -> Tensor:
    """The 20 possible cells of the decagonal isometries matrix, `(sequences, 20)`.

    Each residue turns or flips a decagon, and the matrix counts which (bottom edge, edge to its right) comes
    up after each. `assignment[j]` is the rotation `x -> x + j` for `j < 10`, and otherwise the reflection
    `x -> j - 10 - x`. The columns are the cells `(b, b + 1)` for `b = 0..9`, then the cells `(b, b - 1)`.
    The paper does not print its assignment; the default is a reconstruction that fits its worked example.
    Roy Choudhury et al. 2013, doi:10.1155/2013/607830.

    >>> dim(SequenceBatch.from_strings(["WWN"])).nonzero()[:, 1].tolist()  # (6, 7), (8, 9) and (5, 4)
    [6, 8, 15]
    """
    return count_states(batch, ranks(assignment), dtype)
