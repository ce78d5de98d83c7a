"""The few hot primitives. Each has a plain tensor form, and `backends` picks a faster kernel if there is one.

The kernels in `cpu` and `cuda` are imported on first use, because importing their compilers takes longer
than most small jobs.
"""

from protnn.kernels import operators as operators
from protnn.kernels.chain import best_path, path_sums
from protnn.kernels.counts import count_states, count_words
from protnn.kernels.lagged import lagged_sums
from protnn.kernels.nearest import nearest, nearest_each
from protnn.kernels.quartiles import member_quartiles
from protnn.kernels.updates import sum_by_winner, update_online

__all__ = [
    "best_path",
    "count_states",
    "count_words",
    "lagged_sums",
    "member_quartiles",
    "nearest",
    "nearest_each",
    "path_sums",
    "sum_by_winner",
    "update_online",
]
