"""The primitives as torch operators, which `torch.compile` calls instead of tracing into their kernels."""

import torch
from torch import Tensor

from protnn.errors import InputError
from protnn.kernels import chain
from protnn.kernels.nearest import nearest as search


@torch.library.custom_op("protnn::nearest", mutates_args=())
def nearest(x: Tensor, codebook: Tensor, exclude: Tensor | None) -> Tensor:
    if not x.isfinite().all():  # the graph around it could not check
        raise InputError("the features hold NaN or infinity; remove or replace those values")
    return search(x, codebook, exclude)


@nearest.register_fake
def _(x: Tensor, codebook: Tensor, exclude: Tensor | None) -> Tensor:
    return x.new_empty(x.shape[0], dtype=torch.int64)


@torch.library.custom_op("protnn::best_path", mutates_args=())
def best_path(scores: Tensor, offsets: Tensor, moves: Tensor, jumps: Tensor, channels: Tensor) -> Tensor:
    return chain.best_path(scores, offsets, moves, jumps, channels)


@best_path.register_fake
def _(scores: Tensor, *tables: Tensor) -> Tensor:
    return scores.new_empty(scores.shape[0], dtype=torch.uint8)


@torch.library.custom_op("protnn::path_sums", mutates_args=())
def path_sums(
    scores: Tensor, offsets: Tensor, moves: Tensor, jumps: Tensor, channels: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    totals, posteriors, uses = chain.path_sums(scores, offsets, moves, jumps, channels)
    return totals, posteriors, uses.contiguous()


@path_sums.register_fake
def _(scores: Tensor, offsets: Tensor, moves: Tensor, *tables: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    count, dtype = offsets.shape[0] - 1, torch.promote_types(scores.dtype, torch.float32)
    totals = scores.new_empty(count, dtype=torch.float64)
    return (
        totals,
        scores.new_empty(scores.shape, dtype=dtype),
        scores.new_empty(count, *moves.shape, dtype=dtype),
    )
