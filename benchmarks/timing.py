"""Timing two contenders fairly."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import torch

Job = Callable[[], object]


@dataclass(frozen=True)
class Row:
    """Rates are in `unit`s per second."""

    task: str
    unit: str
    rate: float
    peer: str = ""
    peer_rate: float | None = None
    note: str = ""

    def cells(self) -> list[str]:
        ratio = f"{self.rate / self.peer_rate:,.1f}x" if self.peer_rate else ""
        peer = f"{self.peer} {_short(self.peer_rate)}" if self.peer_rate else ""
        return [self.task, f"{_short(self.rate)} {self.unit}/s", peer, ratio, self.note]


def _short(rate: float) -> str:
    scale, suffix = next(
        pair for pair in ((1e9, "G"), (1e6, "M"), (1e3, "k"), (1, "")) if rate >= pair[0] or not pair[1]
    )
    return f"{rate / scale:.3g}{suffix}"


def seconds(job: Job, repeats: int = 5, patience: float = 3.0) -> float:
    """The best of several runs, or of as many as fit in `patience` seconds. The first warms up."""
    times: list[float] = []
    while len(times) < 2 or (len(times) <= repeats and sum(times) < patience):
        started = time.perf_counter()
        job()
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        times.append(time.perf_counter() - started)
    return min(times)


def race(task: str, unit: str, amount: float, ours: Job, peer: str, theirs: Job, note: str = "") -> Row:
    return Row(task, unit, amount / seconds(ours), peer, amount / seconds(theirs), note)
