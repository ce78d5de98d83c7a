"""The recursion over a chain of states, which gives both the best path and the sum over all paths.

State `s` is entered by a step from state `s - 1`, or by a jump from state `jumps[s]`. A path collects
`scores[residue, channels[s]]` at each residue, and from the four rows of `moves` the score of each step and
jump into a state, and of starting and ending in one. Minus infinity forbids a score or a move.

A forward sweep keeps, for every residue and state, the share of its paths that came by the jump; for the
best path that share is 0 or 1. A backward sweep lets one unit of probability flow back along those shares.
"""

import torch
from torch import Tensor

from protnn.kernels.backends import kernels_for

STEP, JUMP, START, END = range(4)
IMPOSSIBLE = -1e30
"""Stands in for minus infinity inside the recursion, where differences must not be NaN."""


def best_path(scores: Tensor, offsets: Tensor, moves: Tensor, jumps: Tensor, channels: Tensor) -> Tensor:
    """The channel that the best path reads at each residue, as uint8."""
    if torch.compiler.is_compiling():
        return torch.ops.protnn.best_path(scores, offsets, moves.detach(), jumps, channels)
    if scores.dtype != torch.float64 and (fast := kernels_for(scores, "chain")):
        return fast.best_path(scores, offsets, moves, jumps, channels)
    return sweep_plain(scores, offsets, moves, jumps, channels, best=True)[1].argmax(1).byte()


def path_sums(
    scores: Tensor, offsets: Tensor, moves: Tensor, jumps: Tensor, channels: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """The log of each sequence's sum over paths, and its gradients by `scores` and by `moves`.

    The gradients are posteriors: `(residues, channels)`, and the expected use of each move,
    `(sequences, 4, states)`. A sequence with no possible path has a sum of minus infinity.
    """
    if torch.compiler.is_compiling():
        return torch.ops.protnn.path_sums(scores.detach(), offsets, moves.detach(), jumps, channels)
    if scores.dtype != torch.float64 and (fast := kernels_for(scores, "chain")):
        return fast.path_sums(scores, offsets, moves, jumps, channels)
    return sweep_plain(scores, offsets, moves, jumps, channels, best=False)


@torch.no_grad()
def sweep_plain(
    scores: Tensor, offsets: Tensor, moves: Tensor, jumps: Tensor, channels: Tensor, best: bool
) -> tuple[Tensor, Tensor, Tensor]:
    dtype = torch.promote_types(scores.dtype, torch.float32)
    scores, moves = scores.double().clamp(min=IMPOSSIBLE), moves.double().clamp(min=IMPOSSIBLE)
    # With the longest sequences first, those that reach a position are always the leading ones.
    lengths, order = offsets.diff().sort(descending=True)
    starts = offsets[order]
    reaching = (len(lengths) - lengths.bincount(minlength=1).cumsum(0)).tolist()[:-1]

    paths, shares = moves[START].repeat(len(lengths), 1), []
    for position, count in enumerate(reaching):
        if position:
            stepped, jumped = paths[:count].roll(1, 1) + moves[STEP], paths[:count, jumps] + moves[JUMP]
            paths[:count] = stepped.maximum(jumped) if best else stepped.logaddexp(jumped)
            shares.append(jumped > stepped if best else (jumped - stepped).sigmoid().to(dtype))
        paths[:count] += scores[starts[:count] + position][:, channels]
    paths += moves[END]
    totals = paths.amax(1) if best else paths.logsumexp(1)
    flow = torch.zeros_like(paths).scatter(1, paths.argmax(1, True), 1) if best else paths.softmax(1)
    flow *= (lengths > 0)[:, None]

    posteriors, uses = torch.zeros_like(scores), flow.new_zeros(len(lengths), *moves.shape)
    uses[:, END] = flow
    by_channel, by_source = (
        torch.nn.functional.one_hot(index, size).double()
        for index, size in ((channels, scores.shape[1]), (jumps, len(jumps)))
    )
    for position, count in reversed(list(enumerate(reaching))):
        posteriors[starts[:count] + position] = flow[:count] @ by_channel
        if position:
            jumped = flow[:count] * shares.pop()
            stepped = flow[:count] - jumped
            uses[:count, STEP] += stepped
            uses[:count, JUMP] += jumped
            flow[:count] = stepped.roll(-1, 1) + jumped @ by_source
    uses[:, START] = flow
    totals = totals.masked_fill(totals < IMPOSSIBLE / 2, -torch.inf).masked_fill(lengths == 0, 0)
    return totals[order.argsort()], posteriors.to(dtype), uses[order.argsort()].to(dtype)
