"""An SVM's dual problem, solved with tensor operations on any device.

The solver takes proximal steps, each by Newton's method. Only the samples on the margin enter a Newton
system, so a step costs little more than one product with the kernel matrix.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from protnn.functional.team import ALONE, Team

TOLERANCE = 1e-3  # on the margin, as in LIBSVM


@dataclass(frozen=True)
class Problem:
    """Minimise `b'Kb / 2 - targets'b + epsilon |b|` with `lower <= b <= upper` and `sum(b) = 0`."""

    targets: Tensor
    lower: Tensor
    upper: Tensor
    epsilon: float = 0.0


class FullGram:
    def __init__(self, matrix: Tensor) -> None:
        self.matrix, self.scale = matrix, float(matrix.diagonal().abs().mean()) or 1.0

    def times(self, vector: Tensor) -> Tensor:
        used = vector.nonzero()[:, 0]
        return vector[used] @ self.matrix[used] if 3 * len(used) < len(vector) else self.matrix @ vector

    def solve(self, rows: Tensor, right: Tensor, ridge: float) -> Tensor:
        return _solve_ridged(self.matrix[rows[:, None], rows], right, ridge)


class FactoredGram:
    """The matrix `factor @ factor.T`, never formed. Each process of a `team` holds its share of the `count` rows."""

    def __init__(self, factor: Tensor, count: int, team: Team = ALONE) -> None:
        self.factor, self.count, self.team, self.own = factor, count, team, team.share(count)
        self.scale = float(team.add(factor.norm() ** 2) / count) or 1.0

    def project(self, vector: Tensor) -> Tensor:
        """`vector @ factor`."""
        vector = vector[self.own]
        used = vector.nonzero()[:, 0]
        few = 3 * len(used) < len(vector)
        return self.team.add(vector[used] @ self.factor[used] if few else vector @ self.factor)

    def times(self, vector: Tensor) -> Tensor:
        return self.team.join(self.factor @ self.project(vector), self.count)

    def solve(self, rows: Tensor, right: Tensor, ridge: float) -> Tensor:
        held = (rows >= self.own.start) & (rows < self.own.stop)
        factor = self.factor[rows[held] - self.own.start]

        def of_all_rows(part: Tensor) -> Tensor:
            return self.team.add(part.new_zeros(len(rows), part.shape[1]).index_put_((held,), part))

        if len(rows) <= factor.shape[1]:
            factor = of_all_rows(factor)
            return _solve_ridged(factor @ factor.T, right, ridge)
        inner = _solve_ridged(self.team.add(factor.T @ factor), self.team.add(factor.T @ right[held]), ridge)
        return (right - of_all_rows(factor @ inner)) / ridge


def _solve_ridged(matrix: Tensor, right: Tensor, ridge: float) -> Tensor:
    matrix.diagonal().add_(ridge)
    root, failed = torch.linalg.cholesky_ex(matrix)
    # A polynomial kernel with a negative coef0 need not be positive definite.
    return torch.linalg.solve(matrix, right) if failed else torch.cholesky_solve(right, root)


def solve_dual(
    gram: FullGram | FactoredGram,
    problem: Problem,
    tolerance: float = TOLERANCE,
    start: tuple[Tensor, Tensor] | None = None,
) -> tuple[Tensor, Tensor]:
    """The dual coefficients and the intercept. `start` gives those of a like problem."""
    anchor, coefficients, fitted = problem.targets.new_zeros(3, len(problem.targets))
    intercept = fitted.new_zeros(())
    stride = min(float((problem.upper - problem.lower).median()), 10 / gram.scale)
    if start is not None:  # short strides move the most rows, and only serve to come this near
        coefficients, intercept = start
        anchor, fitted, stride = coefficients, gram.times(coefficients), 10 * stride

    def respond(decisions: Tensor) -> Tensor:
        """The dual that the decision values call for, one proximal step from the anchor, before clipping."""
        free = anchor + stride * (problem.targets - decisions)
        return torch.nn.functional.softshrink(free, stride * problem.epsilon) if problem.epsilon else free

    def slope(change: Tensor, effect: Tensor, shift: Tensor, step: float) -> float:
        moved = effect + shift
        dual = respond(fitted + intercept + step * moved).clamp(problem.lower, problem.upper)
        return float(effect @ (coefficients + step * change) - moved @ dual)

    for _ in range(60):
        for _ in range(50):
            wanted = respond(fitted + intercept)
            dual = wanted.clamp(problem.lower, problem.upper)
            moving = (wanted > problem.lower) & (wanted < problem.upper) & (wanted != 0)
            rows = moving.nonzero()[:, 0]
            change = dual - coefficients
            effect = gram.times(change)
            error = max(float(effect.abs().max()), abs(float(dual.sum())) * gram.scale)
            if error < max(tolerance, float((dual - anchor).abs().max()) / stride) / 4:
                break
            # Newton's step for the moving coefficients and the intercept; the rest go to their bounds.
            solved = gram.solve(
                rows, torch.stack([effect[rows], torch.ones_like(effect[rows])], 1), 1 / stride
            )
            shift = (dual.sum() - solved[:, 0].sum()) / (solved[:, 1].sum() + 1e-3 / gram.scale)
            correction = torch.zeros_like(change).index_put_((rows,), solved[:, 0] + shift * solved[:, 1])
            change -= correction
            effect -= gram.times(correction)

            step = _zero_crossing(partial(slope, change, effect, shift))
            coefficients = coefficients + step * change
            fitted = fitted + step * effect
            intercept = intercept + step * shift
        violation = float((dual - anchor).abs().max()) / stride
        anchor = dual
        if max(violation, error) < tolerance:
            break
        stride *= 5
    return anchor, intercept


def _zero_crossing(slope: Callable[[float], float]) -> float:
    """Where a rising function crosses zero between 0 and 1, roughly; 1 if it never does."""
    low, high, at_low, at_high = 0.0, 1.0, slope(0.0), slope(1.0)
    if at_high <= 0 or at_low >= 0:
        return 1.0
    enough = -0.1 * at_low
    for _ in range(40):
        share = max(0.1, min(0.9, at_low / (at_low - at_high)))
        step = low + share * (high - low)
        if abs(value := slope(step)) < enough:
            break
        low, at_low, high, at_high = (step, value, high, at_high) if value < 0 else (low, at_low, step, value)
    return step
