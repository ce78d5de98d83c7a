"""Stepwise choice of features by the cross-validated error of a ridge regression.

Adding or dropping a feature changes the fit by a known amount, so each step scores all its candidates, in all
folds, with a few batched products and no refitting.
"""

from collections.abc import Iterator

import torch
from torch import Tensor

from protnn.errors import InputError, check_whole

MOST_BACKWARD = 2500
"""Backward selection takes time in the cube of the number of features."""


def forward_selection(x: Tensor, targets: Tensor, folds: Tensor, count: int, ridge: float = 1.0) -> Tensor:
    """The indices of `count` columns of `x`, in the order they were chosen.

    `targets` is `(samples, outputs)`, one-hot for classes, and `folds` gives each sample's fold.
    """
    check_whole("the number of features to select", count, 1, x.shape[1])
    moments = _Moments(x, targets, folds)
    fit_xy, check_xy = moments.products(moments.targets)
    fit_squares, check_squares = moments.squares()
    fit_xs = check_xs = fit_xy[..., :0]
    chosen = folds.new_empty(0)
    for step in range(count):
        gram = fit_xs[:, chosen] + ridge * torch.eye(step, device=x.device)
        # Each candidate, less what the chosen features already say of it, is fitted to what they leave over.
        inverse = gram.inverse()
        explained, weights = fit_xs @ inverse, inverse @ fit_xy[:, chosen]
        slopes = (fit_xy - fit_xs @ weights) / (fit_squares + ridge - (explained * fit_xs).sum(2))[..., None]
        residual = check_xy - check_xs @ weights
        gains = (slopes * (residual - explained @ residual[:, chosen])).sum(2)
        spread = check_squares + (explained * (explained @ check_xs[:, chosen] - 2 * check_xs)).sum(2)
        changes = (slopes.square().sum(2) * spread - 2 * gains).sum(0)
        best = changes.index_fill(0, chosen, torch.inf).argmin(keepdim=True)
        chosen = torch.cat([chosen, best])
        fit_new, check_new = moments.products([part[:, best] for part in moments.parts])
        fit_xs, check_xs = torch.cat([fit_xs, fit_new], 2), torch.cat([check_xs, check_new], 2)
    return chosen


def backward_selection(x: Tensor, targets: Tensor, folds: Tensor, count: int, ridge: float = 1.0) -> Tensor:
    """The indices of the `count` columns that are left after dropping the least useful, one by one."""
    check_whole("the number of features to select", count, 1, x.shape[1])
    if x.shape[1] > MOST_BACKWARD:
        raise InputError(f"backward selection takes at most {MOST_BACKWARD:,} features; select forward")
    moments = _Moments(x, targets, folds)
    fit_xy, check_xy = moments.products(moments.targets)
    fit_xx, check_xx = moments.products(moments.parts)
    inverse = (fit_xx + ridge * torch.eye(x.shape[1], device=x.device)).inverse()
    mixed, dropped = check_xx @ inverse, torch.zeros(x.shape[1], dtype=torch.bool, device=x.device)
    for _ in range(x.shape[1] - count):
        weights, pivots = inverse @ fit_xy, inverse.diagonal(dim1=1, dim2=2).masked_fill(dropped, 1)
        slopes = weights / pivots[..., None]
        losses = (slopes * (inverse @ (check_xy - mixed @ fit_xy))).sum(2)
        changes = (slopes.square().sum(2) * (inverse * mixed).sum(1) + 2 * losses).sum(0)
        worst = changes.masked_fill(dropped, torch.inf).argmin(keepdim=True)
        row = inverse[:, worst] / pivots[:, worst, None]
        for matrix in (inverse, mixed):
            matrix.baddbmm_(matrix[:, :, worst], row, alpha=-1)
        dropped[worst] = True
    return (~dropped).nonzero()[:, 0]


class _Moments:
    """Sums of products for each fold: over the other folds, and as a mean over the fold itself.

    Both are centred on the other folds, which is what fitting an intercept does.
    """

    def __init__(self, x: Tensor, targets: Tensor, folds: Tensor) -> None:
        self.parts, self.targets = (list(self._by_fold(each, folds)) for each in (x, targets))
        self.sizes = self.parts[0].new_tensor([len(part) for part in self.parts])[:, None, None]
        self.sums = torch.stack([part.sum(0) for part in self.parts])[..., None]

    @staticmethod
    def _by_fold(values: Tensor, folds: Tensor) -> Iterator[Tensor]:
        mean = values.mean(0, dtype=torch.float64)
        return (values[folds == fold] - mean for fold in folds.unique())

    def products(self, others: list[Tensor]) -> tuple[Tensor, Tensor]:
        """`(folds, features, columns of others)`, twice."""
        raw = torch.stack([part.T @ other for part, other in zip(self.parts, others, strict=True)])
        return self._centred(raw, torch.stack([other.sum(0) for other in others])[:, None])

    def squares(self) -> tuple[Tensor, Tensor]:
        raw = torch.stack([part.square().sum(0) for part in self.parts])[..., None]
        fit, check = self._centred(raw, self.sums)
        return fit[..., 0], check[..., 0]

    def _centred(self, raw: Tensor, other_sums: Tensor) -> tuple[Tensor, Tensor]:
        rest = self.sizes.sum() - self.sizes
        ours, theirs = ((sums.sum(0) - sums) / rest for sums in (self.sums, other_sums))
        check = (raw - ours * other_sums - self.sums * theirs) / self.sizes + ours * theirs
        return raw.sum(0) - raw - rest * ours * theirs, check
