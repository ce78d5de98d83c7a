"""`train.py`, and how its parts grow with the number of rows."""

import random
import shutil
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import torch
from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf

import protnn
from benchmarks import inputs
from benchmarks.timing import Command, Row, Work, race, seconds
from protnn.cli.train import CONFIGS, quiet_lightning
from protnn.training.families import Relatedness
from protnn.training.recipes import Recipe
from protnn.training.reduction import Reduction
from protnn.training.run import Run
from protnn.training.samples import Samples


def settings(*overrides: str) -> Any:
    quiet_lightning()
    with initialize_config_dir(str(CONFIGS), version_base="1.3"):
        return OmegaConf.to_container(compose("train", list(overrides)), resolve=True)


def rows(device: str) -> Iterator[Row]:
    if torch.get_num_threads() == 1:
        return
    yield _default_run(device)
    config, rng = settings(f"trainer.accelerator={device}", "logger=null"), random.Random(0)
    run, encode = Run(inputs.scratch(), config), protnn.encoder("composition").to(device)
    for count in (10_000, 100_000):
        sequences = inputs.windows(count, 25)
        yield race(
            f"families, {count:,} peptides", "rows", Work(partial(Relatedness().families, sequences), count)
        )
        labels = [str(sum(map(text.count, "LIVFA")) + rng.gauss(0, 1.5) > 8) for text in sequences]
        samples = Samples(
            "", pd.DataFrame({"label": pd.Categorical(labels), "fold": 0, "family": range(count)})
        )
        for name, model in config["model"].items():
            recipe = Recipe(run, name, model, encode, Reduction())

            def job(
                recipe: Recipe = recipe, samples: Samples = samples, texts: list[str] = sequences
            ) -> None:
                with run.seeded():
                    recipe.fit(recipe.name, samples, encode(texts), samples.training(0))

            yield race(f"encode and train the {name}, {count:,} peptides", "rows", Work(job, count))


class _FreshRun(Command):
    def __call__(self) -> None:
        shutil.rmtree(inputs.scratch() / "run", ignore_errors=True)
        super().__call__()


def _default_run(device: str) -> Row:
    command = _FreshRun(
        CONFIGS.parent / "train.py",
        f"trainer.accelerator={device}",
        f"hydra.run.dir={inputs.scratch() / 'run'}",
    )
    command()  # fills numba's cache
    row = race("train.py, the default run", "call", Work(command, 1))
    start = "import protnn.cli.train; protnn.cli.collect_rarely(); import protnn.training.comparison, numba"
    imports = seconds(Command("-c", start))
    fitting = pd.read_csv(inputs.scratch() / "run/results.csv")["fit_seconds"].sum()
    return replace(row, note=f"{imports:.1f} s of imports; {fitting:.1f} s in the 30 fits that are scored")
