"""The look that all plots share."""

from typing import Literal

from matplotlib.axes import Axes
from matplotlib.figure import Figure

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442")
"""Okabe and Ito's palette, which colour-blind readers can tell apart."""


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def marker(index: int) -> str:
    """Shapes and dashes repeat what colour says, for print and for when the colours run out."""
    return "o^sDvPX"[index % 7]


def dashes(index: int) -> str:
    return ("-", "--", ":", "-.")[index % 4]


def literal(text: object) -> str:
    """A user's text, kept from being typeset as mathematics."""
    return str(text).replace("$", r"\$")


def panels(
    count: int,
    columns: int,
    width: float,
    height: float,
    layout: Literal["constrained"] | None = "constrained",
) -> tuple[Figure, list[Axes]]:
    """A figure of `count` panels, each `width` x `height` inches."""
    columns = min(columns, count)
    rows = -(-count // columns)
    figure = Figure(figsize=(columns * width, rows * height), layout=layout)
    axes = [figure.add_subplot(rows, columns, index + 1) for index in range(count)]
    for each in axes:
        each.spines[["top", "right"]].set_visible(False)
    return figure, axes
