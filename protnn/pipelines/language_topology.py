"""Topology from a protein language model, run only where a quick model is in doubt."""

from collections.abc import Sequence
from typing import Any, Self

import torch
from torch import Tensor, nn

from protnn.batch import SequenceBatch
from protnn.functional.labels import role_bits
from protnn.nn import ESM2, TopologyDecoder, TopologyNetwork
from protnn.pipelines.topology import TopologyModel, TopologyPredictor, decode_scores

_TERMINUS = 100
_RULED_OUT = -100.0


class LanguageTopologyModel(TopologyPredictor):
    """Averages the scores that `networks` give to a language model's features.

    The `screen` settles a protein if it gives less than `doubt` to the chance that it is not globular, or not
    simply secreted. If only the signal is in doubt, only the N-terminus is embedded. Set `doubt` to 0 to embed all.
    """

    name = "language_topology"
    roles, regions = TopologyModel.roles, TopologyModel.regions
    residues_at_once, bytes_per_residue = 1 << 12, 200_000

    def __init__(
        self,
        language_model: ESM2,
        networks: Sequence[TopologyNetwork],
        screen: TopologyModel | None = None,
        doubt: float = 0.01,
    ) -> None:
        super().__init__(language_model=language_model, networks=list(networks), screen=screen, doubt=doubt)
        self.language_model, self.screen, self.doubt = language_model, screen, doubt
        self.networks: Any = nn.ModuleList(networks)
        self.decoder = TopologyDecoder()

    @classmethod
    def from_heads(
        cls, language_model: ESM2, heads: Sequence[TopologyModel], screen: TopologyModel | None, doubt: float
    ) -> Self:
        """A path's score is then the mean of its scores under the heads."""
        model = cls(language_model, [head.network for head in heads], screen, doubt)
        model.decoder.moves.data = torch.stack([head.decoder.moves.data for head in heads]).mean(0)
        return model

    def forward(self, batch: SequenceBatch) -> Tensor:
        features = self.language_model(batch).values
        return torch.stack([network.score(batch, features) for network in self.networks]).mean(0)

    def decode(self, batch: SequenceBatch, posteriors: bool) -> tuple[Tensor, Tensor | None]:
        if self.screen is None or not self.doubt:
            return decode_scores(self.decoder, self(batch), batch.offsets, posteriors)
        scores = self.screen(batch)
        quick_path, quick_shares = decode_scores(self.screen.decoder, scores, batch.offsets, posteriors)
        needed = self.lengths_to_embed(batch, scores)
        if not needed.any():
            return quick_path, quick_shares
        embedded = batch.positions() < needed[batch.owners()]
        part = SequenceBatch(batch.codes[embedded], nn.functional.pad(needed[needed > 0].cumsum(0), (1, 0)))
        scores = torch.full_like(scores, _RULED_OUT).index_put_((embedded,), self(part).to(scores.dtype))
        path, shares = decode_scores(self.decoder, scores, batch.offsets, posteriors)
        settled = (needed == 0)[batch.owners()]
        return quick_path.where(
            settled, path
        ), None if quick_shares is None or shares is None else quick_shares.where(settled, shares)

    def lengths_to_embed(self, batch: SequenceBatch, scores: Tensor) -> Tensor:
        assert self.screen is not None
        total, globular, secreted = (
            self.screen.decoder.log_partition(
                scores, batch.offsets, roles and torch.full_like(batch.codes, role_bits(roles))
            )
            for roles in (None, "I", "nhcO")
        )
        globular, secreted = (globular - total).exp(), (secreted - total).exp()
        needed = batch.lengths.where(
            1 - globular - secreted >= self.doubt, batch.lengths.clamp(max=_TERMINUS)
        )
        return needed * (1 - globular.maximum(secreted) >= self.doubt)
