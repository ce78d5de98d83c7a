"""The linear-chain CRF that turns scores for residues into possible topologies."""

from typing import Any

import torch
from torch import Tensor, nn

from protnn.errors import InputError
from protnn.functional.grammar import CHANNELS, LONGEST_SIGNAL, LOOP_CHANNELS, PARTS, ROLES, topology_grammar
from protnn.kernels import best_path, path_sums
from protnn.kernels.chain import END, JUMP
from protnn.nn.base import Module

_SIGNAL_CHANNELS = slice(list(CHANNELS).index("n-region"), None)


class TopologyDecoder(Module):
    """Decodes `scores`, `(residues, in_features)`, of sequences that lie end to end and start at `offsets`.

    Calling it gives the best path as indices into `ROLES`. The scores of the grammar's moves are learned.

    >>> scores = torch.full((40, TopologyDecoder.in_features), -5.0)
    >>> scores[10:30, :3] = 1.0  # the start, body and end of an outward helix
    >>> "".join(ROLES[role] for role in TopologyDecoder()(scores, torch.tensor([0, 40])))
    'IIIIIIIIIIMMMMMMMMMMMMMMMMMMMMOOOOOOOOOO'
    """

    in_features = len(CHANNELS) - LOOP_CHANNELS
    legal: Tensor
    learned: Tensor
    jumps: Tensor
    channels: Tensor
    roles: Tensor
    parts: Tensor

    def __init__(self) -> None:
        super().__init__()
        tables = (
            *topology_grammar().tensors(),
            torch.tensor([ROLES.index(role) for role in CHANNELS.values()]),
            torch.tensor(PARTS),
        )
        for name, table in zip(("legal", "jumps", "channels", "roles", "parts"), tables, strict=True):
            self.register_buffer(name, table, persistent=False)
        learned = self.legal.clone()
        # Staying in a loop scores 0 as well; see LOOP_CHANNELS.
        learned[JUMP] &= (self.channels >= LOOP_CHANNELS) | (self.jumps != torch.arange(len(self.jumps)))
        self.register_buffer("learned", learned, persistent=False)
        self.moves = nn.Parameter(torch.zeros(self.legal.shape))

    def forward(self, scores: Tensor, offsets: Tensor) -> Tensor:
        path = best_path(self._complete(scores.detach(), offsets), offsets, *self._chain())
        return self.roles.byte().index_select(0, path.int())

    def posteriors(self, scores: Tensor, offsets: Tensor) -> Tensor:
        """`(residues, roles)`: the probability of each of `ROLES`, over all possible topologies."""
        return self.by_role(self.channel_posteriors(scores, offsets))

    def channel_posteriors(self, scores: Tensor, offsets: Tensor) -> Tensor:
        return path_sums(self._complete(scores.detach(), offsets), offsets, *self._chain())[1]

    def by_role(self, shares: Tensor) -> Tensor:
        summed = shares.new_zeros(len(ROLES), len(shares)).index_add_(0, self.roles, shares.T.contiguous())
        return (summed / summed.sum(0)).T

    def consensus(self, shares: Tensor, offsets: Tensor) -> Tensor:
        """The possible path whose residues are likeliest under `channel_posteriors`, or a mean of several models'.

        Models cannot pool their scores instead: each spikes at its own choice of a helix's ends.
        """
        pooled = shares.new_zeros(len(CHANNELS), len(shares)).index_add_(0, self.parts, shares.T.contiguous())
        moves = self.moves.new_zeros(()).where(self.legal, -torch.inf)
        path = best_path(
            pooled.clamp(min=1e-6).log().T, offsets, moves, self.jumps, self.parts[self.channels]
        )
        return self.roles.byte().index_select(0, path.int())

    def log_partition(
        self, scores: Tensor, offsets: Tensor, allowed: Tensor | None = None, sharpness: float = 1.0
    ) -> Tensor:
        """For each sequence, the log of the sum over all paths, or over those with only `allowed` roles.

        As `sharpness` grows from 1, the result falls towards the score of the best path.
        """
        scores, (moves, *tables) = self._complete(scores, offsets), self._chain()
        if allowed is not None:
            scores = scores.masked_fill(allowed[:, None] & (1 << self.roles).byte() == 0, -torch.inf)
        return _LogPartition.apply(scores * sharpness, offsets, moves * sharpness, *tables) / sharpness

    def loss(self, scores: Tensor, offsets: Tensor, allowed: Tensor, sharpness: float = 1.0) -> Tensor:
        """Each sequence's negative log-likelihood, summed over whatever its labels leave open.

        `allowed` comes from `functional.allowed_roles`. Labels that no topology fits have a loss of 0.
        At a `sharpness` of 1 a model may spread a helix over all the ends that the labels allow, and the best
        path, which counts only one of them, then misses helices. A higher one makes the model choose.
        """
        labelled = self.log_partition(scores, offsets, allowed, sharpness)
        losses = self.log_partition(scores, offsets) - labelled
        return losses.where(labelled.isfinite(), 0).to(torch.promote_types(scores.dtype, torch.float32))

    @torch.no_grad()
    def favour_barrels(self, log_odds: float) -> None:
        """Change how likely every barrel is, whatever its sequence. Their states come last."""
        self.moves[END, int((self.roles[self.channels] == ROLES.index("P")).nonzero()[0]) :] += log_odds

    def _chain(self) -> tuple[Tensor, Tensor, Tensor]:
        return (self.moves * self.learned).where(self.legal, -torch.inf), self.jumps, self.channels

    def _complete(self, scores: Tensor, offsets: Tensor) -> Tensor:
        """Put the loops' channels in front, and end every signal peptide by its greatest length."""
        if scores.ndim != 2 or scores.shape[1] != self.in_features:
            raise InputError(f"expected scores of (residues, {self.in_features}), got {tuple(scores.shape)}")
        scores = nn.functional.pad(scores, (LOOP_CHANNELS, 0))
        too_far = offsets[:-1] + LONGEST_SIGNAL
        # A signal cannot resume, so barring one residue is enough. Shorter sequences write to a spare row.
        barrier = scores.new_zeros(len(scores) + 1, 1)
        barrier[too_far.where(too_far < offsets[1:], len(scores))] = -torch.inf
        scores[:, _SIGNAL_CHANNELS] += barrier[:-1]
        return scores


class _LogPartition(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, scores: Tensor, offsets: Tensor, *chain: Tensor) -> Tensor:
        totals, posteriors, uses = path_sums(scores, offsets, *chain)
        context.save_for_backward(posteriors, uses, offsets)
        return totals

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        posteriors, uses, offsets = context.saved_tensors
        gradient = gradient.to(posteriors.dtype)
        by_residue = gradient.repeat_interleave(offsets.diff(), output_size=len(posteriors))
        return posteriors * by_residue[:, None], None, (gradient[:, None, None] * uses).sum(0), None, None
