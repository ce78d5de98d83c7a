"""The counter-propagation network: a Kohonen layer finds the winner, a Grossberg layer gives its answer."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import torch
from torch import Tensor, nn

from protnn import functional
from protnn.errors import InputError, check_choice, check_positive
from protnn.functional.team import Team
from protnn.kernels import sum_by_winner
from protnn.nn.base import Module
from protnn.nn.checks import ClassWeight, as_targets, check_features, check_samples, sample_weights
from protnn.nn.kohonen import KohonenLayer
from protnn.nn.map_training import MapSettings, MapTraining


class GrossbergLayer(Module):
    """One output vector for each neuron. Calling it looks up the winners' rows of `weight`.

    >>> layer = GrossbergLayer(3, 2).fit(torch.tensor([0, 0, 1, 1]), torch.tensor([0, 1, 1, 1]))
    >>> layer(torch.tensor([0, 1, 2])).tolist()
    [[0.5, 0.5], [0.0, 1.0], [0.25, 0.75]]
    """

    def __init__(self, neurons: int, out_features: int) -> None:
        check_positive(neurons=neurons, out_features=out_features)
        super().__init__(neurons=neurons, out_features=out_features)
        self.out_features = out_features
        self.weight = nn.Parameter(torch.full((neurons, out_features), 1 / out_features), requires_grad=False)

    def forward(self, winners: Tensor) -> Tensor:
        return nn.functional.embedding(winners, self.weight)

    @torch.no_grad()
    def fit(self, winners: Tensor, y: Tensor, *, class_weight: ClassWeight = None) -> Self:
        """Give each neuron the mean target of the samples it won, or of all samples if it won none."""
        neurons = len(self.weight)
        if winners.ndim != 1 or not len(winners) or winners.min() < 0 or winners.max() >= neurons:
            raise InputError(f"winners must be a vector of neuron indices from 0 to {neurons - 1}")
        targets = as_targets(y, len(winners), self.out_features)
        sums = self.weight.new_zeros(neurons, self.out_features + 1, dtype=torch.float64)
        sum_by_winner(targets, winners.long(), sample_weights(targets, class_weight), sums)
        sums = torch.where(sums[:, -1:] > 0, sums, sums.sum(0))
        self.weight.copy_(sums[:, :-1] / sums[:, -1:])
        return self


class CounterPropagation(Module):
    """Zupan and Novič's network. Calling it gives the winner's output: class shares, or regression values.

    In training mode it passes gradients to its input, and with `trainable` to its own weights, through a softmax
    over the neurons; see `functional.soft_winners` for `temperature`. With the default `winner` the output is still
    the hard winner's; with "soft" it is the softmax's mixture. In evaluation mode the winner is always hard.

    >>> x = torch.randn(400, 2, generator=torch.Generator().manual_seed(0))
    >>> y = (x[:, 0] > 0).long()
    >>> cpnn = CounterPropagation(2, 2, grid=(8, 8)).fit(x, y, epochs=10, seed=0)
    >>> cpnn(torch.tensor([[-1.0, 0.0], [1.0, 0.0]])).argmax(1).tolist()
    [0, 1]
    """

    name = "cpnn"

    def __init__(
        self,
        in_features: int,
        out_features: int,
        grid: Sequence[int] = (40, 40),
        *,
        layout: str = "rectangular",
        toroidal: bool = False,
        winner: str = "straight_through",
        temperature: float = 0.2,
        trainable: bool = False,
    ) -> None:
        check_choice("winner", winner, ("straight_through", "soft"))
        check_positive(temperature=temperature)
        kohonen = KohonenLayer(in_features, grid, layout=layout, toroidal=toroidal)
        gradients = {"winner": winner, "temperature": temperature, "trainable": trainable}
        super().__init__(**kohonen.options, out_features=out_features, **gradients)
        self.winner, self.temperature = winner, temperature
        self.in_features, self.out_features = in_features, out_features
        self.kohonen = kohonen
        self.grossberg = GrossbergLayer(kohonen.grid.size, out_features)
        self.requires_grad_(trainable)
        if trainable:  # neurons that all answer alike would give the layers before them no gradient
            self.grossberg.weight.data += 0.1 * torch.randn_like(self.grossberg.weight)

    def forward(self, x: Tensor) -> Tensor:
        """`(..., in_features)` to `(..., out_features)`."""
        check_features(x, self.in_features, finite=False)
        learning = torch.is_grad_enabled() and (x.requires_grad or self.grossberg.weight.requires_grad)
        if not (self.training and (learning or self.winner == "soft")):
            return self.grossberg(self.kohonen(x))
        layer, rows = self.kohonen, x.reshape(-1, self.in_features)
        shares = functional.soft_winners(layer.embed(rows), layer.codebook, self.temperature)
        # The copy lets `organise` change the weights before the backward pass.
        soft = (shares @ self.grossberg.weight.to(shares.dtype, copy=True)).view(
            *x.shape[:-1], self.out_features
        )
        return soft if self.winner == "soft" else self.grossberg(layer(x)).detach() + (soft - soft.detach())

    def winners(self, x: Tensor) -> Tensor:
        """`(..., in_features)` to neuron indices `(...)`."""
        return self.kohonen(x)

    def probabilities(self, x: Tensor) -> Tensor:
        return self(x)

    def fit(self, x: Tensor | Iterable[Sequence[Tensor]], y: Tensor | None = None, **settings: Any) -> Self:
        """Train both layers. `MapSettings` lists the keywords.

        `y` holds class indices `(samples,)` or target values `(samples, out_features)`. For data larger than
        memory, pass instead a source of `(x, y)` batches that can be gone over repeatedly, like a DataLoader.
        """
        if isinstance(x, Tensor) == (y is None):
            raise InputError("fit takes the tensors x and y, or one source of (x, y) batches")
        MapTraining(self.kohonen, self.grossberg, MapSettings(**settings)).run(x, y)
        return self

    @torch.no_grad()
    def organise(self, x: Tensor, y: Tensor | None = None, *, rate: float = 0.1, width: float = 1.0) -> Self:
        """One step of self-organisation, for a map whose input keeps changing as earlier layers learn.

        Neurons go `rate` of the way to the mean of the samples won within a Gaussian `width` of them, and with
        `y` so do their outputs. In a distributed job every process must call it, and all keep the same map.
        """
        check_features(x, self.in_features)
        settings = MapSettings(epochs=1, width=(width, width), rate=(rate, rate))
        steps = MapTraining(
            self.kohonen, None if y is None else self.grossberg, settings, Team.of_all_processes()
        )
        targets = None if y is None else y.reshape(-1, *y.shape[x.ndim - 1 :])
        steps.nudge(steps.check(x.reshape(-1, self.in_features), targets))
        return self

    @torch.no_grad()
    def learn_metric(
        self,
        x: Tensor,
        y: Tensor,
        *,
        strength: float = 16.0,
        landmarks: int = 200,
        class_weight: ClassWeight = None,
    ) -> Self:
        """Stretch the map's distance along the directions in which `y` changes. Call `fit` afterwards.

        Left alone, a map spends its neurons on whatever varies most. The new directions carry `strength`
        times the total variance of `x`, and with no `landmarks` they are straight. See `LearnedMetric`.
        """
        check_samples(x, self.in_features)
        check_positive(strength=strength)
        layer = self.kohonen
        targets = as_targets(y, len(x), self.out_features).to(layer.weight.device)
        layer.metric.fit(
            x.to(targets.device), targets, sample_weights(targets, class_weight), strength, landmarks
        )
        layer.coordinates = layer.metric(layer.weight).to(layer.weight)
        return self


def fit_together(
    maps: Sequence[CounterPropagation | KohonenLayer],
    data: Sequence[Tensor | tuple[Tensor, Tensor]],
    settings: Sequence[MapSettings],
) -> None:
    """Train many small maps side by side, each as its own `fit` with the same seed would.

    They may differ in data, seed and settings. One map cannot fill a GPU, nor sample by sample use two cores.

    >>> maps, x = [KohonenLayer(3, (4, 4)) for _ in range(8)], torch.rand(100, 3)
    >>> fit_together(maps, [x] * 8, [MapSettings(mode="online", seed=seed) for seed in range(8)])
    >>> maps[5].weight.equal(KohonenLayer(3, (4, 4)).fit(x, mode="online", seed=5).weight)
    True
    """
    if not 0 < len(maps) == len(data) == len(settings):
        raise InputError("give one or more maps, with data and settings for each")
    trainings = [
        MapTraining(each, None, own)
        if isinstance(each, KohonenLayer)
        else MapTraining(each.kohonen, each.grossberg, own)
        for each, own in zip(maps, settings, strict=True)
    ]
    items = ([item] if isinstance(item, Tensor) else item for item in data)
    MapTraining.run_together(
        trainings, [each.check(*item) for each, item in zip(trainings, items, strict=True)]
    )
