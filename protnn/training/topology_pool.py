"""Which proteins a topology model may learn from."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from protnn.batch import SequenceBatch
from protnn.nn import ESM2
from protnn.training import datasets, homology
from protnn.training.datasets import Entry
from protnn.training.embedding_budget import EmbeddingBudget
from protnn.training.topology_data import Example, prepare, warn_of_misfits


class Pool:
    """The data set that is scored, and the extra sets that only help to train."""

    def __init__(self, data: Mapping[str, Any], extra_names: Sequence[str]) -> None:
        self.scored = datasets.load(data)
        self.extra = [entry for name in extra_names for entry in datasets.load({"name": name})]
        entries = self.scored + self.extra
        if self.extra:
            families = homology.clusters(_sequences(entries))
            entries = [replace(entry, family=str(n)) for entry, n in zip(entries, families, strict=True)]
        self.examples = prepare(entries)
        if data["name"] == "annotated":
            warn_of_misfits(self.scored, self.examples, data["path"])

    def embed(self, language_model: ESM2, budget: EmbeddingBudget | None, device: Any) -> None:
        """Keep the examples that the budget allows, each with its features. Every fold reuses them."""
        chosen = budget.choose(self.examples) if budget else self.examples
        batch = SequenceBatch.from_records([example.entry.protein for example in chosen if example])
        features = iter(language_model.embed(batch.to(device)))
        self.examples = [example and replace(example, features=next(features)) for example in chosen]

    def training(self, fold: int | None) -> list[Example]:
        """All but that fold, and but the extra proteins that are related to one in it."""
        barred = {index for index, entry in enumerate(self.scored) if entry.fold == fold}
        if barred and self.extra:
            barred |= {len(self.scored) + extra for scored, extra in self._relatives if scored in barred}
        return [example for index, example in enumerate(self.examples) if example and index not in barred]

    @cached_property
    def _relatives(self) -> homology.Pairs:
        return homology.related_pairs(_sequences(self.scored), _sequences(self.extra))


def _sequences(entries: Sequence[Entry]) -> list[str]:
    return [entry.protein.sequence for entry in entries]
