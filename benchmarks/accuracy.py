"""Score other predictors, and a run's window classifiers, on the sets that the model cards use."""

import argparse
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import pyTMHMM.api

import protnn
from protnn.functional.scoring import tally_topology
from protnn.io import read_three_line
from protnn.pipelines import HelixScanner
from protnn.report.topology_scores import topology_tables
from protnn.topology import LabelledProtein
from protnn.training import datasets


def tally(truths: Iterable[LabelledProtein], labels: Iterable[str]) -> Counter[str]:
    total = Counter[str]()
    for truth, guess in zip(truths, labels, strict=True):
        total.update(tally_topology(truth.labels, guess))
    return total


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("data", choices=["tmbed", "deeptmhmm"])
    parser.add_argument("--scan", type=Path, help="a comparison's folder, trained on the same data")
    parser.add_argument(
        "--unscreened", type=Path, help="a topology_accurate folder, to score without its screen"
    )
    options = parser.parse_args()
    entries = sorted(datasets.load({"name": options.data}), key=lambda entry: entry.fold)
    truths, tallies = [entry.protein for entry in entries], {}

    def held_out(folder: Path, name: str) -> Iterable[str]:
        for fold in range(5):
            model = protnn.load(folder / "models" / f"{name}-fold{fold}.safetensors")
            model.doubt = 0
            predictor = HelixScanner(model) if options.scan else model
            yield from (
                each.labels for each in predictor.predict(e.protein for e in entries if e.fold == fold)
            )

    if options.scan:
        tallies = {
            name: tally(truths, held_out(options.scan, f"row_sums-{name}")) for name in ("cpnn", "mlp", "svm")
        }
    elif options.unscreened:
        tallies["unscreened"] = tally(truths, held_out(options.unscreened, "accurate"))
    else:
        model = pyTMHMM.api.parse(pyTMHMM.api.DEFAULT_MODEL)[1]
        known = (text.replace("X", "A") for text in protnn.SequenceBatch.from_records(truths).to_strings())
        tallies["TMHMM"] = tally(truths, (pyTMHMM.predict(text, model, False).upper() for text in known))
        if options.data == "tmbed":
            paths = (datasets.data_folder() / "tmbed/predictions").iterdir()
            theirs = {each.id: each.labels for path in paths for each in read_three_line(path)}
            tallies["TMbed"] = tally(truths, (theirs[truth.id] for truth in truths))
    print(*topology_tables(tallies, whole=not options.scan), sep="\n\n")


main()
