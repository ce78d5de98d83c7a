"""Soft-margin support vector machines. Everything is float64, which autocast and TF32 leave alone."""

from dataclasses import dataclass

import torch
from torch import Tensor

from protnn.errors import check_choice
from protnn.functional.svm_dual import TOLERANCE, FactoredGram, FullGram, Problem, solve_dual
from protnn.functional.team import ALONE, Team


@dataclass  # torch 2.11 cannot compile a frozen one that checks itself
class Kernel:
    """`x.y`, `(gamma x.y + coef0) ** degree` or `exp(-gamma |x - y|^2)`."""

    name: str
    gamma: float | Tensor = 1.0
    degree: int = 3
    coef0: float = 0.0

    def __post_init__(self) -> None:
        check_choice("kernel", self.name, ("linear", "polynomial", "gaussian"))

    def __call__(self, left: Tensor, right: Tensor) -> Tensor:
        if self.name == "linear":
            return left @ right.T
        if self.name == "polynomial":
            return (self.gamma * left @ right.T).add_(self.coef0) ** self.degree
        left, right = left - right.mean(0), right - right.mean(0)
        # With the squared lengths as two more columns, one product gives the whole exponent.
        left = torch.cat([2 * left, -left.square().sum(1, True), -torch.ones_like(left[:, :1])], 1)
        right = torch.cat([right, torch.ones_like(right[:, :1]), right.square().sum(1, True)], 1)
        return (self.gamma * left @ right.T).exp_()


@dataclass(frozen=True)
class Machine:
    """The decision function `kernel(x, vectors) @ coefficients + intercept`."""

    vectors: Tensor
    coefficients: Tensor
    intercept: Tensor


def fit_exact(x: Tensor, problem: Problem, kernel: Kernel, team: Team = ALONE) -> Machine:
    """Train on the whole kernel matrix, or for a linear kernel on the samples themselves."""
    if kernel.name == "linear":
        centre = x.mean(0)
        dual, intercept = solve_dual(FactoredGram(x[team.share(len(x))] - centre, len(x), team), problem)
        normal = dual @ (x - centre)
        return Machine(normal[None], x.new_ones(1), intercept - normal @ centre)
    if x.is_cpu:
        from protnn.kernels.cpu import smo as smo_cpu

        shape = float(kernel.gamma), kernel.coef0, kernel.degree if kernel.name == "polynomial" else 0
        bounded_targets = problem.targets, problem.lower, problem.upper
        dual, intercept = smo_cpu.solve(x, bounded_targets, problem.epsilon, shape, TOLERANCE)
    else:
        dual, intercept = solve_dual(FullGram(kernel(x, x)), problem)
    return Machine(x[dual != 0], dual[dual != 0], intercept)


def fit_low_rank(
    x: Tensor,
    problem: Problem,
    kernel: Kernel,
    rank: int,
    generator: torch.Generator | None = None,
    team: Team = ALONE,
) -> Machine:
    """Train on a Nyström approximation of the kernel.

    The exact solution lies in the span of its support vectors, so a first machine of a quarter of the rank
    finds those, and the second takes its landmarks from among them.
    """
    order = torch.randperm(len(x), generator=generator).to(x.device)
    dual, own, start = x.new_zeros(len(x)), x[team.share(len(x))], None
    for size in (max(1, rank // 4), rank):
        order = order[(dual[order] == 0).byte().argsort(stable=True)]
        landmarks = x[order[:size]]
        inner = kernel(landmarks, landmarks)
        values, vectors = torch.linalg.eigh(inner)
        kept = values > 1e-10 * values[-1].abs()
        whitening = vectors[:, kept] / values[kept].sqrt()
        factor = x.new_empty(len(own), whitening.shape[1])
        for rows, out in zip(own.split(1024), factor.split(1024), strict=True):
            torch.mm(kernel(rows, landmarks), whitening, out=out)
        gram = FactoredGram(factor, len(x), team)
        dual, intercept = start = solve_dual(gram, problem, 0.1 if size < rank else 0.01, start)
    return Machine(landmarks, whitening @ gram.project(dual), intercept)
