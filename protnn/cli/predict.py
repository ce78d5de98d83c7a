"""`protnn predict`."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import orjson

from protnn.batch import SequenceBatch
from protnn.cli.job import Job
from protnn.errors import InputError, check_choice
from protnn.io import Record
from protnn.io.feature_files import text_header
from protnn.io.files import as_tsv_cell, replacing, suffix_of
from protnn.io.topology_formats import FORMATS
from protnn.pipelines import HelixScanner, SequencePredictor, TopologyPredictor
from protnn.pipelines.model_file import load
from protnn.topology import Region, Topology

_LABEL_FORMATS = ("tsv", "csv", "jsonl")


def run(job: Job, model_name: str, format_name: str | None, posteriors: bool, plots: Path | None) -> None:
    model = load(model_name, job.device)
    if isinstance(model, SequencePredictor) and model.window:
        model = HelixScanner(model)
    if isinstance(model, TopologyPredictor):
        texts = _topologies(job, model, format_name or _format_of(job.output, FORMATS), posteriors, plots)
    elif not isinstance(model, SequencePredictor):
        raise InputError(f"{model_name} holds a bare {type(model).__name__}, which does not take sequences")
    elif plots:
        raise InputError("--plot draws topologies, and this model gives each sequence one label")
    else:
        texts = _labels(job, model, format_name or _format_of(job.output, _LABEL_FORMATS))
    with job.writing(model_name) as stream:
        stream.writelines(texts)


def _format_of(output: str | None, choices: Collection[str]) -> str:
    suffix = suffix_of(output).replace("gff3", "gff").replace("gff", "gff3")
    if suffix not in choices and suffix in ("csv", "xlsx", "xls", "parquet", "npz", "gff3", "json"):
        raise InputError(f"{output}: this model cannot write {suffix}; choose from {', '.join(choices)}")
    return suffix if suffix in choices else "tsv"


def _topologies(
    job: Job, model: TopologyPredictor, format_name: str, posteriors: bool, plots: Path | None
) -> Iterator[bytes]:
    check_choice("format", format_name, FORMATS)
    layout = FORMATS[format_name]
    if layout.needs_sides and Region.INSIDE not in model.regions:
        usable = ", ".join(name for name, other in FORMATS.items() if not other.needs_sides)
        raise InputError(
            f"the {format_name} format shows sides, which this model does not know; use {usable}"
        )
    posteriors = posteriors or layout.needs_posteriors or bool(plots)
    predict = partial(model.predict_chunk, posteriors=posteriors)
    proteins: Iterable[Topology] = chain.from_iterable(job.map(model, predict, model.chunks(job.records())))
    return map(str.encode, layout.write(_plotting(proteins, plots) if plots else proteins, posteriors))


def _plotting(proteins: Iterable[Topology], folder: Path) -> Iterator[Topology]:
    from protnn.report.topology_plot import posterior_plot

    for number, protein in enumerate(proteins, 1):
        folder.mkdir(parents=True, exist_ok=True)
        # The number keeps repeated ids apart, and the input's order.
        name = f"{number}_{re.sub(r'[^A-Za-z0-9.-]+', '_', protein.id)[:100]}.png"
        with replacing(folder / name, durable=False) as scratch:
            posterior_plot(protein).savefig(scratch, format="png", dpi=150)
        yield protein


def _labels(job: Job, model: SequencePredictor, format_name: str) -> Iterator[bytes]:
    check_choice("format for this model", format_name, _LABEL_FORMATS)
    names = [
        "id",
        "prediction",
        *(f"p_{name}" for name in model.classes),
        *["row", "column"] * bool(model.mapper),
    ]
    delimiter = "," if format_name == "csv" else "\t"

    def as_text(records: list[Record]) -> bytes:
        rows = zip(*_columns(model, records), strict=True)
        if format_name == "jsonl":
            return b"".join(orjson.dumps(dict(zip(names, row, strict=True))) + b"\n" for row in rows)
        lines = (
            [as_tsv_cell(str(cell), delimiter) for cell in row[:2]] + list(map(str, row[2:])) for row in rows
        )
        return "".join(delimiter.join(line) + "\n" for line in lines).encode()

    texts = job.map(model, as_text, model.chunks(job.records()))
    first = next(texts, b"")  # the header waits for it, so that bad input prints nothing
    return chain([] if format_name == "jsonl" else [text_header(names, delimiter)], [first], texts)


def _columns(model: SequencePredictor, records: list[Record]) -> list[list[Any]]:
    batch = SequenceBatch.from_records(records).send(model.device)
    with model.predicting():
        outputs = model(batch).cpu()
        places = (model.mapper.locate(batch) + 1).T.tolist() if model.mapper else []
    ids = [record.id for record in records]
    if not model.classes:
        return [ids, [float(f"{value:.7g}") for value in model.answers(outputs)], *places]
    return [ids, model.answers(outputs), *outputs.double().round(decimals=6).T.tolist(), *places]
