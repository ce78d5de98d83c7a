"""A trained classifier of sequences."""

from collections.abc import Sequence
from itertools import islice

import torch
from torch import Tensor

from protnn.batch import SequenceBatch
from protnn.io.inputs import Sequences, as_records
from protnn.nn import MLP, SVM, CounterPropagation, Encoder, Standardise
from protnn.nn.base import Module

Network = CounterPropagation | MLP | SVM

_FEATURES_AT_ONCE = 1 << 22


class SequenceClassifier(Module):
    """An encoder, its scaling, a network and the names of the classes. Calling it gives probabilities.

    With two classes, the second is chosen when its probability exceeds `threshold`. `window` is the length
    of the protein segments it was trained on, if it was.
    """

    name = "classifier"

    def __init__(
        self,
        encoder: Encoder,
        network: Network,
        classes: Sequence[str],
        threshold: float = 0.5,
        window: int | None = None,
    ) -> None:
        super().__init__(
            encoder=encoder, network=network, classes=list(classes), threshold=threshold, window=window
        )
        self.encoder = encoder
        self.scaling = Standardise(encoder.out_features)
        self.network = network
        self.classes, self.threshold, self.window = list(classes), threshold, window

    def forward(self, batch: SequenceBatch) -> Tensor:
        return self.classify(self.encoder(batch))

    def classify(self, features: Tensor) -> Tensor:
        """Probabilities from the encoder's unscaled features."""
        return self.network.probabilities(self.scaling(features))

    def decide(self, probabilities: Tensor) -> Tensor:
        """Class indices from probabilities."""
        return (
            (probabilities[:, 1] > self.threshold).long()
            if len(self.classes) == 2
            else probabilities.argmax(1)
        )

    def predict_proba(self, sequences: Sequences) -> Tensor:
        """`(sequences, classes)` on the CPU, in the order of `classes`."""
        remaining = as_records(sequences)
        pieces = [torch.empty(0, len(self.classes))]
        with self.predicting():
            while chunk := list(islice(remaining, max(1, _FEATURES_AT_ONCE // self.encoder.out_features))):
                pieces.append(self(SequenceBatch.from_records(chunk).to(self.device)).cpu())
        return torch.cat(pieces)

    def predict(self, sequences: Sequences) -> list[str]:
        """The name of each sequence's class."""
        return [self.classes[index] for index in self.decide(self.predict_proba(sequences)).tolist()]
