"""Many sequences as two tensors."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import torch
from torch import Tensor

from protnn.alphabet import LETTER_TO_CODE, NOT_A_LETTER, RESIDUES, UNKNOWN
from protnn.errors import InputError
from protnn.io.sequences import Record, SequenceCleaner

_CODE_TO_LETTER = (RESIDUES + "X").encode().ljust(256, b"X")


@dataclass(frozen=True, eq=False)
class SequenceBatch:
    """Sequences end to end, without padding: sequence `i` is `codes[offsets[i]:offsets[i + 1]]`.

    `codes` is uint8, indexing `ACDEFGHIKLMNPQRSTVWY` with 20 for an unknown residue; `offsets` is int64.

    >>> batch = SequenceBatch.from_strings(["ACD", "yx*"])
    >>> batch.codes.tolist(), batch.offsets.tolist()
    ([0, 1, 2, 19, 20], [0, 3, 5])
    """

    codes: Tensor
    offsets: Tensor

    def __post_init__(self) -> None:
        if (self.codes.dtype, self.offsets.dtype) != (torch.uint8, torch.int64):
            raise InputError("a SequenceBatch takes uint8 codes and int64 offsets; try from_strings")

    @classmethod
    def from_strings(cls, sequences: str | Iterable[str | Record], *, remove_gaps: bool = False) -> Self:
        """Encode strings or FASTA records, in order. A lone string is one sequence."""
        items = [sequences] if isinstance(sequences, str | Record) else list(sequences)
        if items and isinstance(items[0], Record):
            items = [item.sequence if isinstance(item, Record) else item for item in items]
        texts: list[str] = items  # type: ignore[assignment]
        codes = _translate(texts)
        if NOT_A_LETTER in codes:
            clean = SequenceCleaner("sequences", remove_gaps=remove_gaps)
            texts = [clean(str(number), text) for number, text in enumerate(texts, 1)]
            clean.finish()
            codes = _translate(texts).replace(bytes([NOT_A_LETTER]), bytes([UNKNOWN]))  # the inner stops
        offsets = np.zeros(len(texts) + 1, np.int64)
        np.add.accumulate(np.fromiter(map(len, texts), np.int64, len(texts)), out=offsets[1:])
        return cls(torch.from_numpy(np.frombuffer(codes, np.uint8)), torch.from_numpy(offsets))

    def __len__(self) -> int:
        return self.offsets.shape[0] - 1

    @property
    def device(self) -> torch.device:
        return self.codes.device

    @property
    def lengths(self) -> Tensor:
        return self.offsets.diff()

    def to(self, device: torch.device | str, non_blocking: bool = False) -> Self:
        return type(self)(
            *(part.to(device, non_blocking=non_blocking) for part in (self.codes, self.offsets))
        )

    def pin_memory(self) -> Self:
        return type(self)(self.codes.pin_memory(), self.offsets.pin_memory())

    def owners(self) -> Tensor:
        """The index of the sequence that each residue belongs to."""
        return torch.repeat_interleave(self.lengths, output_size=len(self.codes))

    def to_strings(self) -> list[str]:
        """The sequences as letters, with X for every unknown residue."""
        letters = self.codes.cpu().numpy().tobytes().translate(_CODE_TO_LETTER).decode()
        return [letters[start:end] for start, end in pairwise(self.offsets.tolist())]


def _translate(texts: list[str]) -> bytearray:
    try:
        joined = "".join(texts)
    except TypeError:
        number, item = next((i, item) for i, item in enumerate(texts, 1) if not isinstance(item, str))
        raise InputError(f"sequences: record {number} is a {type(item).__name__}, not a string") from None
    return bytearray(joined, "ascii", "replace").translate(LETTER_TO_CODE)
