"""Many sequences as two tensors."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import default_collate

from protnn.alphabet import LETTER_TO_CODE, NOT_A_LETTER, RESIDUES, UNKNOWN
from protnn.errors import InputError
from protnn.io.inputs import Sequences, as_records
from protnn.io.sequences import Record
from protnn.topology import LabelledProtein

_BASE_CODES = b"ACGTUN".translate(LETTER_TO_CODE)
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
    def from_strings(
        cls, sequences: Sequences, *, remove_gaps: bool = False, allow_nucleotides: bool = False
    ) -> Self:
        """Encode strings or records, in order. A lone string is one sequence."""
        texts = _as_list(sequences)
        codes = _translate(texts)
        # Clean protein in a list is the usual case, and needs no look at each sequence.
        if NOT_A_LETTER in codes or not (allow_nucleotides or _plainly_protein(codes)):
            source = sequences if texts is None or isinstance(sequences, str) else texts
            records = as_records(source, remove_gaps=remove_gaps, allow_nucleotides=allow_nucleotides)
            return cls.from_records(list(records))
        return cls._assemble(texts or [], codes)

    @classmethod
    def from_records(cls, records: Sequence[Record | LabelledProtein]) -> Self:
        """Encode what one of protnn's readers gave, and has therefore checked."""
        texts = [record.sequence for record in records]
        return cls._assemble(texts, _translate(texts).replace(bytes([NOT_A_LETTER]), bytes([UNKNOWN])))

    @classmethod
    def _assemble(cls, texts: list[str], codes: bytearray) -> Self:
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

    def send(self, device: torch.device) -> Self:
        """`to`, from pinned memory, so that the copy overlaps whatever the device is doing."""
        if device.type == "cuda" and self.codes.is_cpu:
            return self.pin_memory().to(device, non_blocking=True)
        return self if device == self.device else self.to(device)

    def part(self, start: int, stop: int) -> "SequenceBatch":
        """The sequences from `start` up to `stop`."""
        offsets = self.offsets[start : stop + 1]
        return SequenceBatch(self.codes[offsets[0] : offsets[-1]], offsets - offsets[0])

    def spans(self, starts: Tensor, lengths: Tensor) -> tuple["SequenceBatch", Tensor]:
        """The stretches of `codes` that begin at `starts`, and the index in `codes` of each of their residues."""
        offsets = torch.nn.functional.pad(lengths.cumsum(0), (1, 0))
        shifts = (starts - offsets[:-1]).repeat_interleave(lengths)
        rows = shifts + torch.arange(len(shifts), device=self.device)
        return SequenceBatch(self.codes[rows], offsets), rows

    def owners(self) -> Tensor:
        """The index of the sequence that each residue belongs to."""
        return torch.repeat_interleave(self.lengths, output_size=len(self.codes))

    def positions(self) -> Tensor:
        """The 0-based place of each residue in its own sequence."""
        return torch.arange(len(self.codes), device=self.device) - self.offsets[self.owners()]

    def to_strings(self) -> list[str]:
        """The sequences as letters, with X for every unknown residue."""
        letters = self.codes.cpu().numpy().tobytes().translate(_CODE_TO_LETTER).decode()
        return [letters[start:end] for start, end in pairwise(self.offsets.tolist())]


def collate(items: Sequence[Any]) -> Any:
    """A DataLoader's `collate_fn` for sequences, or for tuples of a sequence and anything else.

    >>> batch, labels = collate([("MKT", 0), ("AY", 1)])
    >>> batch.lengths.tolist(), labels.tolist()
    ([3, 2], [0, 1])
    """
    if isinstance(items[0], tuple | list) and not isinstance(items[0], Record):
        return collate([item[0] for item in items]), *default_collate([tuple(item[1:]) for item in items])
    # A small batch says too little about whether its source is DNA.
    return SequenceBatch.from_strings(list(items), allow_nucleotides=True)


@dataclass(frozen=True, eq=False)
class Windows(SequenceBatch):
    """Every stretch of `width` in `source`. Encoders that count get theirs from running sums over `source`."""

    source: Tensor
    width: int

    @classmethod
    def over(cls, source: Tensor, width: int) -> Self:
        codes = source.unfold(0, width, 1).flatten()
        return cls(codes, torch.arange(0, len(codes) + 1, width, device=source.device), source, width)

    @property
    def whole(self) -> SequenceBatch:
        return SequenceBatch(self.source, self.offsets.new_tensor([0, len(self.source)]))


def _as_list(sequences: Any) -> list[Any] | None:
    if isinstance(sequences, str):
        return [sequences]
    if type(sequences) in (list, tuple):
        return sequences
    return sequences.tolist() if hasattr(sequences, "tolist") else None  # a NumPy array or a pandas column


def _translate(texts: list[Any] | None) -> bytearray:
    try:
        return bytearray("".join(texts), "ascii", "replace").translate(LETTER_TO_CODE)  # type: ignore[arg-type]
    except TypeError:
        return bytearray([NOT_A_LETTER])


def _plainly_protein(codes: bytearray) -> bool:
    opening = codes[:1000]
    return len(opening.translate(None, _BASE_CODES)) > 0.1 * len(opening)
