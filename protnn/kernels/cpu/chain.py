"""numba kernels for `chain`."""

import numpy as np
import torch
from numba import uintp
from torch import Tensor

from protnn.kernels.chain import END, IMPOSSIBLE, JUMP, START, STEP
from protnn.kernels.cpu.runtime import Array, array, kernel, longest, run_in_parts
from protnn.kernels.cpu.series import exp, log1p

_FLOOR = np.float32(IMPOSSIBLE)
_NEGLIGIBLE = np.float32(1e-15)  # two of these multiply to a number that is not yet denormal
_RECENTRE_EVERY = 16


def best_path(scores: Tensor, offsets: Tensor, moves: Tensor, jumps: Tensor, channels: Tensor) -> Tensor:
    path = np.empty(len(scores), np.uint8)
    chain = _arrays(scores, offsets, moves, jumps, channels)
    run_in_parts(_best_paths, chain[1], len(scores) * len(jumps), *chain, path)
    return torch.from_numpy(path)


def path_sums(
    scores: Tensor, offsets: Tensor, moves: Tensor, jumps: Tensor, channels: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    count = len(offsets) - 1
    chain = _arrays(scores, offsets, moves, jumps, channels)
    sums = np.zeros(count), np.zeros(scores.shape, np.float32), np.zeros((count, *chain[2].shape), np.float32)
    run_in_parts(_path_sums, chain[1], 4 * len(scores) * len(jumps), *chain, *sums)
    totals, posteriors, uses = map(torch.from_numpy, sums)
    return totals, posteriors, uses[..., : len(jumps)]


def _arrays(scores: Tensor, offsets: Tensor, moves: Tensor, jumps: Tensor, channels: Tensor) -> list[Array]:
    indices = (array(table).astype(np.uint32) for table in (jumps, channels))
    # Impossible states fill the last vector, because a loop's leftovers would cost more than all the rest.
    padded = np.full((4, -(-len(jumps) // 64) * 64), _FLOOR)
    np.maximum(array(moves.float()), _FLOOR, out=padded[:, : len(jumps)])
    return [array(scores.float()), array(offsets), padded, *indices]


@kernel
def _sweep(
    scores: Array, moves: Array, jumps: Array, channels: Array, shares: Array, summing: bool | None
) -> tuple[Array, float]:
    """Fill `shares`, and give the final scores less a constant. None for `summing` compiles the sums away."""
    states = moves.shape[1]
    before = np.full(states + 1, _FLOOR)  # before[s] is the state before s
    jumped, read, paths = np.full(states, _FLOOR), np.full(states, _FLOOR), np.full(states, _FLOOR)
    constant = 0.0
    for state in range(len(jumps)):
        paths[state] = max(moves[START, state] + scores[0, channels[state]], _FLOOR)
    for residue in range(1, len(scores)):
        if residue % _RECENTRE_EVERY == 0:  # float32 is precise only while the leading paths stay near 0
            leading = _FLOOR
            for state in range(states):
                leading = max(leading, paths[state])
            constant += leading
            for state in range(states):
                paths[state] -= leading
        for state in range(states):
            before[state + 1] = paths[state]
        for state in range(len(jumps)):
            jumped[state], read[state] = paths[jumps[state]], scores[residue, channels[state]]
        for state in range(states):
            by_step, by_jump = before[state] + moves[STEP, state], jumped[state] + moves[JUMP, state]
            total = max(by_step, by_jump)
            if summing is None:
                shares[residue, state] = by_jump > by_step
            else:
                ratio = max(exp(-abs(by_step - by_jump)), _NEGLIGIBLE)
                total += log1p(ratio)
                larger = np.float32(1) / (np.float32(1) + ratio)
                smaller = ratio * larger if ratio > _NEGLIGIBLE else np.float32(0)
                shares[residue, state] = larger if by_jump > by_step else smaller
            paths[state] = max(total + read[state], _FLOOR)
    return paths + moves[END], constant


@kernel
def _best_paths(
    first: int,
    last: int,
    scores: Array,
    offsets: Array,
    moves: Array,
    jumps: Array,
    channels: Array,
    path: Array,
) -> None:
    jumped = np.zeros((longest(offsets, first, last), moves.shape[1]), np.uint8)
    for sequence in range(first, last):
        start, stop = offsets[sequence], offsets[sequence + 1]
        if start == stop:
            continue
        state = np.int64(_sweep(scores[start:stop], moves, jumps, channels, jumped, None)[0].argmax())
        for residue in range(stop - 1, start - 1, -1):
            path[residue] = channels[state]
            state = np.int64(jumps[state]) if jumped[residue - start, state] else max(state - 1, 0)


@kernel
def _path_sums(
    first: int,
    last: int,
    scores: Array,
    offsets: Array,
    moves: Array,
    jumps: Array,
    channels: Array,
    totals: Array,
    posteriors: Array,
    uses: Array,
) -> None:
    states = moves.shape[1]
    shares = np.empty((longest(offsets, first, last), states), np.float32)
    stepped, jumped = np.zeros(states + 1, np.float32), np.empty(states, np.float32)
    for sequence in range(first, last):
        start, stop = offsets[sequence], offsets[sequence + 1]
        if start == stop:
            continue
        paths, constant = _sweep(scores[start:stop], moves, jumps, channels, shares, True)
        flow = np.exp(paths - paths.max())
        total = constant + paths.max() + np.log(flow.sum())
        totals[sequence] = total if total > IMPOSSIBLE / 2 else -np.inf
        flow /= flow.sum()
        used = uses[sequence]
        for state in range(states):
            used[END, state] = flow[state]
        for residue in range(stop - 1, start - 1, -1):
            _add_by_key(flow, channels, posteriors[residue])
            if residue == start:
                break
            for state in range(states):
                amount = flow[state] if flow[state] > _NEGLIGIBLE else np.float32(0)
                jumped[state] = amount * shares[uintp(residue - start), state]
                stepped[state] = amount - jumped[state]
            for state in range(states):
                used[STEP, state] += stepped[state]
                used[JUMP, state] += jumped[state]
            for state in range(states):
                flow[state] = stepped[state + 1]
            _add_by_key(jumped, jumps, flow)
        for state in range(states):
            used[START, state] = flow[state]


@kernel
def _add_by_key(values: Array, keys: Array, sums: Array) -> None:
    """Keys come in runs, and adding up a run before storing it saves waiting on memory."""
    key, total = keys[0], np.float32(0)
    for index in range(len(keys)):
        if keys[index] != key:
            sums[key] += total
            key, total = keys[index], np.float32(0)
        total += values[index]
    sums[key] += total
