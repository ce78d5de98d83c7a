"""The support vector machine baseline."""

from itertools import combinations
from typing import Self

import torch
from torch import Tensor

from protnn import limits
from protnn.errors import InputError, check_positive
from protnn.functional.svm import Kernel, Machine, fit_exact, fit_low_rank
from protnn.functional.svm_dual import Problem
from protnn.functional.team import ALONE, Team
from protnn.nn.base import Module, in_pieces, seeded
from protnn.nn.checks import ClassWeight, as_targets, check_features, check_samples, sample_weights

_KERNEL_VALUES_AT_ONCE = 1 << 17


class SVM(Module):
    """A soft-margin support vector machine, trained on the device it is on.

    `C`, `gamma` (None for "scale"), `degree` and `coef0` mean what they do in scikit-learn's `SVC`, and
    `gamma_factor` multiplies `gamma`. Up to `exact_up_to` samples the solution is exact, and a linear kernel's
    always is; larger sets use a kernel approximation of the given `rank`. Classes meet one against one. With
    `regression`, each output is an `epsilon`-insensitive regression.

    Calling it gives `(..., out_features)`: scores whose largest names the class, or regression values.

    >>> x = torch.tensor([[0.0], [1.0], [3.0], [4.0]])
    >>> svm = SVM(1, 2, kernel="linear", C=100).fit(x, torch.tensor([0, 0, 1, 1]))
    >>> svm.decisions(x).round(decimals=2).flatten().tolist()
    [-2.0, -1.0, 1.0, 2.0]
    """

    name = "svm"
    grown_by_fitting = ("vectors", "coefficients")
    vectors: Tensor
    coefficients: Tensor
    intercepts: Tensor
    gamma: Tensor
    sharpness: Tensor

    def __init__(
        self,
        in_features: int,
        out_features: int,
        kernel: str = "gaussian",
        *,
        C: float = 1.0,
        gamma: float | None = None,
        gamma_factor: float = 1.0,
        degree: int = 3,
        coef0: float = 0.0,
        regression: bool = False,
        epsilon: float = 0.1,
        exact_up_to: int = 25_000,
        rank: int = 1024,
    ) -> None:
        check_positive(
            in_features=in_features,
            C=C,
            degree=degree,
            rank=rank,
            gamma=gamma_factor * (1 if gamma is None else gamma),
        )
        limits.check_limit("the SVM", out_features, limits.SVM_OUTPUTS, "classes or outputs")
        if out_features < (1 if regression else 2):
            raise InputError("an SVM needs two or more classes, or regression=True")
        super().__init__(
            in_features=in_features,
            out_features=out_features,
            kernel=Kernel(kernel).name,
            C=C,
            gamma=gamma,
            gamma_factor=gamma_factor,
            degree=degree,
            coef0=coef0,
            regression=regression,
            epsilon=epsilon,
            exact_up_to=exact_up_to,
            rank=rank,
        )
        self.in_features, self.out_features, self.regression = in_features, out_features, regression
        self.pairs = list(combinations(range(out_features), 2))
        machines = out_features if regression else len(self.pairs)
        # Approximate machines have large coefficients of both signs, which float32 would not cancel.
        self.register_buffer("vectors", torch.empty(0, in_features, dtype=torch.float64))
        self.register_buffer("coefficients", torch.empty(0, machines, dtype=torch.float64))
        self.register_buffer("intercepts", torch.zeros(machines, dtype=torch.float64))
        self.register_buffer("gamma", torch.ones((), dtype=torch.float64))
        self.register_buffer("sharpness", torch.ones(()))

    def decisions(self, x: Tensor) -> Tensor:
        """One column for each of `pairs`, positive for the pair's second class."""
        check_features(x, self.in_features)
        kernel, vectors = self._kernel(), self.vectors.double()
        budget = _KERNEL_VALUES_AT_ONCE * (1 if x.is_cpu else 256)
        pieces = in_pieces(x.reshape(-1, self.in_features), max(64, budget // max(1, len(vectors))))
        values = torch.cat([kernel(rows.double(), vectors) @ self.coefficients.double() for rows in pieces])
        values = (values + self.intercepts).to(torch.promote_types(x.dtype, torch.float32))
        return values.view(*x.shape[:-1], self.intercepts.shape[0])

    def forward(self, x: Tensor) -> Tensor:
        decisions = self.decisions(x)
        if self.regression:
            return decisions
        if self.out_features == 2:
            return torch.cat([-decisions, decisions], -1)
        first, second = torch.tensor(self.pairs, device=x.device).T
        blank = decisions.new_zeros(*x.shape[:-1], self.out_features)
        wins = (decisions > 0).to(blank.dtype)
        votes = blank.index_add(-1, second, wins).index_add(-1, first, 1 - wins)
        classes = torch.arange(self.out_features, device=x.device)
        signs = (second[:, None] == classes).to(blank.dtype) - (first[:, None] == classes).to(blank.dtype)
        margin = (decisions[..., None] * signs).sum(-2)
        return votes + margin / (3 * (margin.abs() + 1))  # too small to outweigh a vote

    def probabilities(self, x: Tensor) -> Tensor:
        """A softmax of the scores, so it agrees with them on the class."""
        return (self.sharpness * self(x)).softmax(-1)

    @torch.no_grad()
    def fit(
        self,
        x: Tensor,
        y: Tensor,
        *,
        class_weight: ClassWeight = None,
        seed: int | None = None,
        team: Team = ALONE,
    ) -> Self:
        """Train on class indices `(samples,)`, or with `regression` on values `(samples, out_features)`.

        The processes of a `team` pass the same data and seed. They share out a linear or approximate kernel.
        """
        check_samples(x, self.in_features)
        x = x.to(self.vectors.device).double()
        targets = as_targets(y, len(x), self.out_features).to(x)
        weights = sample_weights(targets, class_weight)
        problems = self._problems(targets, self.options["C"] * weights)
        self.gamma.fill_(self.options["gamma"] or 1 / (self.in_features * float(x.var(correction=0)) or 1))
        self.gamma *= self.options["gamma_factor"]
        generator = seeded(seed)
        machines = [self._train(x[rows], problem, generator, team) for rows, problem in problems]

        # Machines share many of their vectors, and the kernel need see each only once.
        self.vectors, places = torch.cat([m.vectors for m in machines]).unique(dim=0, return_inverse=True)
        spread = torch.block_diag(*(machine.coefficients[:, None] for machine in machines))
        self.coefficients = x.new_zeros(len(self.vectors), len(machines)).index_put_((places,), spread, True)
        self.intercepts = torch.stack([machine.intercept for machine in machines])
        if not self.regression:
            rows = torch.randperm(len(x), generator=generator)[:2000].to(x.device)
            self._calibrate(self(x[rows]), targets[rows], weights[rows])
        return self

    def _kernel(self) -> Kernel:
        return Kernel(
            self.options["kernel"], self.gamma.double(), self.options["degree"], self.options["coef0"]
        )

    def _problems(self, targets: Tensor, costs: Tensor) -> list[tuple[Tensor | slice, Problem]]:
        if self.regression:
            return [
                (slice(None), Problem(column, -costs, costs, self.options["epsilon"])) for column in targets.T
            ]
        labels = targets.argmax(1)
        if len(absent := (labels.bincount(minlength=self.out_features) == 0).nonzero()):
            raise InputError(f"class {int(absent[0])} has no training sample")
        problems: list[tuple[Tensor | slice, Problem]] = []
        for first, second in self.pairs:
            rows = (labels == first) | (labels == second)
            signs = 2 * (labels[rows] == second).double() - 1
            bounds = signs * costs[rows]
            problems.append((rows, Problem(signs, bounds.clamp(max=0), bounds.clamp(min=0))))
        return problems

    def _train(self, x: Tensor, problem: Problem, generator: torch.Generator | None, team: Team) -> Machine:
        kernel = self._kernel()
        if kernel.name == "linear" or len(x) <= self.options["exact_up_to"]:
            return fit_exact(x, problem, kernel, team)
        return fit_low_rank(x, problem, kernel, self.options["rank"], generator, team)

    def _calibrate(self, scores: Tensor, targets: Tensor, weights: Tensor) -> None:
        """Pick the softmax's sharpness by likelihood, with targets softened as Platt's are."""
        softened = (targets + 1 / len(targets)) * weights[:, None]
        candidates = torch.logspace(-1, 1.3, 47, device=scores.device)
        likelihoods = [(softened * (candidate * scores).log_softmax(1)).sum() for candidate in candidates]
        self.sharpness.copy_(candidates[torch.stack(likelihoods).argmax()])
