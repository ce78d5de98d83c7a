"""The Triton kernel for the sample-by-sample rule: a program for each map."""

from collections.abc import Sequence

import torch
import triton
import triton.language as tl
from torch import Tensor

from protnn.kernels.cuda.runtime import launch
from protnn.kernels.updates import Lesson


def update_online(lessons: Sequence[Lesson]) -> list[Tensor]:
    dtype = torch.promote_types(lessons[0].table.dtype, torch.float32)
    # Maps may differ in every size, so their tensors go end to end, and `layout` says where each begins.
    parts = [(each.table.T, *each[1:]) for each in lessons]
    joined = [torch.cat([part.to(dtype).flatten() for part in kind]) for kind in zip(*parts, strict=True)]
    sizes = torch.tensor([[part.numel() for part in each] for each in parts])
    shapes = [
        [len(each.samples), each.table.shape[1], *((side + 1) // 2 for side in each.stencil.shape[1:])]
        for each in lessons
    ]
    layout = torch.cat([sizes.cumsum(0) - sizes, torch.tensor(shapes)], 1).to(
        joined[0].device, non_blocking=True
    )
    neurons = min(256, triton.next_power_of_2(max(len(each.table) for each in lessons)))
    launch(present, (len(lessons),), *joined, layout, warps=8, NEURONS=neurons, COLUMNS=16)
    tables = joined[0].split(sizes[:, 0].tolist())
    return [table.view(each.table.T.shape).T for table, each in zip(tables, lessons, strict=True)]


@triton.jit
def present(
    tables: tl.tensor,  # each (columns, neurons)
    samples: tl.tensor,
    strengths: tl.tensor,
    emphasis: tl.tensor,
    stencils: tl.tensor,
    layout: tl.tensor,
    NEURONS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    layout += 9 * tl.program_id(0)
    tables += tl.load(layout)
    samples += tl.load(layout + 1)
    strengths += tl.load(layout + 2)
    emphasis += tl.load(layout + 3)
    stencils += tl.load(layout + 4)
    columns = tl.load(layout + 6)
    height, width = tl.load(layout + 7).to(tl.int32), tl.load(layout + 8).to(tl.int32)
    neurons = height * width
    for sample in range(tl.load(layout + 5)):
        values = samples + sample * columns
        best = tl.full((NEURONS,), float("inf"), tables.dtype.element_ty)
        nearest = tl.zeros((NEURONS,), tl.int32)
        for first in range(0, neurons, NEURONS):
            units = first + tl.arange(0, NEURONS)
            distances = tl.zeros((NEURONS,), tables.dtype.element_ty)
            for left in range(0, columns, COLUMNS):
                column = (left + tl.arange(0, COLUMNS).to(tl.int64))[:, None]
                weights = tl.load(
                    tables + column * neurons + units, (column < columns) & (units < neurons), 0.0
                )
                gaps = tl.load(values + column, column < columns, 0.0) - weights
                distances += tl.sum(tl.load(emphasis + column, column < columns, 0.0) * gaps * gaps, 0)
            better = (distances < best) & (units < neurons)
            best, nearest = tl.where(better, distances, best), tl.where(better, units, nearest)
        winner = tl.min(tl.where(best == tl.min(best), nearest, neurons))

        row, place = winner // width, winner % width
        centre = (
            stencils + ((row % 2) * (2 * height - 1) + height - 1 - row) * (2 * width - 1) + width - 1 - place
        )
        for first in range(0, neurons, NEURONS):
            units = first + tl.arange(0, NEURONS)
            rates = tl.load(centre + units // width * (2 * width - 1) + units % width, units < neurons, 0.0)
            rates *= tl.load(strengths + sample)
            for left in range(0, columns, COLUMNS):
                column = (left + tl.arange(0, COLUMNS).to(tl.int64))[:, None]
                cells, moving = tables + column * neurons + units, (column < columns) & (rates != 0)
                weights = tl.load(cells, moving, 0.0)
                tl.store(
                    cells,
                    weights + rates * (tl.load(values + column, column < columns, 0.0) - weights),
                    moving,
                )
        tl.debug_barrier()  # the next sample must see these stores, whichever thread made them
