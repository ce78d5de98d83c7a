"""From a config to its samples and encoders."""

from collections.abc import Mapping
from typing import Any

from protnn.errors import InputError
from protnn.nn.encoders import Encoder, encoder
from protnn.training import datasets
from protnn.training.samples import Samples
from protnn.training.settings import build
from protnn.training.user_data import UserData
from protnn.training.windows import cut_segments


def load_samples(config: Mapping[str, Any], needs_labels: bool = True, left_out: int = 1) -> Samples:
    """Every class must outlast leaving `left_out` folds out of training."""
    data, segments = config["data"], config["segments"]
    if data["name"] in ("table", "fasta"):
        source = build(UserData, data)
        samples = source.samples(config["seed"]) if needs_labels else source.unlabelled()
    else:
        table = cut_segments(datasets.load(data), segments["window"], segments["cut"])
        samples = Samples(
            data["name"],
            table,
            segments["window"],
            segments["largest_ratio"],
            segments["context"] and config["task"] == "compare",
        )
    if needs_labels and samples.classes:
        spread = samples.table.query("fold >= 0").groupby("label", observed=False)["fold"].nunique()
        if spread.min() <= left_out:
            raise InputError(
                f"the class {spread.idxmin()} lies in {'one fold' if spread.min() < 2 else 'two folds'}, too few "
                f"to cross-validate; it needs at least {left_out + 1} unrelated sequences"
            )
    return samples


def load_encoders(config: Mapping[str, Any]) -> dict[str, Encoder]:
    if not (chosen := config.get("encoder")):
        raise InputError("choose at least one encoder")
    if config["join_encoders"]:
        return {"+".join(chosen): encoder(chosen)}
    return {name: encoder(name, **options or {}) for name, options in chosen.items()}
