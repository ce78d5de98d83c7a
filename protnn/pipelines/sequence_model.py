"""Trained models that give each sequence a class or a number."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from protnn.batch import SequenceBatch
from protnn.errors import InputError
from protnn.io import Record
from protnn.io.inputs import Sequences, as_records, in_chunks
from protnn.nn import MLP, SVM, ClusterMap, CounterPropagation, Encoder, KohonenLayer, Projection, Standardise
from protnn.nn.base import Module, scaled_to

Network = CounterPropagation | ClusterMap | MLP | SVM

_VALUES_AT_ONCE = 1 << 21


class SequencePredictor(Module):
    """Calling it gives the probabilities of `classes`; with no classes, one column of regression values.

    With two classes, the second is chosen when its probability exceeds `threshold`.
    """

    classes: list[str]
    threshold: float
    window: int | None
    features_used: int

    @property
    def mapper(self) -> "SequenceModel | None":
        """The model whose map `places` reads, if there is one."""
        raise NotImplementedError

    def decide(self, outputs: Tensor) -> Tensor:
        """Class indices from probabilities, or the regression values."""
        if not self.classes:
            return outputs[:, 0]
        return (outputs[:, 1] > self.threshold).long() if len(self.classes) == 2 else outputs.argmax(1)

    def answers(self, outputs: Tensor) -> list[Any]:
        decisions = self.decide(outputs).tolist()
        return [self.classes[index] for index in decisions] if self.classes else decisions

    def predict(self, sequences: Sequences, **rules: bool) -> list[Any]:
        """The name of each sequence's class, or its value. `rules` are `remove_gaps` and `allow_nucleotides`."""
        return self.answers(self._over(as_records(sequences, **rules), self))

    def predict_proba(self, sequences: Sequences, **rules: bool) -> Tensor:
        """`(sequences, classes)` on the CPU, in the order of `classes`."""
        if not self.classes:
            raise InputError("a regression model gives no probabilities; call predict")
        return self._over(as_records(sequences, **rules), self)

    def places(self, sequences: Sequences, **rules: bool) -> Tensor:
        """`(sequences, 2)`: the 0-based row and column of each sequence's winner on the map."""
        if self.mapper is None:
            raise InputError("only a CPNN or a map has places")
        return self._over(as_records(sequences, **rules), self.mapper.locate)

    def chunks(self, records: Iterable[Record]) -> Iterator[list[Record]]:
        return in_chunks(records, scaled_to(self.device, _VALUES_AT_ONCE, 100), self.features_used + 100)

    def _over(self, records: Iterable[Record], work: Callable[[SequenceBatch], Tensor]) -> Tensor:
        with self.predicting():
            batches = map(SequenceBatch.from_records, self.chunks(records))
            pieces = [work(batch.send(self.device)).cpu() for batch in batches]
            return torch.cat(pieces) if pieces else work(SequenceBatch.from_records([]).to(self.device)).cpu()


class SequenceModel(SequencePredictor):
    """An encoder, its scaling, perhaps a reduction, and a network.

    `window` is the length of the protein segments that it was trained on, if it was. With `in_context`, they were
    encoded within their proteins, so it can only scan whole ones.
    """

    name = "sequence_model"

    def __init__(
        self,
        encoder: Encoder,
        network: Network,
        classes: Sequence[str] = (),
        reduction: Projection | None = None,
        threshold: float = 0.5,
        window: int | None = None,
        in_context: bool = False,
    ) -> None:
        parts = {"encoder": encoder, "network": network, "reduction": reduction}
        super().__init__(
            **parts, classes=list(classes), threshold=threshold, window=window, in_context=in_context
        )
        self.encoder, self.scaling = encoder, Standardise(encoder.out_features)
        self.reduction, self.network = reduction, network
        self.target_scaling = None if classes else Standardise(1)
        self.classes, self.threshold, self.window = list(classes), threshold, window
        self.features_used, self.in_context = encoder.out_features, in_context

    @property
    def kohonen(self) -> KohonenLayer | None:
        return getattr(self.network, "kohonen", None)

    @property
    def mapper(self) -> "SequenceModel | None":
        return None if self.kohonen is None else self

    @property
    def feature_names(self) -> list[str]:
        """Of what the network reads."""
        return (self.reduction or self.encoder).feature_names

    def forward(self, batch: SequenceBatch) -> Tensor:
        if self.in_context:
            raise InputError(
                "this model reads windows within their proteins; use protnn predict or HelixScanner"
            )
        return self.from_features(self.encoder(batch))

    def prepare(self, features: Tensor) -> Tensor:
        """From the encoder's features to what the network reads."""
        scaled = self.scaling(features)
        return scaled if self.reduction is None else self.reduction(scaled)

    def from_features(self, features: Tensor) -> Tensor:
        if self.target_scaling is None:
            return self.network.probabilities(self.prepare(features))
        return self.target_scaling.undo(self.network(self.prepare(features)))

    def locate(self, batch: SequenceBatch) -> Tensor:
        assert self.kohonen is not None
        winners, columns = self.kohonen(self.prepare(self.encoder(batch))), self.kohonen.grid.columns
        return torch.stack([winners // columns, winners % columns], 1)


def temper(probabilities: Tensor, power: float) -> Tensor:
    """A power below 1 makes a model less sure, and changes none of its rankings."""
    return probabilities if power == 1 else (power * probabilities.clamp(min=1e-12).log()).softmax(-1)


class Committee(SequencePredictor):
    """The weighted mean of several models' outputs, each tempered by its power. Its map is that of its first CPNN."""

    name = "committee"

    def __init__(
        self, members: Sequence[SequenceModel], weights: Sequence[float], powers: Sequence[float]
    ) -> None:
        super().__init__(members=list(members), weights=list(weights), powers=list(powers))
        self.powers = list(powers)
        self.members: Any = nn.ModuleList(members)
        self.weights = [weight / sum(weights) for weight in weights]
        self.classes, self.threshold = members[0].classes, members[0].threshold
        self.window = members[0].window
        self.features_used = max(member.features_used for member in members)

    @property
    def mapper(self) -> SequenceModel | None:
        return next((member for member in self.members if member.mapper), None)

    def forward(self, batch: SequenceBatch) -> Tensor:
        votes = zip(self.weights, self.powers, self.members, strict=True)
        return torch.stack([weight * temper(member(batch), power) for weight, power, member in votes]).sum(0)
