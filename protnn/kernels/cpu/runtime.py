"""Compiling numba kernels and spreading them over torch's threads."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import numba
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from protnn.kernels.cpu.code_store import CodeStore
from protnn.kernels.threads import side_by_side

Array = NDArray[Any]

# Waking a thread takes tens of microseconds, so a part must be worth several times that.
_OPERATIONS_PER_THREAD = 400_000


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile on first call. Kernels are serial and release the GIL: numba's own threads break under fork."""
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        compiled = numba.njit(function, cache=True, **options)
    except RuntimeError:  # no folder is writable, so each process compiles for itself
        return numba.njit(function, **options)
    if hasattr(compiled, "_cache"):  # NUMBA_DISABLE_JIT leaves the plain function
        compiled._cache._cache_file = CodeStore(function, compiled._cache.cache_path)
    return compiled


def inline_kernel(function: Callable[..., Any]) -> Any:
    """A helper for inner loops, where a call would cost more than its work."""
    return kernel(function, forceinline=True, _nrt=False)


@kernel
def aligned(size: int) -> Array:
    """An empty float32 array that starts on a cache line."""
    spare = np.empty(size + 16, np.float32)
    start = (64 - np.int64(spare.ctypes.data) % 64) % 64 // 4
    return spare[start : start + size]


@kernel
def longest(offsets: Array, first: int, last: int) -> int:
    most = 0
    for sequence in range(first, last):
        most = max(most, offsets[sequence + 1] - offsets[sequence])
    return most


def array(tensor: Tensor) -> Array:
    """The tensor's memory as a kernel wants it; a copy only if the tensor is strided."""
    return np.ascontiguousarray(tensor.numpy(force=True))


def run_in_parts(function: Callable[..., None], items: int | Array, operations: int, *arguments: Any) -> None:
    """Call `function(start, stop, *arguments)` over all items, on as many threads as torch may use.

    `items` is a count, or the offsets of sequences, which are then shared out by residues.
    """
    count = items if isinstance(items, int) else len(items) - 1
    parts = min(torch.get_num_threads(), count, operations // _OPERATIONS_PER_THREAD)
    if parts <= 1:
        function(0, count, *arguments)
        return
    if isinstance(items, int):
        cuts = [count * part // parts for part in range(parts)]
    else:
        cuts = np.searchsorted(items, np.arange(parts) * items[-1] // parts).tolist()
    side_by_side([partial(function, *span, *arguments) for span in pairwise([*cuts, count])])
