"""Timing contenders fairly, and holding the result against what the machine can do."""

import ctypes
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import torch

Job = Callable[[], object]


@dataclass(frozen=True)
class Work:
    """A job, the `amount` that it gets through, and the arithmetic and memory traffic that it cannot avoid."""

    job: Job
    amount: float
    operations: float = 0
    traffic: float = 0


@dataclass(frozen=True)
class Row:
    """Rates are in `unit`s per second. The unit "call" prints as a time."""

    task: str
    unit: str
    rate: float
    megabytes: float
    share: float | None = None
    peer: str = ""
    peer_rate: float | None = None
    note: str = ""

    HEADER = ("Task", "protnn", "Fastest peer", "Ratio", "Peak MB", "Of limit", "Note")

    def cells(self) -> list[str]:
        ratio = self.rate / self.peer_rate if self.peer_rate else None
        return [
            self.task,
            self._show(self.rate) + f" {self.unit}/s" * (self.unit != "call"),
            f"{self.peer} {self._show(self.peer_rate)}" if self.peer_rate else "",
            f"{ratio:,.{int(ratio < 20)}f}x" if ratio else "",
            f"{self.megabytes:,.0f}",
            "" if self.share is None else f"{self.share:.0%}" if self.share >= 0.01 else "<1%",
            self.note,
        ]

    def _show(self, rate: float) -> str:
        value, steps = rate, {1e9: "G", 1e6: "M", 1e3: "k", 1: ""}
        if self.unit == "call":
            value, steps = 1 / rate, {1: " s", 1e-3: " ms", 1e-6: " µs"}
        scale = next((scale for scale in steps if value >= scale * 0.9995), min(steps))
        return f"{value / scale:.3g}{steps[scale]}"


def seconds(job: Job, patience: float = 0.4, compiles: bool = False) -> float:
    """The best of the runs that fit in `patience` seconds. A long first run may stand, unless it `compiles`."""
    times: list[float] = []
    while (
        not times
        or ((compiles or times[0] < 4) and len(times) < 2)
        or (len(times) < 500 and sum(times[1:] or times) < patience)
    ):
        started = time.perf_counter()
        job()
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        times.append(time.perf_counter() - started)
    return min(times)


def race(task: str, unit: str, ours: Work, peers: Mapping[str, Work] | None = None, note: str = "") -> Row:
    """Slow peers get a part of our input, and so have their own `amount`."""
    if isinstance(ours.job, Command):
        elapsed, megabytes = seconds(ours.job), ours.job.megabytes
    else:
        elapsed, megabytes = seconds(ours.job, compiles=True), _peak_megabytes(ours.job)
    arithmetic, bandwidth = limits(torch.get_num_threads(), torch.cuda.is_initialized())
    share = max(ours.operations / arithmetic, ours.traffic / bandwidth) / elapsed or None
    rates = {name: work.amount / seconds(work.job) for name, work in (peers or {}).items()}
    best = max(rates, key=rates.__getitem__, default="")
    return Row(task, unit, ours.amount / elapsed, megabytes, share, best, rates.get(best), note)


@cache
def limits(threads: int, cuda: bool) -> tuple[float, float]:
    """Float32 operations a second in a large product or convolution, and bytes a second in a large copy."""
    side, device = (8192, "cuda") if cuda else (1024, "cpu")
    square, (source, target) = torch.rand(side, side, device=device), torch.ones(2, 1 << 26, device=device)
    product = partial(torch.mm, square, square) if cuda else partial(square.numpy().dot, square.numpy())
    image, filters = torch.rand(1, 256, 64, 64, device=device), torch.rand(256, 256, 3, 3, device=device)
    convolution = partial(torch.conv2d, image, filters, padding=1)
    arithmetic = max(2 * side**3 / seconds(product, 2), 2 * 64**2 * filters.numel() / seconds(convolution, 2))
    return arithmetic, 2 * source.nbytes / seconds(partial(target.copy_, source))


def _peak_megabytes(job: Job) -> float:
    """How far a warm call raises the memory in use, its result included."""

    def kilobytes(field: str) -> int:
        return int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0])

    if torch.cuda.is_initialized():
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        job()
        return (torch.cuda.max_memory_allocated() - before) / 1e6
    ctypes.CDLL(None).malloc_trim(0)  # or the job would reuse freed memory unseen
    Path("/proc/self/clear_refs").write_text("5")
    before = kilobytes("VmRSS")
    job()
    return max(0, kilobytes("VmHWM") - before) / 1000


class Command:
    """Python with these arguments, in a new process that has as many threads as this one."""

    # A child's peak starts at its parent's size, so a small go-between starts the real one.
    _PROBE = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )

    def __init__(self, *arguments: Any) -> None:
        self.arguments, self.megabytes = [sys.executable, *map(str, arguments)], 0.0

    def __call__(self) -> None:
        environment = os.environ | {"OMP_NUM_THREADS": str(torch.get_num_threads())}
        probe = [sys.executable, "-S", "-c", self._PROBE, *self.arguments]
        done = subprocess.run(probe, env=environment, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr)
        self.megabytes = int(done.stdout) / 1000
