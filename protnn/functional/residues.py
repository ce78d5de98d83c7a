"""Encodings with a row for each residue."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from protnn.alphabet import RESIDUES, UNKNOWN
from protnn.batch import SequenceBatch
from protnn.errors import InputError, check_choice
from protnn.functional.tables import on, property_table
from protnn.properties import PropertySource, load, substitution_matrix
from protnn.scales import DEFAULT_PROPERTIES


class Residues(NamedTuple):
    """`values` is `(residues, features)`, end to end as in a `SequenceBatch`. `mask` marks the known residues."""

    values: Tensor
    mask: Tensor
    offsets: Tensor

    def padded(self, length: int | None = None) -> tuple[Tensor, Tensor]:
        """`(sequences, length, features)` and its mask, which is False for padding too."""
        lengths = self.offsets.diff()
        longest = int(lengths.max()) if len(lengths) else 0
        if length is not None and longest > length:
            raise InputError(
                f"a sequence has {longest} residues, and this encoder takes at most length={length}"
            )
        inside = torch.arange(longest if length is None else length, device=lengths.device) < lengths[:, None]
        values = self.values.new_zeros(*inside.shape, self.values.shape[1])
        return values.index_put((inside,), self.values), inside.masked_scatter(inside, self.mask)

    def pooled(self, pooling: str = "mean") -> Tensor:
        """`(sequences, features)`: the "mean" or "max" over the known residues, and 0 if there is none."""
        check_choice("pooling", pooling, ("mean", "max"))
        known = torch.nn.functional.pad(self.mask.cumsum(0), (1, 0))[self.offsets]
        values = self.values[self.mask].to(torch.float64 if pooling == "mean" else self.values.dtype)
        pooled = torch.segment_reduce(values, pooling, offsets=known, unsafe=True)
        return pooled.where(known.diff()[:, None] > 0, 0).to(self.values.dtype)


def _look_up(batch: SequenceBatch, table: NDArray[np.float64], dtype: torch.dtype) -> Residues:
    out = None
    if batch.codes.is_cpu and dtype == torch.float32 and not torch.compiler.is_compiling():
        # NumPy asks for huge pages. Faulting in torch's small ones takes several times as long as the copy.
        out = torch.from_numpy(np.empty((len(batch.codes), table.shape[1]), np.float32))
    rows = torch.index_select(on(batch, table).to(dtype), 0, batch.codes.int(), out=out)
    return Residues(rows, batch.codes != UNKNOWN, batch.offsets)


def one_hot(batch: SequenceBatch, *, dtype: torch.dtype = torch.float32) -> Residues:
    """Twenty bits for each residue, in alphabetical order, and none set for an unknown one.

    The orthogonal encoding of Qian & Sejnowski 1988, doi:10.1016/0022-2836(88)90564-5.

    >>> values, mask = one_hot(SequenceBatch.from_strings(["CX", "D"])).padded()
    >>> values.argmax(2).tolist(), mask.tolist()
    ([[1, 0], [2, 0]], [[True, False], [True, False]])
    """
    return _look_up(batch, np.eye(UNKNOWN + 1, UNKNOWN), dtype)


def properties(
    batch: SequenceBatch,
    properties: PropertySource = DEFAULT_PROPERTIES,
    scale: str = "raw",
    *,
    dtype: torch.dtype = torch.float32,
) -> Residues:
    """The chosen properties of each residue, and zeros for an unknown one.

    `scale` is "raw", "unit" for [0, 1], or "standard" for mean 0 and deviation 1 over the 20 residue types.
    AAindex: Kawashima et al. 2008, doi:10.1093/nar/gkm998.

    >>> properties(SequenceBatch.from_strings(["IR"]), "KYTJ820101").values.tolist()
    [[4.5], [-4.5]]
    """
    return _look_up(batch, property_table(load(properties), scale), dtype)


def substitution(
    batch: SequenceBatch, matrix: str = "BLOSUM62", *, dtype: torch.dtype = torch.float32
) -> Residues:
    """Each residue's row of a BLOSUM or PAM matrix, in alphabetical order, and zeros for an unknown one.

    Henikoff & Henikoff 1992, doi:10.1073/pnas.89.22.10915.

    >>> substitution(SequenceBatch.from_strings(["C"])).values[0, :3].tolist()
    [0.0, 9.0, -3.0]
    """
    return _look_up(batch, _substitution_rows(matrix), dtype)


@lru_cache
def _substitution_rows(name: str) -> NDArray[np.float64]:
    matrix = substitution_matrix(name)
    return np.array([[matrix[a, b] for b in RESIDUES] for a in RESIDUES] + [[0] * UNKNOWN], float)
