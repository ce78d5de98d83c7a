"""Pictures of a trained map."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import torch
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from torch import Tensor

from protnn.functional import Grid
from protnn.nn import KohonenLayer
from protnn.report.style import colour, literal, panels

MOST_PLANES = 20


def top_map_and_u_matrix(layer: KohonenLayer, winners: Tensor, labels: pd.Series) -> Figure:
    figure, (left, right) = panels(2, 2, 4.6, 4.3)
    cells, hits = _draw_cells(left, layer.grid, "Top map"), winners.bincount(minlength=layer.grid.size)
    if labels.dtype == "category":
        classes = list(labels.cat.categories)
        palette = torch.tensor([to_rgb(colour(index)) for index in range(len(classes))])
        sums = torch.zeros(len(hits), 3).index_add_(0, winners, palette[labels.cat.codes.tolist()])
        cells.set_facecolor((sums / hits[:, None]).nan_to_num(0.94).clamp(0, 1).tolist())
        keys = [Patch(color=colour(index)) for index in range(len(classes))] + [Patch(color="0.94")]
        names = [*map(literal, classes), "no sample"]
        if len(classes) <= 16:
            left.legend(keys, names, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3, frameon=False)
    else:
        sums = winners.bincount(torch.tensor(labels.to_numpy()), len(hits))
        cells.set(array=(sums / hits).numpy(), cmap="viridis")
        figure.colorbar(cells, shrink=0.7, label="mean label")
    heights = _draw_cells(right, layer.grid, "U-matrix")
    heights.set(array=layer.u_matrix().flatten().numpy(), cmap="cividis")
    figure.colorbar(heights, shrink=0.7, label="mean distance to neighbours")
    return figure


def drivers(names: Sequence[str], strengths: Tensor, measure: str) -> Figure:
    figure, (axes,) = panels(1, 1, 6.5, 0.9 + 0.19 * len(names))
    axes.barh(range(len(names)), strengths.numpy(), color=[colour(int(each > 0)) for each in strengths])
    axes.set_yticks(range(len(names)), map(literal, names), fontsize=8)
    axes.set(xlabel=literal(measure), ylim=(len(names) - 0.4, -0.6))
    return figure


def weight_planes(grid: Grid, weights: Tensor, feature_names: Sequence[str]) -> Figure:
    """Each has its own range, in its title: a colour bar for each would take longer to draw than to train."""
    figure, axes = panels(len(feature_names), 5, 1.85, 1.9, layout=None)
    figure.subplots_adjust(0.01, 0.01, 0.99, 1 - 0.4 / figure.get_figheight(), 0.08, 0.32)
    for each, name, plane in zip(axes, feature_names, weights.T.numpy(), strict=True):
        digits = max(0, 1 - int(np.floor(np.log10(np.ptp(plane) or 1))))
        title = f"{literal(name[-30:])}\n{plane.min():.{digits}f} (dark) to {plane.max():.{digits}f}"
        _draw_cells(each, grid, title).set(array=plane, cmap="viridis")
        each.title.set_fontsize(8)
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
