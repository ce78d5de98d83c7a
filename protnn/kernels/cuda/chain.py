"""Triton kernels for `chain`: a program for each sequence, with all its states in one warp's registers."""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from protnn.kernels import chain
from protnn.kernels.cuda.runtime import launch

STEP, JUMP, START, END = map(tl.constexpr, (chain.STEP, chain.JUMP, chain.START, chain.END))
FLOOR = tl.constexpr(chain.IMPOSSIBLE)


def best_path(scores: Tensor, offsets: Tensor, moves: Tensor, jumps: Tensor, channels: Tensor) -> Tensor:
    jumped, finals, _ = _sweep(scores, offsets, moves, jumps, channels, summing=False)
    path = torch.empty(len(scores), dtype=torch.uint8, device=scores.device)
    arguments = jumped, offsets.contiguous(), finals.argmax(1), jumps, channels, path, len(jumps)
    launch(trace_back, (len(finals),), *arguments, warps=1)
    return path


def path_sums(
    scores: Tensor, offsets: Tensor, moves: Tensor, jumps: Tensor, channels: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    shares, finals, constants = _sweep(scores, offsets, moves, jumps, channels, summing=True)
    totals = constants + finals.logsumexp(1)
    totals = totals.masked_fill(totals < chain.IMPOSSIBLE / 2, -torch.inf).masked_fill(offsets.diff() == 0, 0)
    posteriors, uses = finals.new_empty(scores.shape), finals.new_zeros(len(finals), *moves.shape)
    tensors = (
        shares,
        offsets.contiguous(),
        finals.softmax(1),
        *_runs(jumps),
        *_runs(channels, scores.shape[1]),
    )
    launch(flow_back, (len(finals),), *tensors, posteriors, uses, **_sizes(scores, jumps))
    return totals, posteriors, uses


def _sweep(
    scores: Tensor, offsets: Tensor, moves: Tensor, jumps: Tensor, channels: Tensor, summing: bool
) -> tuple[Tensor, Tensor, Tensor]:
    """Each residue's shares, and each sequence's final scores less a constant, and that constant."""
    count, scores = len(offsets) - 1, scores.detach().float().contiguous()
    shares = scores.new_empty(len(scores), len(jumps), dtype=torch.float32 if summing else torch.uint8)
    finals, constants = scores.new_zeros(count, len(jumps)), scores.new_zeros(count, dtype=torch.float64)
    tensors = scores, offsets.contiguous(), moves.detach().float().contiguous(), jumps, channels
    launch(sweep, (count,), *tensors, shares, finals, constants, SUMMING=summing, **_sizes(scores, jumps))
    return shares, finals, constants


def _sizes(scores: Tensor, jumps: Tensor) -> dict[str, Any]:
    block = triton.next_power_of_2(max(len(jumps), scores.shape[1], 32))
    return {"STATES": len(jumps), "CHANNELS": scores.shape[1], "BLOCK": block, "warps": 1}


def _runs(keys: Tensor, count: int | None = None) -> tuple[Tensor, Tensor]:
    """The states in the order of their keys, and where each key's run begins in that order."""
    ordered, order = keys.sort(stable=True)
    return order, torch.searchsorted(ordered, torch.arange((count or len(keys)) + 1, device=keys.device))


@triton.jit
def sweep(
    scores: tl.tensor,
    offsets: tl.tensor,
    moves: tl.tensor,
    jumps: tl.tensor,
    channels: tl.tensor,
    shares: tl.tensor,
    finals: tl.tensor,
    constants: tl.tensor,
    SUMMING: tl.constexpr,
    STATES: tl.constexpr,
    CHANNELS: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    sequence = tl.program_id(0).to(tl.int64)
    start, stop = tl.load(offsets + sequence), tl.load(offsets + sequence + 1)
    state = tl.arange(0, BLOCK)
    real = state < STATES
    step = tl.maximum(tl.load(moves + STEP * STATES + state, real, FLOOR), FLOOR)
    jump = tl.maximum(tl.load(moves + JUMP * STATES + state, real, FLOOR), FLOOR)
    source = tl.load(jumps + state, real, 0).to(tl.int32)
    reads = scores + tl.load(channels + state, real, 0)
    paths = tl.load(moves + START * STATES + state, real, FLOOR)
    paths = tl.maximum(
        paths + tl.load(reads + start * CHANNELS, _only_if(start < stop, state, STATES), 0.0), FLOOR
    )
    constant = tl.zeros((), tl.float64)
    upcoming = tl.load(reads + (start + 1) * CHANNELS, _only_if(start + 1 < stop, state, STATES), 0.0)
    for position in range(1, stop - start):
        residue = start + position
        # Loaded a residue ahead, so that the wait for memory overlaps the arithmetic.
        read, upcoming = upcoming, tl.load(reads + tl.minimum(residue + 1, stop - 1) * CHANNELS)
        if position % 16 == 0:  # float32 is precise only while the leading paths stay near 0
            leading = tl.max(paths)
            constant += leading.to(tl.float64)
            paths -= leading
        stepped = tl.gather(paths, tl.maximum(state - 1, 0), 0) + step
        jumped = tl.gather(paths, source, 0) + jump
        total = tl.maximum(stepped, jumped)
        if SUMMING:
            ratio = tl.exp(-tl.abs(stepped - jumped))
            total += tl.log(1 + ratio)
            tl.store(
                shares + residue * STATES + state, tl.where(jumped > stepped, 1, ratio) / (1 + ratio), real
            )
        else:
            tl.store(shares + residue * STATES + state, (jumped > stepped).to(tl.uint8), real)
        paths = tl.maximum(total + read, FLOOR)
    paths += tl.maximum(tl.load(moves + END * STATES + state, real, FLOOR), FLOOR)
    tl.store(finals + sequence * STATES + state, paths, real)
    tl.store(constants + sequence, constant)


@triton.jit
def trace_back(
    jumped: tl.tensor,
    offsets: tl.tensor,
    last_states: tl.tensor,
    jumps: tl.tensor,
    channels: tl.tensor,
    path: tl.tensor,
    states: tl.tensor,
) -> None:
    sequence = tl.program_id(0).to(tl.int64)
    start, stop = tl.load(offsets + sequence), tl.load(offsets + sequence + 1)
    state = tl.load(last_states + sequence)
    for back in range(stop - start):
        residue = stop - 1 - back
        tl.store(path + residue, tl.load(channels + state).to(tl.uint8))
        by_jump = tl.load(jumped + residue * states + state)  # unset at the first residue, and then unused
        state = tl.where(by_jump != 0, tl.load(jumps + state), tl.maximum(state - 1, 0))


@triton.jit
def flow_back(
    shares: tl.tensor,
    offsets: tl.tensor,
    final_flows: tl.tensor,
    jump_order: tl.tensor,
    jump_runs: tl.tensor,
    channel_order: tl.tensor,
    channel_runs: tl.tensor,
    posteriors: tl.tensor,
    uses: tl.tensor,
    STATES: tl.constexpr,
    CHANNELS: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    sequence = tl.program_id(0).to(tl.int64)
    start, stop = tl.load(offsets + sequence), tl.load(offsets + sequence + 1)
    state = tl.arange(0, BLOCK)
    real = state < STATES
    by_jump = _load_runs(jump_order, jump_runs, state, STATES, STATES)
    by_channel = _load_runs(channel_order, channel_runs, state, STATES, CHANNELS)
    flow = tl.load(final_flows + sequence * STATES + state, _only_if(start < stop, state, STATES), 0.0)
    used = uses + sequence * 4 * STATES + state
    tl.store(used + END * STATES, flow, real)
    steps, leaps = tl.zeros((BLOCK,), tl.float32), tl.zeros((BLOCK,), tl.float32)
    for back in range(stop - start):
        residue = stop - 1 - back
        share = tl.load(shares + residue * STATES + state, _only_if(residue > start, state, STATES), 0.0)
        tl.store(posteriors + residue * CHANNELS + state, _add_by_key(flow, by_channel), state < CHANNELS)
        if residue > start:
            jumped = flow * share
            stepped = flow - jumped
            steps += stepped
            leaps += jumped
            following = tl.gather(stepped, tl.minimum(state + 1, BLOCK - 1), 0)
            flow = tl.where(state + 1 < STATES, following, 0.0) + _add_by_key(jumped, by_jump)
    tl.store(used + STEP * STATES, steps, real)
    tl.store(used + JUMP * STATES, leaps, real)
    tl.store(used + START * STATES, flow, real)


@triton.jit
def _only_if(condition: tl.tensor, state: tl.tensor, STATES: tl.constexpr) -> tl.tensor:
    """The mask of the real states, or of none. Triton's interpreter cannot broadcast a scalar mask."""
    return state < tl.where(condition, STATES, 0)


@triton.jit
def _load_runs(
    order: tl.tensor, runs: tl.tensor, lane: tl.tensor, STATES: tl.constexpr, KEYS: tl.constexpr
) -> tl.tensor:
    begins, ends = tl.load(runs + lane, lane < KEYS, 0), tl.load(runs + lane + 1, lane < KEYS, 0)
    return tl.load(order + lane, lane < STATES, 0).to(tl.int32), begins.to(tl.int32), ends.to(tl.int32)


@triton.jit
def _add_by_key(values: tl.tensor, runs: tl.tensor) -> tl.tensor:
    """A scatter-add as differences of a running sum, in float64 so that small terms survive them."""
    order, begins, ends = runs
    sums = tl.cumsum(tl.gather(values, order, 0).to(tl.float64), 0)
    before = tl.where(begins > 0, tl.gather(sums, tl.maximum(begins - 1, 0), 0), 0.0)
    run = tl.gather(sums, tl.maximum(ends - 1, 0), 0) - before
    return tl.where(ends > begins, tl.maximum(run, 0.0), 0.0).to(tl.float32)
