"""`protnn-train`, and `train.py` in a checkout."""

import difflib
import logging
import os
import re
import sys
import warnings
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, MissingMandatoryValue, OmegaConf

from protnn.cli import collect_rarely
from protnn.cli.messages import plain_messages
from protnn.errors import InputError, check_choice, check_whole

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the configs inside the package; a checkout has them beside it.
CONFIGS = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"

_TASKS = {
    "compare": ("comparison", "compare"),
    "search": ("search", "search"),
    "cluster": ("clustering", "cluster"),
    "topology": ("topology_experiment", "train_topology"),
}

# Lightning's advice for large jobs, which does not apply to tensors that are already on the device.
_NEEDLESS_ADVICE = (
    r".*returned `None`, this fit will run with no optimizer",
    r".*GPU available but not used",
    r".*smaller than the logging interval",
    r".*isinstance\(treespec, LeafSpec\)",
)


def main() -> None:
    collect_rarely()
    os.environ["HYDRA_FULL_ERROR"] = "1"  # errors then come here, to be put in one line
    with plain_messages():
        try:
            _job()
        except HydraException as error:
            raise InputError(_explain(error)) from None


@hydra.main(config_path=str(CONFIGS), config_name="train", version_base="1.3")
def _job(config: DictConfig) -> float:
    """Returns the cross-validated score, for a sweeper to maximise. A launcher may run it in another process."""
    with plain_messages():
        return _report(config)


def _report(config: DictConfig) -> float:
    try:
        settings: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    except MissingMandatoryValue as error:
        raise InputError(f"set {error.full_key}=...") from None
    tables, score, run = run_task(settings, Path(HydraConfig.get().runtime.output_dir))
    if run.leads:
        print(*tables, sep="\n\n")
        print(f"\nReport: {run.folder / 'report.html'}", file=sys.stderr)
    return score


def run_task(settings: dict[str, Any], folder: Path) -> Any:
    from protnn.training.run import Run

    check_choice("task", settings["task"], _TASKS)
    check_whole("seed", settings["seed"], 0, 2**32 - 1)
    module, function = _TASKS[settings["task"]]
    task = getattr(import_module(f"protnn.training.{module}"), function)
    with warnings.catch_warnings():
        quiet_lightning()
        run = Run(folder, settings)
        return *task(run), run


def quiet_lightning() -> None:
    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    for advice in _NEEDLESS_ADVICE:
        warnings.filterwarnings("ignore", advice)


def _explain(error: HydraException) -> str:
    message = str(error).strip().splitlines()[0]
    if isinstance(error, MissingConfigException):
        group, _, name = str(error.missing_cfg_file).rpartition("/")
        check_choice(group, name, sorted(path.stem for path in (CONFIGS / group).glob("*.yaml")))
    if found := re.match(r"Could not override '([^'@]+)", message):
        close = difflib.get_close_matches(found[1], sorted(set(_all_keys()) - {found[1]}))
        hint = f"did you mean {' or '.join(close)}?" if close else "--help shows them all"
        return f"the chosen configs have no setting {found[1]}; {hint}"
    quoting = (
        """; a value with unusual characters needs both kinds of quotes: "data.path='my file (1).csv'\""""
    )
    return message + quoting * ("Override" in type(error).__name__)


def _all_keys() -> Iterator[str]:
    def keys(value: Any, prefix: str) -> Iterator[str]:
        for key, item in value.items() if isinstance(value, dict) else ():
            yield from (f"{prefix}{key}", *keys(item, f"{prefix}{key}."))

    for path in CONFIGS.rglob("*.yaml"):
        group = path.parent.name
        prefix = {"configs": "", "experiment": "", "model": f"model.{path.stem}."}.get(group, f"{group}.")
        yield from (group, *keys(OmegaConf.to_container(OmegaConf.load(path)), prefix))
