"""Cutting helical membrane proteins into the labelled segments that classifiers learn from."""

from collections.abc import Iterable, Iterator

import pandas as pd

from protnn.errors import InputError, check_choice, check_positive
from protnn.topology import LOOPS, LabelledProtein, Region
from protnn.training.datasets import Entry

CLASSES = ("loop", "helix")


def cut_segments(entries: Iterable[Entry], window: int = 20, cut: str = "centred") -> pd.DataFrame:
    """A row for each segment, with its `id`, `sequence`, `label`, `fold`, `family`, `protein` and `start`.

    Loops give windows that do not overlap. The "centred" cut takes a window around each helix's middle. The
    "paper" cut keeps each helix's own length, which gives its label away to any descriptor that counts.
    """
    check_choice("cut", cut, ("centred", "paper"))
    check_positive(window=window)
    rows = [
        (
            f"{entry.protein.id}/{start + 1}-{end}",
            entry.protein.sequence[start:end],
            label,
            entry.fold,
            entry.family,
            entry.protein.sequence,
            start,
        )
        for entry in entries
        if Region.HELIX in entry.protein.labels
        for start, end, label in _spans(entry.protein, window, cut)
    ]
    table = pd.DataFrame(rows, columns=["id", "sequence", "label", "fold", "family", "protein", "start"])
    if missing := set(CLASSES) - set(table["label"]):
        raise InputError(f"the data gives no {' or '.join(sorted(missing))} segments of {window} residues")
    return table.astype({"label": pd.CategoricalDtype(CLASSES), "protein": "category"})


def _spans(protein: LabelledProtein, window: int, cut: str) -> Iterator[tuple[int, int, str]]:
    for region, start, end in protein.segments:
        if region in LOOPS:
            yield from ((first, first + window, "loop") for first in range(start, end - window + 1, window))
        elif region is Region.HELIX and cut == "paper":
            yield start, end, "helix"
        elif region is Region.HELIX and len(protein.sequence) >= window:
            first = min(max(0, (start + end - window) // 2), len(protein.sequence) - window)
            yield first, first + window, "helix"
