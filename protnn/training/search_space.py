"""The candidates that `experiment=auto` tries, and how each leads to the next."""

import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from protnn.errors import InputError, check_choice


@dataclass(frozen=True)
class Candidate:
    encoders: tuple[str, ...]
    model: str
    settings: tuple[tuple[str, Any], ...]


@dataclass(frozen=True)
class SearchSpace:
    """`settings[model][name]` is a list to choose from, or `{low, high}` to draw from on a log scale."""

    encoders: Sequence[str]
    models: Sequence[str]
    settings: Mapping[str, Mapping[str, Any]]

    def __post_init__(self) -> None:
        if not self.encoders or not self.models:
            raise InputError(
                "the search needs a model, and an encoder that gives one vector for each sequence"
            )
        for model in self.models:
            check_choice("model to search", model, self.settings)

    def middle(self, model: str) -> Candidate:
        """All encoders together, with the first or the middle value of each setting. It is hard to beat."""
        settings = (
            (
                name,
                _rounded((span["low"] * span["high"]) ** 0.5)
                if isinstance(span, Mapping)
                else _frozen(span[0]),
            )
            for name, span in self.settings[model].items()
        )
        return Candidate(tuple(sorted(self.encoders)), model, tuple(settings))

    def draw(self, rng: random.Random, model: str) -> Candidate:
        count = rng.randint(1, len(self.encoders))
        settings = tuple((name, _draw(rng, span)) for name, span in self.settings[model].items())
        return Candidate(tuple(sorted(rng.sample(list(self.encoders), count))), model, settings)

    def vary(self, rng: random.Random, parent: Candidate, other: Candidate) -> Candidate:
        """Change one or two things. An encoder that is added often comes from the `other` good candidate."""
        encoders, settings = set(parent.encoders), dict(parent.settings)
        for _ in range(rng.choice((1, 1, 2))):
            if settings and rng.random() < 0.45:
                name = rng.choice(list(settings))
                settings[name] = _draw(rng, self.settings[parent.model][name], settings[name])
                continue
            encoders ^= {rng.choice(rng.choice([self.encoders, other.encoders, parent.encoders]))}
        return Candidate(tuple(sorted(encoders or other.encoders)), parent.model, tuple(settings.items()))


def _draw(rng: random.Random, span: Any, near: Any = None) -> Any:
    if not isinstance(span, Mapping):
        return _frozen(rng.choice(span))
    low, high = math.log(span["low"]), math.log(span["high"])
    value = rng.uniform(low, high) if near is None else rng.gauss(math.log(near), (high - low) / 5)
    return _rounded(math.exp(min(max(value, low), high)))


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")


def _frozen(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value
