"""Descriptors of a sequence's overall properties, and of where they lie."""

from functools import cache, lru_cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from protnn.alphabet import RESIDUES, UNKNOWN
from protnn.batch import SequenceBatch
from protnn.errors import InputError, check_whole
from protnn.functional.compositions import composition, count
from protnn.functional.tables import on, property_table, settle
from protnn.kernels import lagged_sums, member_quartiles
from protnn.properties import PropertySource, load
from protnn.scales import CTD_GROUPS, DEFAULT_PROPERTIES, HYDROPHOBICITY

_CONSENSUS = np.array([[*HYDROPHOBICITY, 0], [1] * UNKNOWN + [0]]).T.copy()
_VALUES_AT_ONCE = 1 << 16


def mean_properties(
    batch: SequenceBatch,
    properties: PropertySource = DEFAULT_PROPERTIES,
    scale: str = "raw",
    undefined: str = "zero",
    *,
    dtype: torch.dtype = torch.float32,
) -> Tensor:
    """Each property's mean over the sequence, `sum f_a P(a)`. `scale` is "raw", "unit" for [0, 1], or "standard".

    AAindex: Kawashima et al. 2008, doi:10.1093/nar/gkm998.

    >>> mean_properties(SequenceBatch.from_strings(["IIIR"]), "KYTJ820101").tolist()
    [[2.25]]
    """
    table = on(batch, property_table(load(properties), scale)[:UNKNOWN])
    return (composition(batch, undefined, dtype=torch.float64) @ table).to(dtype)


def weighted_properties(
    batch: SequenceBatch,
    properties: PropertySource = DEFAULT_PROPERTIES,
    scale: str = "raw",
    undefined: str = "zero",
    *,
    dtype: torch.dtype = torch.float32,
) -> Tensor:
    """`f_a P(a)` for each property and each residue type: the 20 terms of every `mean_properties` value.

    AAindex: Kawashima et al. 2008, doi:10.1093/nar/gkm998.

    >>> weighted_properties(SequenceBatch.from_strings(["CR"]), "KYTJ820101")[0, :2].tolist()
    [0.0, 1.25]
    """
    table = on(batch, property_table(load(properties), scale)[:UNKNOWN]).T.to(dtype).contiguous()
    return (composition(batch, undefined, dtype=dtype)[:, None] * table).flatten(1)


def hydrophobic_moment(
    batch: SequenceBatch,
    window: int = 11,
    angle: float = 100,
    undefined: str = "zero",
    *,
    dtype: torch.dtype = torch.float32,
) -> Tensor:
    """The largest moment of any window, `|sum h_j exp(i j angle)| / window`, on Eisenberg's consensus scale.

    The angle is in degrees: 100 for a helix, and 160 to 180 for a strand.
    Eisenberg et al. 1984, doi:10.1073/pnas.81.1.140.

    >>> round(hydrophobic_moment(SequenceBatch.from_strings(["LKKLLKLLKKL"])).item(), 3)
    0.844
    """
    check_whole("window", window, 1, 1000)
    if not 0 <= angle <= 360:
        raise InputError(f"angle is in degrees from 0 to 360, not {angle!r}")
    table, waves = on(batch, _CONSENSUS), on(batch, _waves(window, angle))
    codes, squares = torch.nn.functional.pad(batch.codes, (0, window), value=UNKNOWN), []
    step = max(window, _VALUES_AT_ONCE * (1 if codes.is_cpu else 256) // window)
    for start in range(0, len(batch.codes) + 1, step):
        # One product gives each window's two components and its number of known residues.
        windows = table.index_select(0, codes[start : start + step + window - 1].int()).view(-1)
        across, along, known = (waves @ windows.unfold(0, 2 * window, 2).T).square_()
        squares.append(across.add_(along).div_(known.clamp_(min=1)))
    # Each sequence is cut in two: the starts of its own windows, and those that run into the next.
    starts, ends = batch.offsets[:-1], (batch.offsets[1:] - window + 1).maximum(batch.offsets[:-1])
    cuts = torch.cat([torch.stack([starts, ends], 1).flatten(), batch.offsets[-1:]])
    largest = torch.segment_reduce(torch.cat(squares), "max", offsets=cuts, unsafe=True, initial=0)[::2, None]
    values = largest.sqrt().to(dtype)
    if undefined == "zero":
        return values
    return settle(
        values, (starts == ends)[:, None] | (count(batch, (0,), dtype).sum(1, True) == 0), undefined
    )


@lru_cache
def _waves(window: int, angle: float) -> NDArray[np.float64]:
    turns, waves = np.radians(angle * np.arange(window)), np.zeros((3, window, 2))
    waves[0, :, 0], waves[1, :, 0], waves[2, :, 1] = np.sin(turns), np.cos(turns), 1
    return waves.reshape(3, -1)


@cache
def _ctd_tables() -> tuple[NDArray[np.int64], NDArray[np.float64], NDArray[np.float64]]:
    """Each code's group for each attribute; the same as a matrix of members; and which pairs are transitions."""
    groups = np.array(
        [
            [next((i for i, each in enumerate(three) if a in each), 3) for a in RESIDUES + "X"]
            for three in CTD_GROUPS.values()
        ]
    )
    member = (groups[:, None] == np.arange(3)[:, None]).astype(float)
    crossing = member[:, [0, 0, 1], :, None] * member[:, [1, 2, 2], None, :]
    transitions = (crossing + crossing.swapaxes(2, 3)).reshape(-1, UNKNOWN + 1, UNKNOWN + 1)
    return groups, member.reshape(-1, UNKNOWN + 1)[:, :UNKNOWN].T.copy(), transitions


def ctd(batch: SequenceBatch, undefined: str = "zero", *, dtype: torch.dtype = torch.float32) -> Tensor:
    """Composition, transition and distribution of three groups of residue, for seven attributes: 147 values.

    Each group's share (21); the share of neighbours from two groups, in either order (21); and the position over
    `L` of member `max(1, floor(q n))` of each group's `n`, for q = 0, 1/4, 1/2, 3/4, 1 (105; 0 if it has none).
    Dubchak et al. 1995, doi:10.1073/pnas.92.19.8700.

    >>> ctd(SequenceBatch.from_strings(["RKGC"]))[0, [0, 1, 2, 42, 46]].tolist()
    [0.5, 0.25, 0.25, 0.25, 0.5]
    """
    groups, members, transitions = _ctd_tables()
    shares = composition(batch, undefined, dtype=torch.float64) @ on(batch, members)
    crossings, pairs = (part[..., 0] for part in lagged_sums(batch, torch.from_numpy(transitions), 1))
    places = member_quartiles(batch, torch.from_numpy(groups)).flatten(1).to(dtype)
    places = settle(
        places.div_(batch.lengths.clamp(min=1)[:, None].to(dtype)), shares[:, :1].isnan(), undefined
    )
    return torch.cat(
        [shares.to(dtype), settle(crossings / pairs.clamp(min=1), pairs == 0, undefined).to(dtype), places], 1
    )
