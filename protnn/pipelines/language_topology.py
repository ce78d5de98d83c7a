"""Topology from a protein language model, run only where a quick model is in doubt."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from protnn.batch import SequenceBatch
from protnn.functional.labels import role_bits
from protnn.nn import ESM2
from protnn.pipelines.topology import TopologyModel, TopologyPredictor, by_region

_TERMINUS = 100
_SHARPNESS = 2.0  # in a long protein, the many slight chances of a helix must not add up to a doubt


class LanguageTopologyModel(TopologyPredictor):
    """The consensus of `heads` that read a language model's features. Calling it gives their mean posteriors.

    The `screen` settles a protein if it gives less than `doubt` to the chance that it is not globular, or not
    simply secreted. If only the signal is in doubt, only the N-terminus is embedded. Set `doubt` to 0 to embed all.
    """

    name = "language_topology"
    roles, regions = TopologyModel.roles, TopologyModel.regions
    residues_at_once, bytes_per_residue = 1 << 12, 200_000

    def __init__(
        self,
        language_model: ESM2,
        heads: Sequence[TopologyModel],
        screen: TopologyModel | None = None,
        doubt: float = 0.001,
    ) -> None:
        super().__init__(language_model=language_model, heads=list(heads), screen=screen, doubt=doubt)
        self.language_model, self.screen, self.doubt = language_model, screen, doubt
        self.heads: Any = nn.ModuleList(heads)

    def forward(self, batch: SequenceBatch) -> Tensor:
        features = self.language_model(batch).values
        votes = [
            head.decoder.channel_posteriors(head.network.score(batch, features), batch.offsets)
            for head in self.heads
        ]
        return torch.stack(votes).mean(0)

    def decode(self, batch: SequenceBatch, posteriors: bool) -> tuple[Tensor, Tensor | None]:
        decoder = self.heads[0].decoder
        if self.screen is None or not self.doubt:
            shares = self(batch)
            return decoder.consensus(shares, batch.offsets), by_region(
                decoder.by_role(shares)
            ) if posteriors else None
        scores = self.screen(batch)
        needed = self.lengths_to_embed(batch, scores)
        path, quick_shares = self.screen.decode_scores(scores, batch.offsets, posteriors)
        if not needed.any():
            return path, quick_shares
        owners, positions = batch.owners(), batch.positions()
        offsets = nn.functional.pad(needed.cumsum(0), (1, 0))
        part = SequenceBatch(batch.codes[positions < needed[owners]], offsets.unique_consecutive())
        shares = self(part)
        # Beyond an embedded N-terminus, the protein goes on as its last residue did.
        doubted = (needed > 0)[owners]
        rows = (offsets[owners] + positions.minimum(needed[owners] - 1))[doubted]
        path[doubted] = decoder.consensus(shares, part.offsets)[rows]
        if quick_shares is not None:
            quick_shares[:, doubted] = by_region(decoder.by_role(shares))[:, rows]
        return path, quick_shares

    def lengths_to_embed(self, batch: SequenceBatch, scores: Tensor) -> Tensor:
        assert self.screen is not None
        decoder = self.screen.decoder
        total, globular, secreted = (
            decoder.log_partition(
                scores, batch.offsets, torch.full_like(batch.codes, role_bits(roles)), _SHARPNESS
            )
            for roles in (self.roles, "I", "nhcO")
        )
        globular, secreted = ((_SHARPNESS * (each - total)).exp() for each in (globular, secreted))
        needed = batch.lengths.where(
            1 - globular - secreted >= self.doubt, batch.lengths.clamp(max=_TERMINUS)
        )
        return needed * (1 - globular.maximum(secreted) >= self.doubt / 5)  # a terminus costs little
