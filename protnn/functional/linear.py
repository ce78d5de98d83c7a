"""Directions in feature space: those of most variance, and those that tell the targets apart."""

import torch
from torch import Tensor

_MOST_WHITENED = 1500


def principal_axes(x: Tensor, count: int, generator: torch.Generator | None = None) -> tuple[Tensor, Tensor]:
    """The leading principal axes `(count, features)` and the standard deviation along each.

    Found by subspace iteration, which is exact up to `count + 18` features and close beyond.
    """
    centred = x - x.mean(0)
    centred /= (scale := centred.abs().max().clamp(min=torch.finfo(x.dtype).tiny))
    basis = torch.randn(x.shape[1], min(x.shape[1], count + 18), generator=generator).to(x)
    for _ in range(4):
        basis = torch.linalg.qr(centred.T @ (centred @ basis)).Q
    projected = centred @ basis
    variances, rotation = torch.linalg.eigh(projected.T @ projected / len(x))
    return (basis @ rotation).T.flip(0)[:count], scale * variances.flip(0)[:count].clamp(min=0).sqrt()


def discriminant_directions(
    x: Tensor, targets: Tensor, weights: Tensor, *, classify: bool, penalty: float = 1e-3
) -> Tensor:
    """The coefficients `(outputs, features)` of a ridge-penalised logistic or least-squares regression."""
    x, targets, weights = x.double(), targets.double(), (weights / weights.sum()).double()[:, None]
    design = torch.nn.functional.pad(x, (0, 1), value=1)
    centred = design[:, :-1].sub_(x[0])  # first by a row, so that a constant column is exactly 0
    spread = centred.sub_(centred.mean(0)).square().mean(0).sqrt()
    centred /= (spread := torch.where(spread > 0, spread, 1))
    if not classify:
        targets = (targets - targets.mean(0)) / targets.std(0, correction=0).clamp(min=1e-300)
    # The penalty grows as samples get few for the features, where an exact fit would follow the noise.
    penalty += 0.5 * x.shape[1] / len(x)
    # Alike columns, such as bumps, take L-BFGS hundreds of steps unless it works in whitened coordinates.
    whitening = _whitening(design, penalty * (5 if classify else 1))
    whitened = x.new_zeros(design.shape[1], targets.shape[1])

    def coefficients() -> Tensor:
        return whitened if whitening is None else whitening @ whitened

    def loss() -> float:
        current = coefficients()
        outputs, slopes = design @ current, current[:-1]
        if classify:
            error, gradient = -targets * outputs.log_softmax(1), outputs.softmax(1) - targets
        else:
            error, gradient = (outputs - targets).square() / 2, outputs - targets
        gradient = ((weights * gradient).T @ design).T.contiguous()
        gradient[:-1] += penalty * slopes
        whitened.grad = gradient if whitening is None else whitening.T @ gradient
        return float((weights * error).sum() + penalty * slopes.square().sum() / 2)

    torch.optim.LBFGS([whitened], max_iter=100, tolerance_grad=1e-5, line_search_fn="strong_wolfe").step(loss)
    return coefficients()[:-1].T / spread


def _whitening(design: Tensor, ridge: float) -> Tensor | None:
    """The inverse root of the ridged second moments, from a part of the rows. None if that costs too much."""
    columns = design.shape[1]
    if columns > min(_MOST_WHITENED, len(design)):
        return None
    rows, identity = design[:: max(1, len(design) // (10 * columns))], torch.eye(columns).to(design)
    root = torch.linalg.cholesky(rows.T @ rows / len(rows) + ridge * identity)
    return torch.linalg.solve_triangular(root.T, identity, upper=True)
