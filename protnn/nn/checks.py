"""Checks on features and targets, made before either can reach a model's weights."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from protnn.errors import InputError

ClassWeight = str | Sequence[float] | Tensor | None
"""None, "balanced", or one weight for each class."""


def check_features(x: Tensor, in_features: int, finite: bool = True) -> None:
    if not isinstance(x, Tensor):
        raise InputError(f"features must be a tensor, not a {type(x).__name__}; try torch.as_tensor")
    if x.ndim == 0 or x.shape[-1] != in_features:
        raise InputError(f"expected {in_features} features in the last dimension, got shape {tuple(x.shape)}")
    if finite:
        check_finite(x, "features")


def check_finite(values: Tensor, what: str) -> None:
    if torch.compiler.is_compiling() or not values.is_floating_point():
        return  # a traced graph cannot branch on values
    values = values.detach()
    # A sum needs no mask as large as the data, and is finite unless a term is not, or it overflows.
    if not math.isfinite(values.sum()) and not all(map(math.isfinite, values.aminmax())):
        raise InputError(f"the {what} hold NaN or infinity; remove or replace those values")


def check_samples(x: Tensor, in_features: int) -> None:
    check_features(x, in_features)
    if x.ndim != 2 or not len(x):
        raise InputError(f"expected (samples, {in_features}) with at least one sample, got {tuple(x.shape)}")


def holds_classes(y: Tensor, out_features: int) -> bool:
    """A vector for several outputs lists classes; a matrix, or a vector for one output, lists values."""
    return y.ndim == 1 and out_features > 1


def as_targets(y: Tensor, samples: int, out_features: int) -> Tensor:
    """`(samples, out_features)`: one-hot rows for class indices, and otherwise the values themselves."""
    if not isinstance(y, Tensor):
        raise InputError(f"targets must be a tensor, not a {type(y).__name__}; try torch.as_tensor")
    if y.shape not in ((samples,), (samples, out_features)):
        raise InputError(
            f"expected targets of shape ({samples},) or {samples, out_features}, got {tuple(y.shape)}"
        )
    check_finite(y, "targets")
    if not holds_classes(y, out_features):
        return y.reshape(samples, out_features)
    matches = y[:, None] == torch.arange(out_features, device=y.device)
    if not matches.any(1).all():
        raise InputError(f"class indices must be whole numbers from 0 to {out_features - 1}")
    return matches.float()


def class_weights(class_weight: ClassWeight, counts: Tensor) -> Tensor:
    """One float64 weight for each class, given how many samples each has."""
    counts = counts.double()
    if class_weight is None:
        return torch.ones_like(counts)
    if isinstance(class_weight, str):
        if class_weight != "balanced":
            raise InputError(
                f"class_weight is None, 'balanced' or a number for each class, not {class_weight!r}"
            )
        return torch.where(counts > 0, counts.sum() / (counts.count_nonzero() * counts), 0)
    weights = torch.as_tensor(class_weight).to(counts)
    if weights.shape != counts.shape or not (weights.isfinite() & (weights > 0)).all():
        raise InputError(f"class_weight needs {len(counts)} positive numbers, not {weights.tolist()}")
    return weights


def check_weightable(targets: Tensor, class_weight: ClassWeight) -> None:
    if class_weight is not None and not is_membership(targets):
        raise InputError("class_weight applies to classes, and these targets are regression values")


def is_membership(targets: Tensor) -> bool:
    """Whether each row spreads one unit over several classes."""
    return targets.shape[1] > 1 and bool((targets >= 0).all() & ((targets.sum(1) - 1).abs() < 1e-3).all())


def sample_weights(targets: Tensor, class_weight: ClassWeight) -> Tensor:
    check_weightable(targets, class_weight)
    if class_weight is None:
        return torch.ones(len(targets), dtype=torch.float64, device=targets.device)
    return targets.double() @ class_weights(class_weight, targets.double().sum(0))
