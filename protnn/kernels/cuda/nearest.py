"""The fused CUDA kernel for `nearest`: a block of samples meets every neuron, and only winners are stored."""

from collections.abc import Sequence

import torch
import triton
import triton.language as tl
from torch import Tensor

from protnn.kernels.cuda.runtime import launch

_SAMPLES = 64


def nearest(x: Tensor, codebook: Tensor, exclude: Tensor | None) -> Tensor:
    return _search(x.float()[None], codebook[None], exclude)[0]


def nearest_each(samples: Sequence[Tensor], codebooks: Tensor) -> list[Tensor]:
    winners = _search(
        torch.nn.utils.rnn.pad_sequence(list(samples), batch_first=True).float(), codebooks, None
    )
    return [row[: len(x)] for row, x in zip(winners, samples, strict=True)]


def _search(x: Tensor, codebooks: Tensor, exclude: Tensor | None) -> Tensor:
    maps, samples, features = x.shape
    centres = codebooks.mean(1, keepdim=True)
    norms = (codebooks - centres).square().sum(2)
    winners = torch.empty(maps, samples, dtype=torch.int64, device=x.device)
    barred = winners if exclude is None else exclude.contiguous()
    tensors = x, codebooks.mT.contiguous(), centres, norms, barred, winners
    sizes = samples, codebooks.shape[1], features, *x.stride()
    rounding = 16 * torch.finfo(torch.float32).eps * (features**0.5 + 4)
    blocks = {"SAMPLES": _SAMPLES, "NEURONS": 64, "FEATURES": 16, "EXCLUDE": exclude is not None}
    launch(search, (triton.cdiv(samples, _SAMPLES), maps), *tensors, *sizes, rounding, warps=8, **blocks)
    return winners


@triton.jit
def search(
    x: tl.tensor,
    weights: tl.tensor,  # (features, neurons)
    centre: tl.tensor,
    norms: tl.tensor,
    exclude: tl.tensor,
    winners: tl.tensor,
    samples: tl.tensor,
    neurons: tl.tensor,
    features: tl.tensor,
    map_stride: tl.tensor,
    row_stride: tl.tensor,
    column_stride: tl.tensor,
    rounding: tl.tensor,
    EXCLUDE: tl.constexpr,
    SAMPLES: tl.constexpr,
    NEURONS: tl.constexpr,
    FEATURES: tl.constexpr,
) -> None:
    which = tl.program_id(1).to(tl.int64)
    x += which * map_stride
    weights += which * features * neurons
    centre += which * features
    norms += which * neurons
    winners += which * samples
    rows = tl.program_id(0).to(tl.int64) * SAMPLES + tl.arange(0, SAMPLES)
    real = rows < samples
    starts = x + rows * row_stride
    barred = tl.full((SAMPLES,), -1, tl.int32)
    if EXCLUDE:
        barred = tl.load(exclude + rows, real, -1).to(tl.int32)

    best = tl.full((SAMPLES,), float("inf"), tl.float32)
    second = tl.full((SAMPLES,), float("inf"), tl.float32)
    winner = tl.zeros((SAMPLES,), tl.int32)
    length = tl.zeros((SAMPLES,), tl.float32)
    for first in range(0, neurons, NEURONS):
        units = first + tl.arange(0, NEURONS)
        products = tl.zeros((SAMPLES, NEURONS), tl.float32)
        for feature in range(0, features, FEATURES):
            columns = (feature + tl.arange(0, FEATURES)).to(tl.int64)
            used = columns < features
            middle = tl.load(centre + columns, used, 0.0)
            tile = starts[:, None] + columns[None, :] * column_stride
            left = tl.load(tile, real[:, None] & used[None, :], 0.0) - middle[None, :]
            panel = weights + columns[:, None] * neurons + units[None, :]
            right = tl.load(panel, used[:, None] & (units < neurons)[None, :], 0.0) - middle[:, None]
            # Three TF32 products give float32 accuracy on the tensor cores.
            products = tl.dot(left, right, products, input_precision="tf32x3")
            if first == 0:
                length += tl.sum(left * left, 1)
        scores = tl.load(norms + units, units < neurons, 0.0)[None, :] - 2 * products
        scores = tl.where(scores == scores, scores, -float("inf"))  # an overflow leaves its sample unsure
        scores = tl.where(
            (units[None, :] == barred[:, None]) | (units >= neurons)[None, :], float("inf"), scores
        )
        lowest, index = tl.min(scores, 1, return_indices=True)
        runner_up = tl.min(tl.where(units[None, :] == (first + index)[:, None], float("inf"), scores), 1)
        second = tl.minimum(tl.minimum(second, runner_up), tl.maximum(best, lowest))
        winner = tl.where(lowest < best, first + index, winner)
        best = tl.minimum(best, lowest)

    # Where rounding could have changed the order, measure that sample against every neuron directly.
    contender = tl.load(norms + winner) + length
    unsure = real & ~(second - best > rounding * contender)
    places = tl.arange(0, SAMPLES)
    for _ in range(tl.sum(unsure.to(tl.int32))):
        place = tl.min(tl.where(unsure, places, SAMPLES))
        chosen = places == place
        sample = x + (tl.program_id(0).to(tl.int64) * SAMPLES + place) * row_stride
        skipped = tl.sum(tl.where(chosen, barred, 0))
        exact = _nearest_directly(sample, column_stride, weights, neurons, features, skipped, 4 * NEURONS)
        winner = tl.where(chosen, exact, winner)
        unsure = unsure & ~chosen
    tl.store(winners + rows, winner.to(tl.int64), real)


@triton.jit
def _nearest_directly(
    sample: tl.tensor,
    column_stride: tl.tensor,
    weights: tl.tensor,
    neurons: tl.tensor,
    features: tl.tensor,
    barred: tl.tensor,
    NEURONS: tl.constexpr,
) -> tl.tensor:
    best = tl.full((NEURONS,), float("inf"), tl.float64)
    winner = tl.zeros((NEURONS,), tl.int32)
    for first in range(0, neurons, NEURONS):
        units = first + tl.arange(0, NEURONS)
        distances = tl.zeros((NEURONS,), tl.float64)
        value, column = sample, weights + units
        for _ in range(features):
            difference = tl.load(column, units < neurons, 0.0).to(tl.float64) - tl.load(value).to(tl.float64)
            distances += difference * difference
            value += column_stride
            column += neurons
        better = (distances < best) & (units < neurons) & (units != barred)
        winner = tl.where(better, units, winner)
        best = tl.where(better, distances, best)
    return tl.min(tl.where(best == tl.min(best), winner, neurons))
