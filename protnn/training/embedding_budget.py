"""Choosing which residues are worth a language model's time."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from protnn.properties import load
from protnn.topology import CROSSINGS, ProteinType
from protnn.training.topology_data import Example, crop

_HELIX = 17


@dataclass(frozen=True)
class EmbeddingBudget:
    """Membrane proteins teach the most, then soluble ones that could be mistaken for them.

    longest: a membrane protein with measured labels is cut to this length.
    longest_predicted: of those with predicted labels, each family gives one that is no longer than this.
    soluble: the length that a soluble protein keeps if it has a stretch as hydrophobic as `suspicious`, and
        that a random `soluble_share` of the others keep.
    terminus: the length kept by the other proteins with a signal, and by a `terminus_share` of those without.
    """

    longest: int = 1022
    longest_predicted: int = 600
    soluble: int = 450
    suspicious: float = 1.9
    soluble_share: float = 0.06
    terminus: int = 70
    terminus_share: float = 0.3

    def choose(self, examples: Sequence[Example | None]) -> list[Example | None]:
        """Each example as cropped, or None. The choice hangs on the sequence, so that runs share their cache."""
        hydropathy = np.array([*load("KYTJ820101").values[0], 0])
        draws = [zlib.crc32(each.codes.tobytes()) / 2**32 if each else 1 for each in examples]
        represented = {
            each.entry.family for each in examples if each and each.entry.measured and _crosses(each)
        }
        chosen: list[Example | None] = [None] * len(examples)
        for index in np.argsort(draws, kind="stable"):
            if (example := examples[index]) is None:
                continue
            entry, length = example.entry, 0
            if _crosses(example) and entry.measured:
                length = self.longest
            elif _crosses(example) and len(example.codes) <= self.longest_predicted:
                length = self.longest_predicted * (entry.family not in represented)
                represented.add(entry.family)
            elif entry.measured:
                mature = example.codes[entry.protein.labels.count("S") : self.soluble]
                peak = np.convolve(hydropathy[np.append(mature, -1)], np.ones(_HELIX) / _HELIX).max()
                signal = entry.protein.type is ProteinType.SIGNAL
                if peak >= self.suspicious or draws[index] < self.soluble_share * (1 + 2 * signal):
                    length = self.soluble
                elif signal or draws[index] < self.terminus_share:
                    length = self.terminus
            chosen[index] = crop(example, length) if length else None
        return chosen


def _crosses(example: Example) -> bool:
    return any(region in example.entry.protein.labels for region in CROSSINGS)
