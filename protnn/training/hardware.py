"""The devices and processes that a `trainer` config asks for."""

import inspect
from collections.abc import Mapping
from typing import Any, TypeVar

import torch
from lightning import Fabric, Trainer

from protnn.errors import InputError, check_choice
from protnn.functional.team import Team

Value = TypeVar("Value")


class Hardware:
    """`settings` are the arguments for each `Trainer`. Several devices mean DDP, with a process for each."""

    def __init__(self, trainer: Mapping[str, Any]) -> None:
        for name in trainer:
            check_choice("trainer setting", name, list(inspect.signature(Trainer).parameters))
        accelerator = trainer["accelerator"]
        check_choice("accelerator", accelerator, ("auto", "cpu", "gpu", "cuda"))
        if accelerator in ("gpu", "cuda") and not torch.cuda.is_available():
            raise InputError("no CUDA device is available; use trainer.accelerator=cpu")
        layout = {
            "accelerator": "cuda" if accelerator != "cpu" and torch.cuda.is_available() else "cpu",
            "devices": trainer["devices"],
            "num_nodes": trainer["num_nodes"],
        }
        try:
            self._fabric = Fabric(**layout)
        except Exception as error:  # Lightning raises several kinds
            raise InputError(f"trainer.devices or num_nodes: {' '.join(str(error).split())}") from None
        self.device, self.team = self._fabric.device, Team(self._fabric.global_rank, self._fabric.world_size)
        self.settings = {**trainer, **layout, "use_distributed_sampler": False}

    def launch(self, value: Value) -> Value:
        """Start the other processes, unless a cluster has. They run the same command."""
        if self.team.size > 1:
            self._fabric.launch()
        return self.agree(value)

    def agree(self, value: Value) -> Value:
        """The first process's value."""
        return self._fabric.broadcast(value) if self.team.size > 1 else value
