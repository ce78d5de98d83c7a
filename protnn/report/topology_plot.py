"""The posterior plot of one protein, with its topology drawn above."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from protnn.report.style import COLOURS, literal
from protnn.topology import CROSSINGS, Region, Topology

# Colour, line style, and height in the drawing, where the membrane spans -1 to 1.
_LOOKS = {
    Region.HELIX: (COLOURS[1], "-", 0.0),
    Region.STRAND: (COLOURS[3], "-", 0.0),
    Region.SIGNAL: (COLOURS[4], "-", 1.4),
    Region.INSIDE: (COLOURS[0], "-", -1.4),
    Region.OUTSIDE: (COLOURS[2], "--", 1.4),
    Region.PERIPLASM: (COLOURS[5], "-.", -1.4),
    Region.LOOP: ("0.4", "-", 0.0),
}


def posterior_plot(protein: Topology) -> Figure:
    assert protein.probabilities is not None
    figure = Figure(figsize=(9, 4))
    margins = {"left": 0.09, "right": 0.98, "top": 0.92, "bottom": 0.2, "hspace": 0.08}
    above, below = figure.subplots(2, sharex=True, height_ratios=(1, 3), gridspec_kw=margins)
    _draw_topology(above, protein)
    above.set_title(
        f"{literal(protein.id[:60])}: {protein.type}, confidence {protein.confidence:.2f}", loc="left"
    )
    positions = np.arange(1, len(protein.sequence) + 1)
    for region, values in protein.probabilities.items():
        colour, dashes, _ = _LOOKS[region]
        if values.max() < 0.01:
            continue
        if region in CROSSINGS or region is Region.SIGNAL:
            hatch = "///" if region is Region.SIGNAL else None
            looks = {"facecolor": (colour, 0.55), "edgecolor": colour, "hatch": hatch}
            below.fill_between(positions, values, label=region.name.lower(), **looks)
        else:
            below.plot(positions, values, dashes, color=colour, label=region.name.lower())
    below.set(xlim=(0.5, len(positions) + 0.5), ylim=(0, 1.03), xlabel="residue", ylabel="probability")
    below.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="lower center", ncols=6, frameon=False)
    return figure


def _draw_topology(axes: Axes, protein: Topology) -> None:
    axes.axhspan(-1, 1, color="0.93", linewidth=0)
    for region, (colour, _, height) in _LOOKS.items():
        spans = [(start + 0.5, end - start) for each, start, end in protein.segments if each is region]
        half = 1.55 if region in CROSSINGS else 0.45 if region is Region.SIGNAL else 0.15
        axes.broken_barh(spans, (height - half, 2 * half), color=colour, linewidth=0)
    if Region.LOOP not in protein.labels:
        axes.set_yticks(
            [-1.4, 1.4], ["periplasm" if Region.STRAND in protein.labels else "inside", "outside"]
        )
    else:
        axes.set_yticks([])
    axes.set_ylim(-2, 2)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
