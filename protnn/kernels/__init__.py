"""The few hot primitives. Each has a plain tensor form, and its module picks a faster kernel where one exists.

Modules ending in `_cpu` hold numba kernels and those ending in `_triton` hold CUDA kernels. Both are
imported on first use, because importing their compilers takes longer than most small jobs.
"""

from protnn.kernels.counts import count_states, count_words
from protnn.kernels.nearest import nearest
from protnn.kernels.updates import sum_by_winner, update_online

__all__ = ["count_states", "count_words", "nearest", "sum_by_winner", "update_online"]
