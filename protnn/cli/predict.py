"""`protnn predict`."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path

from protnn.cli.job import Job
from protnn.errors import InputError, check_choice
from protnn.io.files import replacing
from protnn.io.topology_formats import FORMATS
from protnn.pipelines import HelixScanner, SequenceClassifier, TopologyPredictor
from protnn.pipelines.model_file import load
from protnn.topology import Region, Topology


def run(job: Job, model_name: str, format_name: str, posteriors: bool, plots: Path | None) -> None:
    check_choice("format", format_name, FORMATS)
    layout, model = FORMATS[format_name], load(model_name, job.device)
    if isinstance(model, SequenceClassifier):
        model = HelixScanner(model)
    if not isinstance(model, TopologyPredictor):
        raise InputError(f"{model_name} holds a bare {type(model).__name__}, which does not take sequences")
    if layout.needs_sides and Region.INSIDE not in model.regions:
        usable = ", ".join(name for name, other in FORMATS.items() if not other.needs_sides)
        raise InputError(
            f"the {format_name} format shows sides, which this model does not know; use {usable}"
        )
    predict = partial(
        model.predict_chunk, posteriors=(posteriors := posteriors or layout.needs_posteriors or bool(plots))
    )
    with job.writing(model_name) as stream:
        proteins: Iterable[Topology] = chain.from_iterable(job.map(predict, model.chunks(job.records())))
        stream.writelines(
            map(str.encode, layout.write(_plotting(proteins, plots) if plots else proteins, posteriors))
        )


def _plotting(proteins: Iterable[Topology], folder: Path) -> Iterator[Topology]:
    from protnn.report.topology_plot import posterior_plot

    for number, protein in enumerate(proteins, 1):
        folder.mkdir(parents=True, exist_ok=True)
        # The number keeps repeated ids apart, and the input's order.
        with replacing(
            folder / f"{number}_{re.sub(r'[^A-Za-z0-9.-]+', '_', protein.id)[:100]}.png"
        ) as scratch:
            posterior_plot(protein).savefig(scratch, format="png", dpi=150)
        yield protein
