"""Descriptors of sequence order: what lies `d` residues on, for the lags `d = 1..max_lag`.

`z` is a property standardised over the 20 residue types. A pair with an unknown residue is left out, so `L - d`
stands for the number of pairs counted. A lag with no pairs is `undefined`: "zero", "nan" or an "error".
"""

from functools import lru_cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from protnn import scales
from protnn.alphabet import UNKNOWN
from protnn.batch import SequenceBatch
from protnn.errors import check_choice, check_positive, check_whole
from protnn.functional.compositions import composition, count
from protnn.functional.tables import on, property_table, settle
from protnn.kernels import lagged_sums
from protnn.properties import Properties, PropertySource, load
from protnn.scales import DEFAULT_PROPERTIES

_DISTANCES = {"schneider_wrede": scales.SCHNEIDER_WREDE, "grantham": scales.GRANTHAM}
_CHOU = Properties(
    ("hydrophobicity", "hydrophilicity", "mass"),
    (scales.HYDROPHOBICITY, scales.HYDROPHILICITY, scales.SIDE_CHAIN_MASS),
)
_ROUNDING = 1e-13


def _padded(table: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.ascontiguousarray(np.pad(table, ((0, 0), (0, 1), (0, 1))))


@lru_cache
def _pair_table(properties: Properties, *terms: str) -> NDArray[np.float64]:
    z = property_table(properties, "standard")[:UNKNOWN].T
    a, b = z[:, :, None], z[:, None, :]
    return _padded(
        np.concatenate(
            [{"product": a * b, "sum": a + b, "squared difference": (a - b) ** 2}[term] for term in terms]
        )
    )


@lru_cache
def _distance_table(name: str) -> NDArray[np.float64]:
    check_choice("distance", name, _DISTANCES)
    return _padded(np.array([_DISTANCES[name]]) ** 2)


def _lagged(
    batch: SequenceBatch, table: NDArray[np.float64], max_lag: int, mean: bool = True
) -> tuple[Tensor, Tensor]:
    """The table's mean or sum over the pairs, `(sequences, columns, lags)`, and where there are none."""
    check_whole("max_lag", max_lag, 1, 10_000)
    sums, pairs = lagged_sums(batch, torch.from_numpy(table), max_lag)
    return sums.mul_(pairs.clamp(min=1).reciprocal_()) if mean else sums, pairs == 0


def _spread(batch: SequenceBatch, properties: Properties) -> tuple[Tensor, Tensor, Tensor]:
    """The known residues, and each property's mean and 1 / variance; that is 0 where it does not vary."""
    z, counts = on(batch, property_table(properties, "standard")[:UNKNOWN]), count(batch, (0,), torch.float64)
    known = counts.sum(1, keepdim=True).clamp_(min=1)
    mean = counts @ z / known
    variance = counts @ z.square() / known - mean.square()
    return known[..., None], mean[..., None], variance.reciprocal().where(variance > _ROUNDING, 0)[..., None]


def moreau_broto(
    batch: SequenceBatch,
    properties: PropertySource = DEFAULT_PROPERTIES,
    max_lag: int = 30,
    undefined: str = "zero",
    *,
    dtype: torch.dtype = torch.float32,
) -> Tensor:
    """Normalised Moreau-Broto autocorrelation, `sum z_i z_(i+d) / (L - d)`, for each property and lag.

    Feng & Zhang 2000, doi:10.1023/A:1007091128394.

    >>> moreau_broto(SequenceBatch.from_strings(["IRIR"]), "KYTJ820101", 2).round(decimals=2)
    tensor([[-2.3600,  2.4200]])
    """
    means, missing = _lagged(batch, _pair_table(load(properties), "product"), max_lag)
    return settle(means.to(dtype), missing, undefined).flatten(1)


def moran(
    batch: SequenceBatch,
    properties: PropertySource = DEFAULT_PROPERTIES,
    max_lag: int = 30,
    undefined: str = "zero",
    *,
    dtype: torch.dtype = torch.float32,
) -> Tensor:
    """Moran autocorrelation, `[sum (z_i - m)(z_(i+d) - m) / (L - d)] / [sum (z_i - m)^2 / L]`.

    `m` is the sequence's mean. A property that does not vary along it is undefined.
    Horne 1988, doi:10.1002/bip.360270308.

    >>> moran(SequenceBatch.from_strings(["IRIR"]), "KYTJ820101", 2)
    tensor([[-1.,  1.]])
    """
    properties = load(properties)
    means, missing = _lagged(batch, _pair_table(properties, "product", "sum"), max_lag)
    (products, sums), (_, mean, precision) = means.chunk(2, 1), _spread(batch, properties)
    values = products.addcmul_(sums.sub_(mean).mul_(~missing), mean, value=-1).mul_(precision)
    return settle(values.to(dtype), missing | (precision == 0), undefined).flatten(1)


def geary(
    batch: SequenceBatch,
    properties: PropertySource = DEFAULT_PROPERTIES,
    max_lag: int = 30,
    undefined: str = "zero",
    *,
    dtype: torch.dtype = torch.float32,
) -> Tensor:
    """Geary autocorrelation, `[sum (z_i - z_(i+d))^2 / (2 (L - d))] / [sum (z_i - m)^2 / (L - 1)]`.

    `m` is the sequence's mean. A property that does not vary along it is undefined.
    Sokal & Thomson 2006, doi:10.1002/ajpa.20250.

    >>> geary(SequenceBatch.from_strings(["IRIR"]), "KYTJ820101", 2)
    tensor([[1.5000, 0.0000]])
    """
    properties = load(properties)
    means, missing = _lagged(batch, _pair_table(properties, "squared difference"), max_lag)
    known, _, precision = _spread(batch, properties)
    values = means.mul_(precision * (known - 1) / (2 * known))
    return settle(values.to(dtype), missing | (precision == 0), undefined).flatten(1)


def coupling(
    batch: SequenceBatch,
    distance: str = "schneider_wrede",
    max_lag: int = 30,
    normalise: bool = False,
    undefined: str = "zero",
    *,
    dtype: torch.dtype = torch.float32,
) -> Tensor:
    """Sequence-order coupling numbers, `tau_d = sum D(s_i, s_(i+d))^2`; over `L - d` if `normalise`.

    `distance` is "schneider_wrede" or "grantham". Chou 2000, doi:10.1006/bbrc.2000.3815.

    >>> coupling(SequenceBatch.from_strings(["ACA"]), "grantham", 2).tolist()
    [[76050.0, 0.0]]
    """
    return (
        settle(*_lagged(batch, _distance_table(distance), max_lag, normalise), undefined).flatten(1).to(dtype)
    )


def _pseudo(batch: SequenceBatch, terms: Tensor, missing: Tensor, weight: float, undefined: str) -> Tensor:
    """`(f_a, w t) / (1 + w sum t)`, for terms `(sequences, columns, lags)` that are listed lag by lag."""
    check_positive(weight=weight)
    shares, terms = composition(batch, undefined, dtype=torch.float64), weight * terms.mT
    total = 1 + terms.sum((1, 2))[:, None]
    vanishes = total.abs() < 10 * _ROUNDING
    joined = torch.cat([shares, settle(terms, missing.mT, undefined).flatten(1)], 1)
    return settle(joined.mul_(total.reciprocal().masked_fill_(vanishes, 0)), vanishes, undefined)


def qso(
    batch: SequenceBatch,
    distance: str = "schneider_wrede",
    max_lag: int = 30,
    weight: float = 0.1,
    undefined: str = "zero",
    *,
    dtype: torch.dtype = torch.float32,
) -> Tensor:
    """Quasi-sequence-order, `(f_a, w tau_d) / (1 + w sum tau)`, with the `tau` of `coupling`.

    Chou 2000, doi:10.1006/bbrc.2000.3815.

    >>> round(qso(SequenceBatch.from_strings(["MKTAYIAK"]), max_lag=3).sum().item(), 4)
    1.0
    """
    return _pseudo(
        batch, *_lagged(batch, _distance_table(distance), max_lag, mean=False), weight, undefined
    ).to(dtype)


def pseaac(
    batch: SequenceBatch,
    max_lag: int = 30,
    weight: float = 0.05,
    undefined: str = "zero",
    *,
    dtype: torch.dtype = torch.float32,
) -> Tensor:
    """Pseudo amino acid composition, `(f_a, w theta_d) / (1 + w sum theta)`.

    `theta_d` is the mean of `(z_i - z_(i+d))^2` over positions and over hydrophobicity, hydrophilicity and
    side-chain mass. Chou 2001, doi:10.1002/prot.1035.

    >>> pseaac(SequenceBatch.from_strings(["MKTAYIAK"]), max_lag=3).shape
    torch.Size([1, 23])
    """
    table = _pair_table(_CHOU, "squared difference").mean(0, keepdims=True)
    return _pseudo(batch, *_lagged(batch, table, max_lag), weight, undefined).to(dtype)


def apseaac(
    batch: SequenceBatch,
    max_lag: int = 30,
    weight: float = 0.05,
    undefined: str = "zero",
    *,
    dtype: torch.dtype = torch.float32,
) -> Tensor:
    """Amphiphilic pseudo amino acid composition, `(f_a, w tau) / (1 + w sum tau)`.

    For each lag, `tau` holds the means of `z_i z_(i+d)` for hydrophobicity and hydrophilicity. They can be
    negative, so a large weight can bring the denominator to 0, where all values are undefined.
    Chou 2005, doi:10.1093/bioinformatics/bth466.

    >>> apseaac(SequenceBatch.from_strings(["MKTAYIAK"]), max_lag=3).shape
    torch.Size([1, 26])
    """
    return _pseudo(batch, *_lagged(batch, _pair_table(_CHOU, "product")[:2], max_lag), weight, undefined).to(
        dtype
    )
