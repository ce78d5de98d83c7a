"""Pictures of a trained map."""

from collections.abc import Sequence

import numpy as np
import torch
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from torch import Tensor

from protnn.functional import Grid
from protnn.nn import KohonenLayer
from protnn.report.style import colour, literal, panels

MOST_PLANES = 20


def top_map_and_u_matrix(layer: KohonenLayer, x: Tensor, labels: Tensor, classes: Sequence[str]) -> Figure:
    figure, (left, right) = panels(2, 2, 4.6, 4.3)
    cells = layer(x) * len(classes) + labels
    hits = cells.bincount(minlength=layer.grid.size * len(classes)).view(-1, len(classes)).double()
    palette = torch.tensor([to_rgb(colour(index)) for index in range(len(classes))], dtype=torch.float64)
    mixtures = (hits @ palette / hits.sum(1, keepdim=True)).nan_to_num(0.94).clamp(0, 1)
    _draw_cells(left, layer.grid, "Top map").set_facecolor(mixtures.tolist())
    keys = [Patch(color=colour(index)) for index in range(len(classes))] + [Patch(color="0.94")]
    names = [*map(literal, classes), "no sample"]
    left.legend(keys, names, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3, frameon=False)
    heights = _draw_cells(right, layer.grid, "U-matrix")
    heights.set(array=layer.u_matrix().flatten().numpy(), cmap="cividis")
    figure.colorbar(heights, shrink=0.7, label="mean distance to neighbours")
    return figure


def weight_planes(grid: Grid, weights: Tensor, feature_names: Sequence[str]) -> Figure:
    shown = weights.var(0, correction=0).argsort(descending=True)[:MOST_PLANES].sort().values.tolist()
    figure, axes = panels(len(shown), 5, 1.85, 1.6)
    for each, feature in zip(axes, shown, strict=True):
        plane = _draw_cells(each, grid, literal(feature_names[feature]))
        plane.set(array=weights[:, feature].numpy(), cmap="viridis")
        each.title.set_fontsize(9)
        scale = each.inset_axes((1.04, 0, 0.06, 1))
        bar = figure.colorbar(plane, cax=scale, ticks=MaxNLocator(3))
        bar.ax.tick_params(labelsize=7)
    return figure


def _draw_cells(axes: Axes, grid: Grid, title: str) -> PolyCollection:
    corners, radius = (6, 3**-0.5) if grid.hexagonal else (4, 2**-0.5)
    angles = (np.arange(corners) + 0.5) * 2 * np.pi / corners
    outlines = grid.positions().numpy()[:, None] + radius * np.stack([np.cos(angles), np.sin(angles)], 1)
    cells = PolyCollection(outlines, linewidths=0, antialiaseds=False)
    axes.add_collection(cells, autolim=False)
    (left, top), (right, bottom) = outlines.min((0, 1)), outlines.max((0, 1))
    axes.set(xlim=(left, right), ylim=(bottom, top), aspect="equal", title=title)
    axes.set_axis_off()
    return cells
