"""Descriptors that count residues and short words.

A word with an unknown residue is left out of numerator and denominator. Where nothing is left to count, the
value is `undefined`: "zero", "nan" or an "error".
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from protnn.alphabet import RESIDUES
from protnn.batch import SequenceBatch
from protnn.errors import InputError, check_choice, check_whole
from protnn.functional.soft import SoftOrHard, count_words
from protnn.functional.tables import on, settle
from protnn.scales import ALPHABETS, CODONS

_LETTERS = tuple(RESIDUES)
_MOST_WORDS = 200_000
_PAIR_CHANCES = np.outer(CODONS, CODONS).ravel() / 61**2


def alphabet(groups: str | Sequence[str]) -> tuple[str, ...]:
    """The groups of a named alphabet, or a user's own, checked."""
    if isinstance(groups, str):
        check_choice("alphabet", groups, ALPHABETS)
        return ALPHABETS[groups]
    own = tuple(str(group).upper() for group in groups)
    if sorted("".join(own)) != sorted(RESIDUES) or not all(own):
        raise InputError(f"the groups must hold each of {RESIDUES} once, which {list(groups)} do not")
    return own


@lru_cache
def _digits(groups: tuple[str, ...], size: int) -> NDArray[np.int64]:
    group = [next(i for i, each in enumerate(groups) if residue in each) for residue in RESIDUES]
    return np.array([[*(len(groups) ** power * each for each in group), -1] for power in range(size)[::-1]])


def count(
    batch: SoftOrHard, shifts: tuple[int, ...], dtype: torch.dtype, groups: tuple[str, ...] = _LETTERS
) -> Tensor:
    digits = torch.as_tensor(_digits(groups, len(shifts)))
    return count_words(batch, shifts, digits, len(groups) ** len(shifts), dtype)


def _fractions(counts: Tensor, undefined: str) -> Tensor:
    total = counts.sum(1, keepdim=True)
    missing = total == 0
    return settle(
        counts / (total + missing) if counts.requires_grad else counts.div_(total + missing),
        missing,
        undefined,
    )


def composition(batch: SoftOrHard, undefined: str = "zero", *, dtype: torch.dtype = torch.float32) -> Tensor:
    """The share of each residue, `n_a / L`: 20 values.

    Nakashima et al. 1986, doi:10.1093/oxfordjournals.jbchem.a135454.

    >>> composition(SequenceBatch.from_strings(["AACD"]))[0, :4].tolist()
    [0.5, 0.25, 0.25, 0.0]
    """
    return _fractions(count(batch, (0,), dtype), undefined)


def dipeptide(batch: SoftOrHard, undefined: str = "zero", *, dtype: torch.dtype = torch.float32) -> Tensor:
    """The share of each overlapping pair, `n_ab / (L - 1)`: 400 values.

    Bhasin & Raghava 2004, doi:10.1074/jbc.M401932200.

    >>> dipeptide(SequenceBatch.from_strings(["AAAAC"]))[0, :2].tolist()
    [0.75, 0.25]
    """
    return _fractions(count(batch, (0, 1), dtype), undefined)


def tripeptide(
    batch: SequenceBatch, undefined: str = "zero", *, dtype: torch.dtype = torch.float32
) -> Tensor:
    """The share of each overlapping triple, `n_abc / (L - 2)`: 8,000 values.

    As in protr: Xiao et al. 2015, doi:10.1093/bioinformatics/btv042.

    >>> tripeptide(SequenceBatch.from_strings(["AAAC"]))[0, :2].tolist()
    [0.5, 0.5]
    """
    return _fractions(count(batch, (0, 1, 2), dtype), undefined)


def reduced_composition(
    batch: SoftOrHard,
    groups: str | Sequence[str] = "chemical",
    size: int = 1,
    undefined: str = "zero",
    *,
    dtype: torch.dtype = torch.float32,
) -> Tensor:
    """The share of each word of `size` residues, spelled in groups of residues: `n_w / (L - size + 1)`.

    `groups` is "chemical" (5 groups), "shen" (7), "murphy10", or a list such as `["AVILMFWC", ...]`.
    Murphy et al. 2000, doi:10.1093/protein/13.3.149.

    >>> reduced_composition(SequenceBatch.from_strings(["AVKD"])).tolist()
    [[0.5, 0.0, 0.25, 0.25, 0.0]]
    """
    check_whole("size", size, 1, 12)
    if len(letters := alphabet(groups)) ** size > _MOST_WORDS:
        raise InputError(f"{len(letters)} groups give more than {_MOST_WORDS:,} words of size {size}")
    return _fractions(count(batch, tuple(range(size)), dtype, letters), undefined)


def cksaap(
    batch: SoftOrHard,
    gaps: Sequence[int] = (1, 2, 3),
    undefined: str = "zero",
    *,
    dtype: torch.dtype = torch.float32,
) -> Tensor:
    """The share of each pair with `k` residues between, `n_a..b / (L - k - 1)`: 400 values for each gap `k`.

    Chen et al. 2007, doi:10.1186/1472-6807-7-25.

    >>> cksaap(SequenceBatch.from_strings(["AWAWC"]), gaps=[3])[0, :2].tolist()
    [0.0, 1.0]
    """
    if not isinstance(gaps, Sequence) or not 0 < len(gaps) == len(set(gaps)) <= 100:
        raise InputError(f"gaps is a list of up to 100 different numbers, such as [1, 2, 3], not {gaps!r}")
    for gap in gaps:
        check_whole("a gap", gap, 0, 10_000)
    return torch.cat([_fractions(count(batch, (0, gap + 1), dtype), undefined) for gap in gaps], 1)


def conjoint_triad(
    batch: SequenceBatch, scaled: bool = True, undefined: str = "zero", *, dtype: torch.dtype = torch.float32
) -> Tensor:
    """The counts of triples of seven classes of residue, `scaled` to `(n - min) / max`: 343 values.

    The classes 1 to 7 are AGV, ILFP, YMTS, HNQW, RK, DE and C. Shen et al. 2007, doi:10.1073/pnas.0607879104.

    >>> conjoint_triad(SequenceBatch.from_strings(["AGVAL"]))[0, :2].tolist()
    [1.0, 0.5]
    """
    counts = count(batch, (0, 1, 2), dtype, ALPHABETS["shen"])
    most = counts.amax(1, keepdim=True)
    if scaled:
        counts.sub_(counts.amin(1, keepdim=True)).div_(most.clamp(min=1))
    return settle(counts, most == 0, undefined)


def dde(batch: SequenceBatch, undefined: str = "zero", *, dtype: torch.dtype = torch.float32) -> Tensor:
    """How far each dipeptide's share lies from the `m` that its codons predict: 400 values.

    `(f_ab - m) / sqrt(m (1 - m) / (L - 1))`, with `m = codons_a codons_b / 61^2`.
    Saravanan & Gautham 2015, doi:10.1089/omi.2015.0095.

    >>> round(dde(SequenceBatch.from_strings(["AAC"]))[0, 0].item(), 3)
    10.714
    """
    counts, chance = count(batch, (0, 1), dtype), on(batch, _PAIR_CHANCES).to(dtype)
    pairs = counts.sum(1, keepdim=True)
    counts.addcmul_(pairs, chance, value=-1).mul_((chance * (1 - chance)).rsqrt()).mul_(
        pairs.clamp(min=1).rsqrt()
    )
    return settle(counts, pairs == 0, undefined)
