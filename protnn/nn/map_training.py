"""Training a map, in steps that a plain loop and a Lightning module can both drive."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from protnn import functional
from protnn.errors import InputError, check_choice, check_positive
from protnn.functional.maps import stencil
from protnn.functional.team import ALONE, Team
from protnn.kernels import nearest_each, sum_by_winner, update_online
from protnn.kernels.updates import Lesson
from protnn.nn.base import seeded
from protnn.nn.checks import ClassWeight, as_targets, check_samples, check_weightable, class_weights

if TYPE_CHECKING:
    from protnn.nn.cpnn import GrossbergLayer
    from protnn.nn.kohonen import KohonenLayer

Samples = tuple[Tensor, Tensor]
"""Valid, embedded features and targets on the map's device. A map without outputs has targets of no columns."""

_SURVEY_ROWS = 2048
_VALUES_AT_ONCE = 1 << 22


@dataclass(frozen=True)
class MapSettings:
    """The keywords of `fit`.

    epochs: passes over the data.
    mode: "batch" updates once an epoch from accumulated sums; "online" is the paper's sample-by-sample rule.
    neighbourhood: "gaussian" (the batch default) or "triangular" (the online default, as in the paper).
    width: the first and last Gaussian deviation, which falls geometrically (default: a quarter of the longer
        side, down to 1 or a tenth of that side), or triangular radius, which falls evenly (default: the paper's).
    rate: the first and last learning rate of online training.
    init: "pca" lays the map over the two main axes, "sample" draws samples, "random" draws uniformly within
        the data's range, and "keep" goes on from the present weights.
    supervision: "none"; "skn" joins a scaled target to each sample; "xyf" mixes the distance between
        features with the distance between targets, whose part doubles in the course of training.
    target_share: the targets' (final) share of the joint squared distance under supervision.
    class_weight: None, "balanced" or a weight for each class.
    shuffle: whether online training shuffles the samples in each epoch (of a stream: within each batch).
    seed: None draws from torch's global generator.
    """

    epochs: int = 10
    mode: str = "batch"
    neighbourhood: str | None = None
    width: Sequence[float] | None = None
    rate: Sequence[float] = (0.9, 0.01)
    init: str = "pca"
    supervision: str = "none"
    target_share: float = 0.15
    class_weight: ClassWeight = None
    shuffle: bool = True
    seed: int | None = None

    def __post_init__(self) -> None:
        check_positive(epochs=self.epochs)
        check_choice("mode", self.mode, ("batch", "online"))
        check_choice("neighbourhood", self.shape, ("gaussian", "triangular"))
        check_choice("init", self.init, ("pca", "sample", "random", "keep"))
        check_choice("supervision", self.supervision, ("none", "skn", "xyf"))
        if not _is_pair(self.rate, 0, 1):
            raise InputError(f"rate is a first and a last value between 0 and 1, not {self.rate!r}")
        if self.width is not None and not _is_pair(self.width, 1e-6 * (self.shape == "gaussian"), 1e9):
            raise InputError(f"width is a first and a last positive value, not {self.width!r}")
        if not 0 <= self.target_share < 1:
            raise InputError(f"target_share is at least 0 and below 1, not {self.target_share!r}")

    @property
    def shape(self) -> str:
        return self.neighbourhood or ("triangular" if self.mode == "online" else "gaussian")

    def schedule(self, epoch: int, side: int) -> tuple[float, float, float]:
        """The learning rate, the neighbourhood's width and the targets' share in a 0-based epoch."""
        rate, radius = functional.paper_schedule(epoch, self.epochs, side, (self.rate[0], self.rate[1]))
        progress = epoch / max(1, self.epochs - 1)
        first, last = self.width or (side / 4, min(1.0, side / 10))
        if self.shape == "gaussian":
            width = first * (last / first) ** progress
        else:
            width = radius if self.width is None else first + (last - first) * progress
        shares = {"none": 0.0, "skn": 1.0, "xyf": (1 + progress) / 2}
        return rate, width, self.target_share * shares[self.supervision]


def _is_pair(values: object, lowest: float, highest: float) -> bool:
    return isinstance(values, Sequence) and len(values) == 2 and all(lowest <= v <= highest for v in values)


def _join(features: Tensor, targets: Tensor) -> Tensor:
    return torch.cat([features, targets], 1) if targets.shape[1] else features


class MapTraining:
    """`start` once; then in each epoch `begin_epoch`, `observe` for every batch, and `end_epoch`.

    In batch mode `observe` only adds to `sums`, so batches may come in any size and order. The processes of
    a `team` all `start` on the same data, and each then observes its own share.
    """

    def __init__(
        self,
        kohonen: "KohonenLayer",
        grossberg: "GrossbergLayer | None",
        settings: MapSettings,
        team: Team = ALONE,
    ) -> None:
        if grossberg is None and (settings.supervision != "none" or settings.class_weight is not None):
            raise InputError("supervision and class weights need targets; use CounterPropagation")
        self.kohonen, self.grossberg, self.settings = kohonen, grossberg, settings
        self.generator, self.team = seeded(settings.seed), team
        self._class_weights: Tensor | None = None
        self._spread_ratio = 0.0

    def run(self, data: Tensor | Iterable[Any], y: Tensor | None = None) -> None:
        if isinstance(data, Iterator):
            raise InputError(
                "an iterator can be read only once; pass a list, a DataLoader or another iterable"
            )
        # A tensor is checked once. A stream may differ from epoch to epoch, so it is checked as it passes.
        held = [self.check(data, y)] if isinstance(data, Tensor) else None

        def batches() -> Iterable[Samples]:
            return held or (self.check(*([item] if isinstance(item, Tensor) else item)) for item in data)

        self.start(batches())
        for epoch in range(self.settings.epochs):
            self.begin_epoch(epoch)
            for samples in batches():
                self.observe(samples)
            self.end_epoch()

    @staticmethod
    @torch.no_grad()
    def run_together(trainings: Sequence["MapTraining"], data: Sequence[Samples]) -> None:
        """`run` for many maps, whose searches or sample-by-sample epochs share one launch."""
        for training, samples in zip(trainings, data, strict=True):
            training.start([samples])
        for epoch in range(max(each.settings.epochs for each in trainings)):
            active = [pair for pair in zip(trainings, data, strict=True) if epoch < pair[0].settings.epochs]
            for training, _ in active:
                training.begin_epoch(epoch)
            if online := [pair for pair in active if pair[0].settings.mode == "online"]:
                orders = ((each, each._order(x), x, targets) for each, (x, targets) in online)
                tables = update_online([each._lesson(x[rows], y[rows]) for each, rows, x, y in orders])
                for (training, _), table in zip(online, tables, strict=True):
                    training._store(table)
            if batch := [pair for pair in active if pair[0].settings.mode == "batch"]:
                found = nearest_each([training._contest(*samples) for training, samples in batch])
                for (training, samples), winners in zip(batch, found, strict=True):
                    training._accumulate(*samples, winners)
                    training.end_epoch()

    def check(self, x: Tensor, y: Tensor | None = None) -> Samples:
        check_samples(x, self.kohonen.in_features)
        x = self.kohonen.embed(x.detach().to(self.kohonen.weight.device))
        if self.grossberg is None:
            return x, x[:, :0]
        if y is None:
            raise InputError("each batch must be a pair of features and targets")
        targets = as_targets(y, len(x), self.grossberg.out_features).detach().to(x)
        check_weightable(targets, self.settings.class_weight)
        return x, targets

    @torch.no_grad()
    def start(self, batches: Iterable[Samples]) -> None:
        """Go over the data once, to weigh the classes and place the neurons."""
        (x, targets), totals, count = self._survey(batches)
        if self.settings.class_weight is not None:
            self._class_weights = class_weights(self.settings.class_weight, totals)
            totals = totals * self._class_weights
            count = float(totals.sum())
        if self.settings.init != "keep":
            with torch.autocast(x.device.type, enabled=False):
                outputs = (totals / count).expand(self.kohonen.grid.size, -1)
                self._store(_join(self._starting_weights(x), outputs))
        if self.settings.supervision != "none":
            spreads = [float(part.double().var(0, correction=0).sum()) for part in (x, targets)]
            self._spread_ratio = spreads[0] / spreads[1] if spreads[1] else 0.0

    def begin_epoch(self, epoch: int) -> None:
        grid = self.kohonen.grid
        self._rate, self._width, share = self.settings.schedule(epoch, max(grid.rows, grid.columns))
        self._target_emphasis = self._spread_ratio * share / (1 - share)
        if self.settings.mode == "batch":
            columns = sum(table.shape[1] for table in self._tables) + 1
            self.sums = self.kohonen.weight.new_zeros(grid.size, columns, dtype=torch.float64)
        else:
            self._stencil = stencil(grid, self.settings.shape, self._width, self.kohonen.weight.device)

    @torch.no_grad()
    def observe(self, samples: Samples) -> None:
        x, targets = samples
        step = max(1, _VALUES_AT_ONCE * (1 if x.is_cpu else 16) // x.shape[1])
        if self.settings.mode == "batch":
            for piece in zip(x.split(step), targets.split(step), strict=True):
                self._accumulate(*piece, functional.nearest(*self._contest(*piece)))
            return
        for rows in self._order(x).split(step):
            self._store(update_online([self._lesson(x[rows], targets[rows])])[0])

    def _order(self, x: Tensor) -> Tensor:
        shuffle = self.settings.shuffle
        order = torch.randperm(len(x), generator=self.generator) if shuffle else torch.arange(len(x))
        return order.to(x.device, non_blocking=True)

    @torch.no_grad()
    def end_epoch(self, rate: float | None = None) -> None:
        if self.settings.mode == "batch":
            shape, previous = (self.kohonen.grid, self.settings.shape, self._width), self._table
            self._store(functional.neighbourhood_means(self.team.add(self.sums), previous, *shape, rate))

    def nudge(self, samples: Samples) -> None:
        """A partial batch update from these samples alone, which needs no `start`."""
        self.begin_epoch(0)
        self.observe(samples)
        self.end_epoch(self._rate)

    @property
    def _table(self) -> Tensor:
        return _join(self.kohonen.codebook, self._outputs)

    @property
    def _outputs(self) -> Tensor:
        return self.kohonen.weight[:, :0] if self.grossberg is None else self.grossberg.weight

    @property
    def _tables(self) -> list[Tensor]:
        """What a neuron holds, in the order of an embedded sample joined to its target."""
        return [self.kohonen.weight, self.kohonen.coordinates, self._outputs]

    def _store(self, joined: Tensor) -> None:
        widths = [table.shape[1] for table in self._tables]
        for table, columns in zip(self._tables, joined.split(widths, 1), strict=True):
            table.copy_(columns)

    def _contest(self, x: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """The samples and the neurons, in the space where their winners are sought."""
        if scale := self._target_emphasis**0.5:
            return _join(x, scale * targets), _join(self.kohonen.codebook, scale * self._outputs)
        return x, self.kohonen.codebook

    def _accumulate(self, x: Tensor, targets: Tensor, winners: Tensor) -> None:
        weights = None if self._class_weights is None else targets.double() @ self._class_weights
        sum_by_winner(_join(x, targets), winners, weights, self.sums)

    def _lesson(self, x: Tensor, targets: Tensor) -> Lesson:
        emphasis = x.new_ones(x.shape[1] + targets.shape[1])
        emphasis[x.shape[1] :] = self._target_emphasis
        strengths = torch.full((len(x),), self._rate, dtype=torch.float64, device=x.device)
        if self._class_weights is not None:
            strengths *= targets.double() @ (self._class_weights / self._class_weights.max())
        return Lesson(self._table, _join(x, targets), strengths, emphasis, self._stencil)

    def _survey(self, batches: Iterable[Samples]) -> tuple[Samples, Tensor, float]:
        """An even random draw of the samples, the sum of all targets, and the number of samples."""
        wanted = max(_SURVEY_ROWS, self.kohonen.grid.size * (self.settings.init == "sample"))
        keys, count = torch.empty(0), 0
        kept_x, kept_targets = self.kohonen.codebook[:0], self._outputs[:0]
        totals = self._outputs.new_zeros(self._outputs.shape[1], dtype=torch.float64)
        for x, targets in batches:
            totals += targets.sum(0, dtype=torch.float64)
            count += len(x)
            new_keys, rows = torch.rand(len(x), generator=self.generator).topk(min(wanted, len(x)))
            keys, kept = torch.cat([keys, new_keys]).topk(min(wanted, len(keys) + len(rows)))
            kept_x, kept_targets = (
                torch.cat([kept_x, x[rows]])[kept],
                torch.cat([kept_targets, targets[rows]])[kept],
            )
        if not count:
            raise InputError("the data holds no samples")
        return (kept_x, kept_targets), totals, count

    def _starting_weights(self, x: Tensor) -> Tensor:
        grid = self.kohonen.grid
        if self.settings.init == "sample":
            return x[torch.arange(grid.size, device=x.device) % len(x)]
        if self.settings.init == "random":
            return x.amin(0).lerp(
                x.amax(0), torch.rand(grid.size, x.shape[1], generator=self.generator).to(x)
            )
        axes, deviations = functional.principal_axes(x, 2, self.generator)
        positions = grid.positions().to(x)
        sheet = 2 * (positions - positions.mean(0)) / (positions.amax(0) / 2).clamp(min=0.5)
        if grid.rows > grid.columns:
            sheet = sheet.flip(1)  # the longer side follows the first axis
        return x.mean(0) + (sheet[:, : len(axes)] * deviations) @ axes
