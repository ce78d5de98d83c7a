"""What a labelled protein says about its path through the grammar."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from protnn.alphabet import RESIDUES
from protnn.functional.grammar import HELIX_LENGTHS, ROLES, STRAND_LENGTHS
from protnn.properties import load
from protnn.topology import Region, segments_of

SLACK = 2
"""How far the end of a helix, a strand or an h-region may lie from its label. Sources disagree by as much."""

_LENGTHS = {Region.HELIX: HELIX_LENGTHS, Region.STRAND: STRAND_LENGTHS}


def role_bits(roles: str) -> int:
    return sum(1 << ROLES.index(role) for role in roles)


_ANY, _ANY_LOOP = role_bits(ROLES), role_bits("IOP")
_MEANINGS = {"I": "I", "O": "O", "P": "OP", "M": "M", "B": "B", "S": "nhc", "L": "IOP", "U": ROLES}
_TO_BITS = bytes(role_bits(_MEANINGS.get(chr(byte), "")) for byte in range(256))


def allowed_roles(sequence: str, labels: str) -> NDArray[np.uint8]:
    """For each residue, a bit for each of `ROLES` that agrees with its label."""
    allowed = np.frombuffer(bytearray(labels, "ascii").translate(_TO_BITS), np.uint8)
    for region, start, end in segments_of(labels):
        if region is Region.SIGNAL and start == 0:
            _part_signal(allowed[:end], sequence[:end])
        elif region in _LENGTHS:
            shortest, longest = _LENGTHS[region]
            if end - start > 1.5 * longest:  # more likely two, labelled as one
                allowed[start:end] = _ANY
                continue
            growth = max(SLACK, -((end - start - shortest) // 2))
            shrinkage = min(max(SLACK, -((longest - end + start) // 2)), (end - start - 1) // 2)
            allowed[max(0, start - growth) : end + growth] |= role_bits(region)
            allowed[start : start + shrinkage] |= _ANY_LOOP
            allowed[end - shrinkage : end] |= _ANY_LOOP
    return allowed


@cache
def _hydropathy() -> dict[str, float]:
    return dict(zip(RESIDUES, load("KYTJ820101").values[0], strict=True))


def _part_signal(allowed: NDArray[np.uint8], signal: str) -> None:
    """No data set marks h-regions, so the most hydrophobic stretch of six or more residues stands in."""
    if len(signal) < 10:
        return
    sums = np.cumsum([0, *(_hydropathy().get(residue, 0) - 1 for residue in signal[:-3])])
    gains = np.where(np.tri(len(sums), k=-6, dtype=bool).T, sums - sums[:, None], -np.inf)[1:]
    start, end = np.add(np.unravel_index(gains.argmax(), gains.shape), (1, 0))
    allowed[:] = 0
    allowed[: start + SLACK] |= role_bits("n")
    allowed[max(0, start - SLACK) : end + SLACK] |= role_bits("h")
    allowed[end - SLACK :] |= role_bits("c")
