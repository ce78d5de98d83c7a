"""The one winner search behind training, prediction and the map's metrics."""

from functools import cache
from importlib.util import find_spec

import torch
from torch import Tensor

_SCORES_AT_ONCE = 1 << 22


def nearest(x: Tensor, codebook: Tensor, exclude: Tensor | None = None) -> Tensor:
    """The index of the `codebook` row nearest to each row of `x`, the lowest on a tie.

    `x` is `(samples, features)` and finite, `codebook` is `(neurons, features)`, and `exclude` names one
    neuron for each sample that may not win. Memory does not grow with samples x neurons.

    The fast kernels rank neurons by a centred matrix product, then settle every near tie on the differences
    themselves, so the answer does not depend on where the data lies, on TF32 or on autocast.
    """
    x, codebook = x.detach(), codebook.detach()
    if torch.float64 not in (x.dtype, codebook.dtype) and len(x):
        if x.is_cpu:
            from protnn.kernels.cpu import nearest as nearest_cpu

            return nearest_cpu.nearest(x, codebook.float(), exclude)
        if x.is_cuda and has_triton():
            from protnn.kernels.cuda import nearest as nearest_cuda

            return nearest_cuda.nearest(x.float(), codebook.float(), exclude)
    return nearest_plain(x, codebook, exclude)


def nearest_plain(x: Tensor, codebook: Tensor, exclude: Tensor | None = None) -> Tensor:
    centre = codebook.double().mean(0)
    centred = codebook - centre
    norms = centred.square().sum(1)
    rounding = 8 * torch.finfo(torch.float64).eps * (x.shape[1] + 2) ** 0.5
    winners = torch.empty(len(x), dtype=torch.int64, device=x.device)
    step = max(1, _SCORES_AT_ONCE * (1 if x.is_cpu else 8) // max(codebook.shape))
    for start in range(0, len(x), step):
        rows = x[start : start + step] - centre
        scores = torch.addmm(norms, rows, centred.T, alpha=-2)
        if exclude is not None:
            scores.scatter_(1, exclude[start : start + step, None], torch.inf)
        best, index = scores.min(1)
        # Scores that differ only by rounding are a tie, which goes to the first of them.
        limit = best + rounding * (norms[index] + rows.square().sum(1))
        winners[start : start + step] = (scores <= limit[:, None]).byte().argmax(1)
    return winners


@cache
def has_triton() -> bool:
    return find_spec("triton") is not None
