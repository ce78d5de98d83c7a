"""The one winner search behind training, prediction and the map's metrics."""

from collections.abc import Sequence

import torch
from torch import Tensor

from protnn.kernels.backends import kernels_for

_SCORES_AT_ONCE = 1 << 22


def nearest(x: Tensor, codebook: Tensor, exclude: Tensor | None = None) -> Tensor:
    """The index of the `codebook` row nearest to each row of `x`, the lowest on a tie.

    `x` is `(samples, features)` and finite, `codebook` is `(neurons, features)`, and `exclude` names one
    neuron for each sample that may not win. Memory does not grow with samples x neurons.

    The fast kernels rank neurons by a centred matrix product, then settle every near tie on the differences
    themselves, so the answer does not depend on where the data lies, on TF32 or on autocast.
    """
    x, codebook = x.detach(), codebook.detach()
    if torch.compiler.is_exporting():  # an exported graph must run where protnn is not installed
        return _nearest_at_once(x, codebook, exclude)
    if torch.compiler.is_compiling():
        return torch.ops.protnn.nearest(x, codebook, exclude)
    if torch.float64 not in (x.dtype, codebook.dtype) and len(x) and (fast := kernels_for(x, "nearest")):
        return fast.nearest(x, codebook.float(), exclude)
    return nearest_plain(x, codebook, exclude)


def nearest_each(contests: Sequence[tuple[Tensor, Tensor]]) -> Sequence[Tensor]:
    """`nearest` for each pair of samples and codebook. On CUDA, codebooks of one shape share a launch."""
    samples, codebooks = zip(*contests, strict=True)
    alike = len({(each.shape, each.dtype) for each in codebooks}) == 1 and codebooks[0].dtype == torch.float32
    if alike and hasattr(fast := kernels_for(samples[0], "nearest"), "nearest_each"):
        return fast.nearest_each(samples, torch.stack(codebooks))
    return [nearest(*contest) for contest in contests]


def nearest_plain(x: Tensor, codebook: Tensor, exclude: Tensor | None = None) -> Tensor:
    step = max(1, _SCORES_AT_ONCE * (1 if x.is_cpu else 8) // max(codebook.shape))
    pieces = x.split(step)
    barred = [None] * len(pieces) if exclude is None else exclude.split(step)
    return torch.cat(
        [_nearest_at_once(rows, codebook, each) for rows, each in zip(pieces, barred, strict=True)]
    )


def _nearest_at_once(x: Tensor, codebook: Tensor, exclude: Tensor | None) -> Tensor:
    centre = codebook.double().mean(0)
    rows, neurons = x - centre, codebook - centre
    norms = neurons.square().sum(1)
    scores = torch.addmm(norms, rows, neurons.T, alpha=-2)
    if exclude is not None:
        scores.scatter_(1, exclude[:, None], torch.inf)
    best, index = scores.min(1)
    # Scores that differ only by rounding are a tie, which goes to the first of them.
    rounding = 8 * torch.finfo(torch.float64).eps * (x.shape[1] + 2) ** 0.5
    limit = best + rounding * (norms[index] + rows.square().sum(1))
    return (scores <= limit[:, None]).byte().argmax(1)
