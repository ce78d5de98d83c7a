"""The convolutional network that scores residues for the topology decoder."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from protnn.alphabet import UNKNOWN
from protnn.batch import SequenceBatch
from protnn.errors import InputError, check_positive
from protnn.nn.base import Module
from protnn.nn.decoder import TopologyDecoder

PADDING = UNKNOWN + 1
"""The code that fills the space after and between sequences."""

_FOLD = 4
_STRIP = 1 << 14
ALIGNMENT, GAP = _FOLD**2, 2 * _FOLD**2
"""Sequences can share a row if each starts at a multiple of `ALIGNMENT`, `GAP` or more after the last such block."""


class TopologyNetwork(Module):
    """Maps codes `(batch, length)`, padded with `PADDING`, to scores `(batch, length, 16)`.

    Most of the work is done on groups of 4 and of 16 residues, which buys a wide view cheaply; a narrow branch
    over single residues places the boundaries. With `in_features`, it also reads `(batch, length, in_features)`
    numbers for each residue, such as a language model's.
    """

    name = "topology_network"

    def __init__(
        self,
        width: int = 64,
        residue_width: int = 16,
        before: Sequence[int] = (1, 2),
        coarse: Sequence[int] = (1, 2, 2),
        after: Sequence[int] = (4, 1),
        dropout: float = 0.1,
        in_features: int = 0,
    ) -> None:
        """`before`, `coarse` and `after` are the dilations of the blocks over 4, 16 and again 4 residues."""
        check_positive(width=width, residue_width=residue_width)
        if max(*before, *after, *(_FOLD * dilation for dilation in coarse), 1) * _FOLD > GAP:
            raise InputError("dilations are at most 8 before and after, and at most 2 in the coarse blocks")
        super().__init__(
            width=width,
            residue_width=residue_width,
            before=list(before),
            coarse=list(coarse),
            after=list(after),
            dropout=dropout,
            in_features=in_features,
        )
        self.reach = ALIGNMENT * (sum(coarse) + (sum(before) + sum(after)) // _FOLD + 3)
        self.embedding = nn.Embedding(PADDING + 1, residue_width, padding_idx=PADDING)
        self.projection = nn.Linear(in_features, residue_width) if in_features else None
        self.gather = _Convolution(_FOLD * residue_width, width, 3)
        self.down, self.up = _Convolution(_FOLD * width, width), _Convolution(width, _FOLD * width)
        self.before, self.coarse, self.after = (
            nn.ModuleList(_Block(width, dilation, dropout) for dilation in dilations)
            for dilations in (before, coarse, after)
        )
        self.spread = _Convolution(width, _FOLD * 2 * residue_width)
        self.local = _Convolution(residue_width, 2 * residue_width, 5)
        self.output = _Convolution(2 * residue_width, TopologyDecoder.in_features)
        nn.init.zeros_(self.output.weight)
        nn.init.constant_(self.output.bias, -0.5)  # an untrained network sees loops, which most residues are

    def forward(self, codes: Tensor, features: Tensor | None = None) -> Tensor:
        return self._trunk(codes, self._project(features))

    def _project(self, features: Tensor | None) -> Tensor | None:
        if (self.projection is None) != (features is None):
            raise InputError(f"this network takes {self.options['in_features']} features for each residue")
        if self.projection is None or features is None:
            return None
        # Whole columns drop out, because a draw for each of so many values would cost more than the network.
        kept = nn.functional.dropout(
            torch.ones_like(self.projection.weight[0]), self.options["dropout"], self.training
        )
        features = features if torch.is_autocast_enabled(features.device.type) else features.to(kept.dtype)
        return nn.functional.linear(features, self.projection.weight * kept, self.projection.bias)

    def _trunk(self, codes: Tensor, projected: Tensor | None = None) -> Tensor:
        batch, length = codes.shape
        spare = (length // ALIGNMENT + 1) * ALIGNMENT - length  # never 0, so that one graph serves any length
        codes = nn.functional.pad(codes.int(), (0, spare), value=PADDING)
        residues = self.embedding(codes)
        real = (codes != PADDING).to(residues.dtype)[..., None]
        if projected is not None:
            residues = residues + real * nn.functional.pad(projected, (0, 0, 0, spare))

        def regroup(x: Tensor, group: int) -> Tensor:
            return x.reshape(batch, codes.shape[1] // group, -1)

        # Whatever lies in padding is kept at 0, so a sequence cannot tell what shares its row.
        in_fours, in_sixteens = real[:, ::_FOLD].contiguous(), real[:, ::ALIGNMENT].contiguous()
        x = _through(self.before, self.gather(regroup(residues, _FOLD)) * in_fours, in_fours)
        wide = _through(self.coarse, self.down(regroup(x, ALIGNMENT)) * in_sixteens, in_sixteens)
        x = _through(self.after, x.addcmul(regroup(self.up(wide), _FOLD), in_fours), in_fours)
        return self.output((self.local(residues) + regroup(self.spread(x), 1)).relu_())[:, :length]

    def score(self, batch: SequenceBatch, features: Tensor | None = None) -> Tensor:
        """The scores `(residues, 16)` of a whole batch, laid out in one row so that little of it is padding."""
        spans = (batch.lengths + ALIGNMENT - 1) // ALIGNMENT * ALIGNMENT + GAP
        shifts = (spans.cumsum(0) - spans - batch.offsets[:-1]).repeat_interleave(
            batch.lengths, output_size=len(batch.codes)
        )
        places = shifts + torch.arange(len(shifts), device=batch.device)
        # Off the CPU, a bound on the length does without waiting for the sum.
        tracing, bound = torch.compiler.is_compiling(), len(batch.codes) + len(batch) * (ALIGNMENT + GAP) + 1
        length = bound if tracing else _round_size(max(int(spans.sum()) - GAP, 1) if spans.is_cpu else bound)
        rows = [batch.codes.new_full((length,), PADDING).index_copy_(0, places, batch.codes)]
        if (projected := self._project(features)) is not None:
            rows.append(projected.new_zeros(length, projected.shape[1]).index_copy(0, places, projected))
        # Strips keep the activations in the cache, and their memory bounded. Each overlaps the next.
        strip, pieces = _STRIP * (1 if batch.codes.is_cpu else 256), []
        if self.training or tracing or length <= strip:
            return self._trunk(*(row[None] for row in rows))[0].index_select(0, places)
        for start in range(0, length, strip):
            margin = min(start, self.reach)
            window = slice(start - margin, start + strip + self.reach)
            pieces.append(
                self._trunk(*(row[None, window] for row in rows)).squeeze(0)[margin : margin + strip]
            )
        return torch.cat(pieces).index_select(0, places)


def _round_size(length: int) -> int:
    """Convolutions are compiled for each size that they meet, so rows come in few sizes."""
    step = max(ALIGNMENT, 1 << max(0, length.bit_length() - 5))
    return -(-length // step) * step


def _through(blocks: nn.ModuleList, x: Tensor, real: Tensor) -> Tensor:
    for block in blocks:
        x = x.addcmul(block(x), real)
    return x


class _Convolution(nn.Module):
    """Over `(batch, length, channels)`. As a 2-D convolution with channels last it gets the fastest kernels."""

    def __init__(self, inputs: int, outputs: int, size: int = 1, dilation: int = 1) -> None:
        super().__init__()
        self.size, self.dilation = size, dilation
        self.weight = nn.Parameter(torch.randn(outputs, size * inputs) / (size * inputs) ** 0.5)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, x: Tensor) -> Tensor:
        weight = self.weight.view(len(self.bias), 1, self.size, -1).permute(0, 3, 1, 2)
        padding, dilation = (0, self.size // 2 * self.dilation), (1, self.dilation)
        # A stride over the one row changes nothing, except that torch then uses oneDNN for size 1 too.
        y = torch.conv2d(x.unsqueeze(1).permute(0, 3, 1, 2), weight, self.bias, (2, 1), padding, dilation)
        return y.permute(0, 2, 3, 1).squeeze(1)


class _Block(nn.Module):
    def __init__(self, width: int, dilation: int, dropout: float) -> None:
        super().__init__()
        self.look, self.mix, self.dropout = (
            _Convolution(width, width, 3, dilation),
            _Convolution(width, width),
            dropout,
        )
        nn.init.zeros_(self.mix.weight)

    def forward(self, x: Tensor) -> Tensor:
        return self.mix(nn.functional.dropout(self.look(x).relu(), self.dropout, self.training))
