"""What protnn's modules share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any, ClassVar

import torch
from torch import Tensor, nn


class Module(nn.Module):
    """A module that remembers its constructor's arguments, so that a model file can rebuild it."""

    name: ClassVar[str]
    """What a model file calls it."""

    grown_by_fitting: tuple[str, ...] = ()
    """Buffers whose shape is known only after fitting, and is taken from a loaded state."""

    def __init__(self, **options: Any) -> None:
        super().__init__()
        self.options = options

    @property
    def device(self) -> torch.device:
        return next(chain(self.buffers(), self.parameters())).device

    def extra_repr(self) -> str:
        plain = {name: value for name, value in self.options.items() if not isinstance(value, nn.Module)}
        return ", ".join(f"{name}={value!r}" for name, value in plain.items())

    @contextmanager
    def predicting(self) -> Iterator[None]:
        """Without dropout or gradients, whatever mode the module is in."""
        was_training = self.training
        try:
            if was_training:
                self.eval()
            with torch.no_grad():
                yield
        finally:
            if was_training:
                self.train()

    def _load_from_state_dict(self, *arguments: Any, **keywords: Any) -> None:
        state, prefix = arguments[:2]
        for name in self.grown_by_fitting:
            if prefix + name in state:
                setattr(self, name, getattr(self, name).new_empty(state[prefix + name].shape))
        super()._load_from_state_dict(*arguments, **keywords)


def in_pieces(x: Tensor, rows: int) -> Sequence[Tensor]:
    """Pieces bound the memory. A traced graph cannot loop over them, so it gets the whole."""
    return [x] if torch.compiler.is_compiling() else x.split(rows)


def seeded(seed: int | None) -> torch.Generator | None:
    """A CPU generator, so that every device draws alike; None stands for torch's global one."""
    return None if seed is None else torch.Generator().manual_seed(seed)


def scaled_to(device: torch.device, amount: int, bytes_each: int) -> int:
    """How much to work on at once: `amount` suits a CPU's cache, and a GPU takes what fits in its free memory."""
    if device.type != "cuda":
        return amount
    return max(amount // 4, min(16 * amount, torch.cuda.mem_get_info(device)[0] // (4 * bytes_each)))


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware itself multiplies bfloat16. Where it is emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
