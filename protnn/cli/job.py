"""What the commands that stream sequences share: their input, output, device, threads and progress."""

import re
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from typing import BinaryIO, TypeVar

import torch

from protnn.cli.messages import plain_messages
from protnn.errors import InputError
from protnn.io import Record, read_sequences
from protnn.io.files import Source, writing
from protnn.io.sequence_tables import Columns
from protnn.nn.encoders.esm import holds_language_model

Chunk = TypeVar("Chunk", bound=Sized)
Result = TypeVar("Result")
_SHARD = re.compile(r"(\d{1,9})/(\d{1,9})")


@dataclass(frozen=True)
class Job:
    source: str
    output: str | None
    device: str
    threads: int | None
    remove_gaps: bool
    allow_nucleotides: bool
    columns: Columns
    shard: str | None

    def __post_init__(self) -> None:
        kind, _, index = self.device.partition(":")
        if kind not in ("cpu", "cuda") or not (index or "0").isdecimal():
            raise InputError(f"unknown device {self.device!r}; choose cpu, cuda or cuda:N")
        if kind == "cuda" and int(index or 0) >= torch.cuda.device_count():
            raise InputError(f"no CUDA device {index or 0} is available; use --device cpu")

    def records(self) -> Iterator[Record]:
        """Shard `i/n` takes every n-th record from the i-th, so shards come out alike in size."""
        index, count = (
            map(int, found.groups()) if (found := _SHARD.fullmatch(self.shard or "1/1")) else (0, 0)
        )
        if not 1 <= index <= count:
            raise InputError(f"--shard is i/n with i from 1 to n, such as 3/8, not {self.shard!r}")
        rules = {"remove_gaps": self.remove_gaps, "allow_nucleotides": self.allow_nucleotides}
        return islice(read_sequences(self.source, self.columns, **rules), index - 1, None, count)

    @contextmanager
    def writing(self, *other_inputs: Source) -> Iterator[BinaryIO]:
        # Typer would take a closed pipe for a failure, so it must not get that far.
        with plain_messages(), writing(self.output, self.source, *other_inputs) as stream:
            yield stream

    def map(
        self, model: torch.nn.Module, work: Callable[[Chunk], Result], chunks: Iterable[Chunk]
    ) -> Iterator[Result]:
        """Work on chunks side by side, which scales better than sharing each one out. Results keep their order."""
        chunks = self._with_progress(chunks)
        threads = self.threads or torch.get_num_threads()
        opening = list(islice(chunks, 2))
        alone = len(opening) < 2 or holds_language_model(model)
        workers = 1 if alone else threads if self.device == "cpu" else 2
        torch.set_num_threads(max(1, threads // workers))
        if workers == 1:
            yield from map(work, chain(opening, chunks))
            return
        pool, pending = ThreadPoolExecutor(workers, initializer=self._own_stream), deque[Future[Result]]()
        try:
            for chunk in chain(opening, chunks):
                pending.append(pool.submit(work, chunk))
                if len(pending) > workers:
                    yield pending.popleft().result()
            yield from (future.result() for future in pending)
        finally:
            pool.shutdown(cancel_futures=True)

    def _own_stream(self) -> None:
        """One worker's copies then overlap the other's kernels."""
        if self.device != "cpu":
            torch.cuda.synchronize(self.device)  # the weights came by the default stream
            torch.cuda.set_stream(torch.cuda.Stream(self.device))

    def _with_progress(self, chunks: Iterable[Chunk]) -> Iterator[Chunk]:
        if not sys.stderr.isatty() or (self.output is None and sys.stdout.isatty()):
            yield from chunks
            return
        from rich.console import Console
        from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

        columns = SpinnerColumn(), "{task.completed:,} sequences", TimeElapsedColumn()
        with Progress(
            *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
        ) as progress:
            task = progress.add_task("", total=None)
            for chunk in chunks:
                yield chunk
                progress.advance(task, len(chunk))
