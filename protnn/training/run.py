"""An experiment's folder: what is in it already, and what is written to it."""

import json
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from filelock import FileLock, Timeout
from omegaconf import OmegaConf
from rich.console import Console
from rich.progress import Progress

from protnn.errors import InputError
from protnn.io.files import write_table, write_text
from protnn.nn.base import Module
from protnn.pipelines.model_file import load, save
from protnn.training.hardware import Hardware

_FREE_TO_CHANGE = ("logger", "checkpoint_seconds")


class Run:
    """Whatever goes through `once` or `model` is kept, so a run that is started again skips it.

    In a distributed job every process makes the same calls, and only the first writes.
    """

    def __init__(self, folder: Path, config: Mapping[str, Any]) -> None:
        self.folder, self.config, self.hardware = folder, config, Hardware(config["trainer"])
        self.device, self.team = self.hardware.device, self.hardware.team
        self.leads = self.team.rank == 0
        console = Console(stderr=True)
        self.progress = Progress(
            console=console, transient=True, disable=not (console.is_terminal and self.leads)
        )

    @property
    def checkpoints(self) -> Path:
        return self.folder / "checkpoints"

    @contextmanager
    def working(self) -> Iterator[None]:
        """Claim the folder, or take up the unfinished run in it, and start the other processes."""
        with ExitStack() as stack:
            if self.leads:
                self._claim(stack)
            self.folder = self.hardware.launch(self.folder)
            stack.enter_context(self.progress)
            yield
        if self.leads:
            shutil.rmtree(self.checkpoints, ignore_errors=True)

    def _claim(self, stack: ExitStack) -> None:
        if (self.folder / "results.csv").exists():
            raise InputError(f"{self.folder} holds a finished run; choose another hydra.run.dir")
        if (record := self.folder / "config.yaml").exists():
            earlier: Any = OmegaConf.to_container(OmegaConf.load(record))
            changed = [key for key, value in self.config.items() if earlier.get(key) != value]
            if changed := [key for key in changed if key not in _FREE_TO_CHANGE]:
                raise InputError(
                    f"{self.folder} holds a run with another {changed[0]}; repeat that run's command to "
                    "resume it, or choose another hydra.run.dir"
                )
        for name in ("models", "checkpoints"):
            (self.folder / name).mkdir(parents=True, exist_ok=True)
        try:
            stack.enter_context(FileLock(self.checkpoints / "lock", timeout=0))
        except Timeout:
            raise InputError(f"another run is using {self.folder}; choose another hydra.run.dir") from None
        self.write_text("config.yaml", OmegaConf.to_yaml(self.config))

    def check_data(self, table: pd.DataFrame) -> None:
        """Refuse to resume on other data, which would mix two experiments."""
        digest = int(pd.util.hash_pandas_object(table).sum())
        if self.once("data", lambda: digest) != digest:
            raise InputError(f"the data has changed since {self.folder} began; choose another hydra.run.dir")

    def once(self, name: str, work: Callable[[], Any]) -> Any:
        """What `work` returns, which JSON must be able to hold."""
        path = self.checkpoints / f"{name}.json"
        if self.hardware.agree(path.exists()):
            return json.loads(path.read_text())
        text = json.dumps(work())
        if self.leads:
            write_text(path, text)
        return json.loads(text)

    def model(self, name: str, train: Callable[[], Module], keep: bool = True) -> Any:
        """The model that `train` returns. With `keep` it outlasts the run, in `models`."""
        path = (self.folder / "models" if keep else self.checkpoints) / f"{name}.safetensors"
        if self.hardware.agree(path.exists()):
            return load(path, self.device)
        with self.seeded():
            model = train()
        if self.leads:
            save(model, path)
        return model.to(self.device).eval()

    @contextmanager
    def seeded(self) -> Iterator[None]:
        """Each fit starts from the seed, so a model does not depend on which others the run includes."""
        with torch.random.fork_rng(devices=[self.device] * (self.device.type == "cuda")):
            torch.manual_seed(self.config["seed"])
            yield

    def write_text(self, name: str, text: str) -> None:
        if self.leads:
            write_text(self.folder / name, text)

    def write_table(self, name: str, table: pd.DataFrame) -> None:
        if self.leads:
            write_table(self.folder / name, table)

    def finish(self, results: pd.DataFrame, predictions: pd.DataFrame, page: Callable[[], str]) -> None:
        """`results.csv` comes last, because it marks the run as finished."""
        self.write_table("predictions.csv", predictions)
        if self.leads:
            self.write_text("report.html", page())
        self.write_table("results.csv", results)
