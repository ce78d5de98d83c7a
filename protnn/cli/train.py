"""`protnn-train`, and `train.py` in a checkout."""

import logging
import sys
import warnings
from pathlib import Path
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from protnn.cli.messages import plain_messages

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the configs inside the package; a checkout has them beside it.
CONFIGS = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"

# Lightning's advice for large jobs, which does not apply to tensors that are already on the device.
_NEEDLESS_ADVICE = (
    r".*returned `None`, this fit will run with no optimizer",
    r".*but have no `validation_step`",
    r".*GPU available but not used",
    r".*isinstance\(treespec, LeafSpec\)",
)


@hydra.main(config_path=str(CONFIGS), config_name="train", version_base="1.3")
def main(config: DictConfig) -> None:
    from protnn.training.comparison import compare
    from protnn.training.run import Run
    from protnn.training.topology_experiment import train_topology

    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    with plain_messages():
        for advice in _NEEDLESS_ADVICE:
            warnings.filterwarnings("ignore", advice)
        settings: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
        run = Run(Path(HydraConfig.get().runtime.output_dir), settings["trainer"])
        with run.progress:
            tables = (train_topology if settings["topology"] else compare)(settings, run)
        print(*tables, sep="\n\n")
        print(f"\nReport: {run.folder / 'report.html'}", file=sys.stderr)
