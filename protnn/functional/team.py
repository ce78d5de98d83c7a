"""Sharing one computation among the processes of a distributed job."""

from dataclasses import dataclass
from typing import Self

import torch.distributed
from torch import Tensor


@dataclass(frozen=True)
class Team:
    """This process's place among those that make the same calls. By default it works alone."""

    rank: int = 0
    size: int = 1

    @classmethod
    def of_all_processes(cls) -> Self:
        if torch.distributed.is_available() and torch.distributed.is_initialized():
            return cls(torch.distributed.get_rank(), torch.distributed.get_world_size())
        return cls()

    def share(self, count: int) -> slice:
        """This process's rows. Unlike a `DistributedSampler`, it repeats none to even the shares out."""
        return slice(count * self.rank // self.size, count * (self.rank + 1) // self.size)

    def add(self, values: Tensor) -> Tensor:
        """Sum over the processes, in place."""
        if self.size > 1:
            torch.distributed.all_reduce(values)
        return values

    def join(self, own: Tensor, count: int) -> Tensor:
        """All `count` rows, from each process's `share`."""
        if self.size == 1:
            return own
        whole = own.new_zeros(count, *own.shape[1:])
        whole[self.share(count)] = own
        return self.add(whole)


ALONE = Team()
