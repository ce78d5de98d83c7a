"""Topology scores as tables."""

from collections import Counter
from collections.abc import Mapping

from protnn.functional.scoring import SEGMENT_SCORES, WHOLE_SCORES
from protnn.report.table import Table


def topology_tables(tallies: Mapping[str, Counter[str]], whole: bool = True) -> list[Table]:
    """A column for each named tally of `tally_topology`. `whole` is False for models that know no sides."""

    def table(title: str, first: str, scores: Mapping[str, tuple[str, str]], note: str = "") -> Table:
        rows = [
            [name.replace("_", " "), *(_share(tally[part], tally[total]) for tally in tallies.values())]
            for name, (part, total) in scores.items()
        ]
        return Table(title, [first, *tallies], rows, note)

    note = "False positives are soluble proteins that were given a helix or a strand."
    tables = [table("Segments and proteins found (TMbed's rule)", "Score", SEGMENT_SCORES, note)]
    return [table("Whole topology right (DeepTMHMM's rule)", "Type", WHOLE_SCORES)] * whole + tables


def _share(part: int, total: int) -> str:
    return f"{part}/{total} {part / total:6.1%}" if total else "-"
