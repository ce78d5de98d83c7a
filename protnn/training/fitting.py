"""Running a Lightning trainer, with a progress bar, logs and checkpoints."""

import time
from typing import Any

import torch
from hydra.errors import InstantiationException
from hydra.utils import instantiate
from lightning import LightningModule, Trainer
from lightning.pytorch.callbacks import Callback, Checkpoint

from protnn.errors import InputError
from protnn.io.files import replacing
from protnn.training.run import Run


class Learner(LightningModule):
    """Takes its own optimiser steps. Each epoch has its own random numbers, so a resumed run draws the same."""

    epochs = 1

    def __init__(self) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.seed = 0
        self.history: list[dict[str, float]] = []
        self._curves: dict[str, torch.Tensor] = {}

    def epoch_seed(self) -> int:
        return hash((self.seed, self.global_rank, self.current_epoch)) % 2**63

    def on_train_epoch_start(self) -> None:
        self.seed_generators(self.epoch_seed())

    def seed_generators(self, seed: int) -> None:
        """`torch.manual_seed` visits every kind of accelerator, which takes as long as a small epoch."""
        (torch.default_generator if self.device.type == "cpu" else torch).manual_seed(seed)

    def record(self, **values: torch.Tensor) -> None:
        """Add a point to the curves. It is read an epoch late, so that a GPU never waits for the host."""
        self._flush()
        self._curves = values

    def _flush(self) -> None:
        if self._curves:
            self.history.append({name: float(value) for name, value in self._curves.items()})
            for logger in self.loggers:
                logger.log_metrics(self.history[-1], len(self.history))
        self._curves = {}

    def on_train_end(self) -> None:
        self._flush()

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self._flush()
        for logger in self.loggers:
            logger.save()
        checkpoint["history"] = self.history

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.history = checkpoint["history"]


def fit(run: Run, name: str, learner: Learner, data: Any = None, log: bool = True, **settings: Any) -> None:
    """Train, going on from the checkpoint of that name if there is one."""
    learner.seed = run.config["seed"]
    if run.team.size > 1 and not any(weight.requires_grad for weight in learner.parameters()):
        learner.placeholder = torch.nn.Parameter(torch.zeros(()))  # DDP refuses a module with none
    saver, bar = _Saver(run, name), _EpochBar(run, name, learner.epochs)
    quiet: dict[str, Any] = {
        "enable_progress_bar": False,
        "enable_model_summary": False,
        "num_sanity_val_steps": 0,
    }
    fixed: dict[str, Any] = {
        "max_epochs": learner.epochs,
        "default_root_dir": run.folder,
        "callbacks": [bar, saver],
    }
    logger = log and make_logger(run, name)
    try:
        trainer = Trainer(**quiet | run.hardware.settings | fixed | settings, logger=logger)
        resumed = saver.path if run.hardware.agree(saver.path.exists()) else None
        trainer.fit(learner.train(), datamodule=data, ckpt_path=resumed, weights_only=True)
    finally:
        run.progress.remove_task(bar.task)


def make_logger(run: Run, name: str) -> Any:
    """In the `logger` config, RUN stands for the run's folder and FIT for the name of the fit."""
    settings = {
        key: value.replace("FIT", name).replace("RUN", str(run.folder)) if isinstance(value, str) else value
        for key, value in (run.config["logger"] or {}).items()
    }
    try:
        return bool(settings) and instantiate(settings)
    except InstantiationException as error:
        raise InputError(f"logger: {' '.join(str(error).split())[:300]}") from None


class _Saver(Checkpoint):
    """By the clock. `ModelCheckpoint` goes by optimiser steps, of which a map takes none."""

    def __init__(self, run: Run, name: str) -> None:
        self.run, self.path, self.saved_at = run, run.checkpoints / f"{name}.ckpt", time.monotonic()

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        due = time.monotonic() - self.saved_at >= self.run.config["checkpoint_seconds"]
        last = trainer.should_stop or trainer.current_epoch + 1 == trainer.max_epochs
        if self.run.hardware.agree(due) and not last:
            if self.run.leads:
                with replacing(self.path) as scratch:
                    trainer.save_checkpoint(scratch, weights_only=False)
            else:
                trainer.save_checkpoint(self.path, weights_only=False)  # only waits for the first
            self.saved_at = time.monotonic()


class _EpochBar(Callback):
    def __init__(self, run: Run, name: str, epochs: int) -> None:
        self.progress, self.task = run.progress, run.progress.add_task(name, total=epochs)

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        self.progress.update(self.task, completed=trainer.current_epoch + 1)
