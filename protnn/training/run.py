"""What every experiment needs from its surroundings: a folder, a device, trainers and a progress bar."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from lightning import Callback, LightningModule, Trainer
from omegaconf import OmegaConf
from rich.console import Console
from rich.progress import Progress

from protnn.errors import InputError, check_choice
from protnn.io.files import as_text_cell, replacing


class Run:
    """One experiment's output folder and Lightning settings."""

    def __init__(self, folder: Path, trainer: Mapping[str, Any]) -> None:
        self.folder, self.settings = folder, dict(trainer)
        accelerator = self.settings["accelerator"]
        check_choice("accelerator", accelerator, ("auto", "cpu", "gpu", "cuda"))
        if accelerator in ("gpu", "cuda") and not torch.cuda.is_available():
            raise InputError("no CUDA device is available; use trainer.accelerator=cpu")
        devices = self.settings["devices"]
        chosen = devices if isinstance(devices, list) else [0] * (devices == 1)
        if len(chosen) != 1 or self.settings.get("num_nodes", 1) != 1:
            raise InputError("training runs on one device; set trainer.devices=1, or [n] to choose a GPU")
        on_gpu = accelerator != "cpu" and torch.cuda.is_available()
        self.device = torch.device("cuda", chosen[0]) if on_gpu else torch.device("cpu")
        self.settings["accelerator"] = self.device.type
        console = Console(stderr=True)
        self.progress = Progress(console=console, transient=True, disable=not console.is_terminal)

    def begin(self, config: Mapping[str, Any]) -> None:
        """Claim the folder and record the resolved config."""
        if (self.folder / "results.csv").exists():
            raise InputError(f"{self.folder} holds a finished run; choose another hydra.run.dir")
        (self.folder / "models").mkdir(parents=True, exist_ok=True)
        self.write_text("config.yaml", OmegaConf.to_yaml(config))

    @contextmanager
    def seeded(self, seed: int) -> Iterator[None]:
        """Seed torch for the block, and give the caller's random state back afterwards."""
        with torch.random.fork_rng(devices=[self.device] * (self.device.type == "cuda")):
            torch.manual_seed(seed)
            yield

    @contextmanager
    def trainer(self, task: str, epochs: int, **settings: Any) -> Iterator[Trainer]:
        """A trainer whose epochs show as a bar named `task`."""
        bar = _EpochBar(self.progress, task, epochs)
        quiet = dict.fromkeys(
            ["logger", "enable_checkpointing", "enable_progress_bar", "enable_model_summary"], False
        )
        fixed = {"max_epochs": epochs, "num_sanity_val_steps": 0, "default_root_dir": self.folder}
        callbacks = [bar, *settings.pop("callbacks", [])]
        arguments: dict[str, Any] = quiet | self.settings | fixed | settings
        try:
            yield Trainer(**arguments, callbacks=callbacks)
        finally:
            self.progress.remove_task(bar.task)

    def write_text(self, name: str, text: str) -> None:
        with replacing(self.folder / name) as scratch:
            scratch.write_text(text, encoding="utf-8")

    def write_table(self, name: str, table: pd.DataFrame) -> None:
        texts = table.select_dtypes(exclude=["number", "bool"])
        safe = table.assign(**{column: texts[column].astype(str).map(as_text_cell) for column in texts})
        with replacing(self.folder / name) as scratch:
            safe.to_csv(scratch, index=False, float_format="%.6g")


class _EpochBar(Callback):
    def __init__(self, progress: Progress, task: str, epochs: int) -> None:
        self.progress, self.task = progress, progress.add_task(task, total=epochs)

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        self.progress.advance(self.task)
