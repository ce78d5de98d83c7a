"""Running jobs side by side on torch's own threads.

After each parallel operation those threads spin for milliseconds, so a second pool would find its cores taken.
"""

import ctypes
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import Any, TypeVar

import torch

Result = TypeVar("Result")

_Callback = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
_openmp, _importer = getattr(ctypes.CDLL(torch._C.__file__), "GOMP_parallel", None), os.getpid()


def side_by_side(jobs: Sequence[Callable[[], Result]]) -> list[Result]:
    """Each job's result. A job should release the GIL, and cannot count on the caller's grad mode."""
    waiting, results, errors = enumerate(jobs), dict[int, Result](), list[BaseException]()

    def drain(_: Any = None) -> None:
        try:
            for index, job in waiting:
                results[index] = job()
        except BaseException as error:  # Ctrl-C too, which cannot pass through C
            errors.append(error)

    threads = torch.get_num_threads()
    if threads == 1 or len(jobs) < 2:
        return [job() for job in jobs]
    if _openmp and os.getpid() == _importer:  # OpenMP's threads do not survive a fork
        _openmp(_Callback(drain), None, threads, 0)
    else:
        wait([_pool(os.getpid()).submit(drain) for _ in range(threads)])
    if errors:
        raise errors[0]
    return [results[index] for index in range(len(jobs))]


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="protnn")
