"""One table and one report from many runs."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from protnn.errors import InputError
from protnn.io.files import from_text_cell, write_table, write_text
from protnn.report.comparison import Comparison, comparison_page
from protnn.report.scores import score_tables
from protnn.report.table import Table

_MOST_DRAWN = 24


def merge_runs(folders: Sequence[Path], output: Path) -> list[Table]:
    """Every finished run in or below `folders`. Each model's name gets the settings in which its run differs."""
    records = sorted({path.resolve() for folder in folders for path in folder.rglob("config.yaml")})
    runs = [path.parent for path in records if path.with_name("results.csv").is_file()]
    if not runs:
        raise InputError(f"found no finished run in {', '.join(map(str, folders))}")
    if (output / "config.yaml").exists():
        raise InputError(f"{output} holds a run; merge into another folder")
    configs = [dict(_flat(yaml.safe_load((run / "config.yaml").read_text("utf-8")))) for run in runs]
    tasks = {config.get("task") for config in configs}
    names = _differences(configs, runs)
    results = pd.concat([_read(run, "results.csv", name) for run, name in zip(runs, names, strict=True)])
    predictions = None
    if tasks <= {"compare", "search"} and not {"r2", "accuracy"} <= set(results):
        parts = [_read(run, "predictions.csv", name) for run, name in zip(runs, names, strict=True)]
        predictions = _pooled(parts)
        tables = score_tables(f"{len(runs)} runs", results, predictions)
    else:
        means = results.drop(columns=["fold", "run"]).groupby(["encoder", "model"], sort=False).mean()
        rows = [[*keys, *(f"{value:.3f}" for value in row)] for keys, row in means.iterrows()]
        tables = [Table(f"Means of {len(runs)} runs", ["Encoder", "Model", *means], rows, names=2)]
    drawn = predictions if len(results.groupby(["encoder", "model"])) <= _MOST_DRAWN else None
    output.mkdir(parents=True, exist_ok=True)
    write_text(output / "report.html", comparison_page(Comparison(f"{len(runs)} runs", tables, drawn)))
    write_table(output / "results.csv", results)
    return tables


def _flat(config: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in config.items():
        yield from _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else [(f"{prefix}{key}", value)]


def _differences(configs: list[dict[str, Any]], runs: list[Path]) -> list[str]:
    varied = [
        key
        for key in dict.fromkeys(key for config in configs for key in config)
        if len({repr(config[key]) for config in configs if key in config}) > 1
    ]
    names = [
        " ".join(f"{key.rpartition('.')[2]}={config[key]}" for key in varied if key in config)
        for config in configs
    ]
    return [
        f"{name} #{index}".strip() if names.count(name) > 1 else name for index, name in enumerate(names, 1)
    ]


def _read(run: Path, name: str, suffix: str) -> pd.DataFrame:
    table = pd.read_csv(run / name, dtype=str, keep_default_na=False).rename(columns=from_text_cell)
    texts = {"id", "fold", "encoder", "model", "sequence"}
    texts |= {"label", "prediction"} if any(column.startswith("p_") for column in table) else set()
    for column, cells in table.items():
        table[column] = cells.map(from_text_cell) if column in texts else pd.to_numeric(cells)
    return table.assign(model=(table["model"] + f" {suffix}").str.strip(), run=str(run))


def _pooled(parts: list[pd.DataFrame]) -> pd.DataFrame | None:
    """Models can be paired only if every run predicted the same samples."""
    keys = ["id", "sequence", "label"]
    if (
        len(
            {
                frozenset(zip(*(part[key] for key in keys), part["fold"] == "test", strict=True))
                for part in parts
            }
        )
        > 1
    ):
        return None
    families = parts[0].groupby("sequence")["family"].first()
    table = pd.concat(parts, ignore_index=True)
    classes = [column[2:] for column in parts[0] if column.startswith("p_")]
    kinds = dict.fromkeys(["label", "prediction"], pd.CategoricalDtype(classes)) if classes else {}
    return table.assign(family=table["sequence"].map(families)).astype(kinds)
