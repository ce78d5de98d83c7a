"""What all encoders share."""

import json
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from protnn import limits
from protnn.alphabet import UNKNOWN
from protnn.batch import SequenceBatch
from protnn.errors import InputError, check_choice, check_whole
from protnn.functional.residues import Residues
from protnn.io.inputs import Sequences
from protnn.nn.base import Module


class Encoder(Module):
    """Maps sequences to `(sequences, features)` on their device. `.double()` gives float64."""

    per_residue = False
    """Whether it gives `Residues` instead."""

    takes_probabilities = False
    """Whether it also takes `(sequences, length, 20)` residue probabilities, and passes gradients to them."""

    sees_context = False
    """Whether a residue's features depend on the rest of its protein."""

    kinds: ClassVar[dict[str, type["Encoder"]]] = {}
    """Every encoder that can be built from plain options, by name."""

    _precision: Tensor

    def __init__(self, feature_names: Iterable[str], **options: Any) -> None:
        super().__init__(**options)
        self.feature_names = list(islice(feature_names, limits.FEATURES + 1))
        limits.check_limit("the encoder", len(self.feature_names), limits.FEATURES, "features")
        self._recipe = json.dumps([getattr(self, "name", ""), options], default=repr)
        self.register_buffer("_precision", torch.empty(0), persistent=False)

    @property
    def out_features(self) -> int:
        return len(self.feature_names)

    def forward(self, sequences: SequenceBatch | Sequences | Tensor) -> Any:
        if isinstance(sequences, Tensor):
            if not self.takes_probabilities:
                raise InputError(f"{self.name} takes sequences, not a tensor of probabilities")
            return self.encode(sequences, sequences.dtype)
        if not isinstance(sequences, SequenceBatch):
            sequences = SequenceBatch.from_strings(sequences).send(self._precision.device)
        if not torch.compiler.is_compiling():
            rows, advice = len(sequences.codes if self.per_residue else sequences), "encode it in parts"
            limits.check_limit(
                "the result", rows * self.out_features, limits.FEATURE_VALUES, "values", advice
            )
        return self.encode_batch(sequences, self._precision.dtype)

    def encode_batch(self, batch: SequenceBatch, dtype: torch.dtype) -> Any:
        """Nothing flows back to codes, so for `torch.compile` a fixed encoder is one opaque operator."""
        if not torch.compiler.is_compiling() or self._modules or self.name not in self.kinds:
            return self.encode(batch, dtype)
        values = _encode(batch.codes, batch.offsets, self._recipe, self.out_features, self.per_residue, dtype)
        return Residues(values, batch.codes != UNKNOWN, batch.offsets) if self.per_residue else values

    def encode(self, batch: Any, dtype: torch.dtype) -> Any:
        raise NotImplementedError

    def in_context(self, proteins: SequenceBatch, starts: Tensor, lengths: Tensor) -> Tensor:
        """A vector for each of `proteins.spans`, as it looks within its protein."""
        return self(proteins.spans(starts, lengths)[0])

    def for_lengths(self, lengths: Iterable[int]) -> "Encoder":
        """An encoder that gives one vector for each of these sequences."""
        return self


@torch.library.custom_op("protnn::encode", mutates_args=())
def _encode(
    codes: Tensor, offsets: Tensor, recipe: str, width: int, rows: bool, dtype: torch.dtype
) -> Tensor:
    found = _rebuilt(recipe).encode(SequenceBatch(codes, offsets), dtype)
    return (found.values if rows else found).contiguous()


@_encode.register_fake
def _(codes: Tensor, offsets: Tensor, recipe: str, width: int, rows: bool, dtype: torch.dtype) -> Tensor:
    return codes.new_empty(codes.shape[0] if rows else offsets.shape[0] - 1, width, dtype=dtype)


@lru_cache
def _rebuilt(recipe: str) -> Encoder:
    name, options = json.loads(recipe)
    return Encoder.kinds[name](**options)


class ResidueEncoder(Encoder):
    """Gives `Residues`; or one vector a sequence, padded to `length` and flattened, or by "mean" or "max" `pooling`."""

    def __init__(
        self, columns: Sequence[str], length: int | None, pooling: str | None, **options: Any
    ) -> None:
        if pooling is not None:
            check_choice("pooling", pooling, ("mean", "max"))
        if length is not None:
            if pooling is not None:
                raise InputError("choose length or pooling, not both")
            check_whole("length", length, 1, limits.FEATURES // len(columns))
            columns = [f"{column}.pos{position + 1}" for position in range(length) for column in columns]
        super().__init__(columns, **options, length=length, pooling=pooling)
        self.length, self.pooling = length, pooling
        self.per_residue = length is None and pooling is None

    def encode(self, batch: SequenceBatch, dtype: torch.dtype) -> Any:
        residues = self.encode_residues(batch, dtype)
        return residues if self.per_residue else self._vectors(residues)

    def in_context(self, proteins: SequenceBatch, starts: Tensor, lengths: Tensor) -> Tensor:
        whole, vectors = self.encode_residues(proteins, self._precision.dtype), []
        for piece in zip(starts.split(1024), lengths.split(1024), strict=True):
            spans, rows = proteins.spans(*piece)
            vectors.append(self._vectors(Residues(whole.values[rows], whole.mask[rows], spans.offsets)))
        return torch.cat(vectors)

    def _vectors(self, residues: Residues) -> Tensor:
        return residues.pooled(self.pooling) if self.pooling else residues.padded(self.length)[0].flatten(1)

    def encode_residues(self, batch: SequenceBatch, dtype: torch.dtype) -> Residues:
        raise NotImplementedError

    def for_lengths(self, lengths: Iterable[int]) -> Encoder:
        if not self.per_residue:
            return self
        if len(found := set(lengths)) != 1:
            raise InputError(
                f"{self.name} gives a row for each residue, and the sequences differ in length; set its option "
                f"length={max(found, default=1)} to pad them, or pooling=mean or pooling=max"
            )
        options: dict[str, Any] = self.options | {"length": int(found.pop())}
        return type(self)(**options).to(self._precision)


class Concatenate(Encoder):
    """Several encoders side by side. Each feature's name starts with its encoder's, as in `ctd:charge.g1`."""

    name = "concatenate"

    def __init__(self, encoders: Sequence[Encoder]) -> None:
        kinds = [each.name for each in encoders]
        if not kinds:
            raise InputError("choose at least one encoder")
        labels = [
            f"{kind}{kinds[:i].count(kind) + 1}" if kinds.count(kind) > 1 else kind
            for i, kind in enumerate(kinds)
        ]
        names = (
            f"{label}:{name}"
            for label, each in zip(labels, encoders, strict=True)
            for name in each.feature_names
        )
        super().__init__(names, encoders=list(encoders))
        self.encoders: Any = nn.ModuleList(encoders)
        self.takes_probabilities = all(each.takes_probabilities for each in encoders)
        self.per_residue = any(each.per_residue for each in encoders)
        self.sees_context = any(each.sees_context for each in encoders)

    def in_context(self, proteins: SequenceBatch, starts: Tensor, lengths: Tensor) -> Tensor:
        return torch.cat([each.in_context(proteins, starts, lengths) for each in self.encoders], 1)

    def encode(self, batch: SequenceBatch, dtype: torch.dtype) -> Any:
        if self.per_residue and not all(each.per_residue for each in self.encoders):
            raise InputError("to join per-residue encoders with others, give them length=N or pooling=mean")
        parts = [
            each.encode_batch(batch, dtype) if isinstance(batch, SequenceBatch) else each.encode(batch, dtype)
            for each in self.encoders
        ]
        if self.per_residue:
            return parts[0]._replace(values=torch.cat([part.values for part in parts], 1))
        return torch.cat(parts, 1)

    def for_lengths(self, lengths: Iterable[int]) -> Encoder:
        found = set(lengths)
        return Concatenate([each.for_lengths(found) for each in self.encoders]).to(self._precision)
