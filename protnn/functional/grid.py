"""Where a map's neurons lie, and how far apart."""

from dataclasses import dataclass
from numbers import Integral

import torch
from torch import Tensor

from protnn import limits
from protnn.errors import InputError, check_choice


@dataclass(frozen=True)
class Grid:
    """Neuron `i` sits in row `i // columns`. On a hexagonal grid, odd rows are shifted half a step right."""

    rows: int
    columns: int
    layout: str = "rectangular"
    toroidal: bool = False

    def __post_init__(self) -> None:
        check_choice("layout", self.layout, ("rectangular", "hexagonal"))
        if (
            not all(isinstance(side, Integral) and side > 0 for side in (self.rows, self.columns))
            or self.size > limits.NEURONS
        ):
            raise InputError(f"a grid has 1 to {limits.NEURONS:,} neurons, not {self.rows} x {self.columns}")
        if self.hexagonal and self.toroidal and self.rows % 2:
            raise InputError(f"a hexagonal torus closes only with an even number of rows, not {self.rows}")

    @property
    def size(self) -> int:
        return self.rows * self.columns

    @property
    def hexagonal(self) -> bool:
        return self.layout == "hexagonal"

    @property
    def row_height(self) -> float:
        return 0.75**0.5 if self.hexagonal else 1.0

    def positions(self) -> Tensor:
        """`(neurons, 2)` of x and y, with neighbours one unit apart."""
        neuron = torch.arange(self.size, dtype=torch.float64)
        row = neuron // self.columns
        return torch.stack([neuron % self.columns + self._shift(row), row * self.row_height], 1)

    def gaps(self, row: Tensor, rows_on: Tensor, columns_on: Tensor) -> tuple[Tensor, Tensor]:
        """The rows and the column widths between a neuron in `row` and one so many rows and columns on."""
        down = rows_on.abs().double()
        across = (columns_on + self._shift(row + rows_on) - self._shift(row)).abs()
        if self.toroidal:
            return down.minimum(self.rows - down), across.minimum(self.columns - across)
        return down, across

    def offsets(self, device: torch.device | None = None) -> tuple[Tensor, Tensor]:
        """All `gaps`, broadcasting to `[row % 2, rows_on + rows - 1, columns_on + columns - 1]`."""
        return self.gaps(
            torch.arange(2, device=device)[:, None, None],
            torch.arange(1 - self.rows, self.rows, device=device)[:, None],
            torch.arange(1 - self.columns, self.columns, device=device),
        )

    def rings(self, down: Tensor, across: Tensor) -> Tensor:
        """The fewest steps that cover a gap. On a rectangular grid a diagonal is one step."""
        return down.maximum(across + down / 2 if self.hexagonal else across)

    def rings_between(self, first: Tensor, second: Tensor) -> Tensor:
        """The ring distance between two tensors of neuron indices."""
        row = first // self.columns
        columns_on = second % self.columns - first % self.columns
        return self.rings(*self.gaps(row, second // self.columns - row, columns_on))

    def _shift(self, row: Tensor) -> Tensor:
        return (row % 2).double() * (0.5 if self.hexagonal else 0.0)
