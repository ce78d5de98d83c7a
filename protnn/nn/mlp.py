"""The multilayer perceptron baseline."""

from collections.abc import Sequence
from itertools import pairwise

from torch import Tensor, nn

from protnn.nn.base import Module


class MLP(Module):
    """Fully connected layers with ReLU and dropout. Calling it gives logits, or regression values."""

    name = "mlp"

    def __init__(
        self, in_features: int, out_features: int, hidden: Sequence[int] = (64,), dropout: float = 0.1
    ) -> None:
        super().__init__(
            in_features=in_features, out_features=out_features, hidden=list(hidden), dropout=dropout
        )
        self.in_features, self.out_features = in_features, out_features
        widths = [in_features, *hidden]
        self.layers = nn.Sequential()
        for inputs, outputs in pairwise(widths):
            self.layers.extend([nn.Linear(inputs, outputs), nn.ReLU(), nn.Dropout(dropout)])
        self.layers.append(nn.Linear(widths[-1], out_features))

    def forward(self, x: Tensor) -> Tensor:
        return self.layers(x)

    def probabilities(self, x: Tensor) -> Tensor:
        return self(x).softmax(-1)
