"""Where labelled proteins come from."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pooch

from protnn.errors import InputError, check_choice
from protnn.io import read_labelled, read_three_line
from protnn.io.cache import cache_folder
from protnn.io.files import read_lines
from protnn.topology import LabelledProtein
from protnn.training.families import Relatedness, assign_folds
from protnn.training.settings import build

STARTER = Path(__file__).parents[1] / "data" / "starter.3line.xz"

TMBED_URL = (
    "https://raw.githubusercontent.com/BernhoferM/TMbed/e87e5dd49738766ad3952fe043c25996827c056d/data/cv"
)
TMBED_FILES = {
    "cv_00_a.fasta": "27e8f7dba85322846b028a2a8b14fa99a0dbb125e6b3b8cfac69f4deef10f0a2",
    "cv_01_a.fasta": "4fc4b990475bce3abdd231c14c3870eb5dd167a9cfc71dc898366840ae18c6cd",
    "cv_02_a.fasta": "803fe04facdeb5e953ed402cec0787aa5d561b12d05653933cb136b1a55d70ad",
    "cv_03_a.fasta": "5424fe727cb93cbfae3e7916df21442592d0a4cb733ae4a552f1e1a7ed1b5815",
    "cv_04_a.fasta": "afd583e6a7e2b6b5983fa5bffb255dd18aa6e91040fd4b43d3b6cc0d7ef42079",
}


@dataclass(frozen=True)
class Entry:
    """A protein's place in a data set. Related proteins share a `family`, and a family lies in one `fold`."""

    protein: LabelledProtein
    fold: int
    family: str
    measured: bool = True
    """False if its labels are mostly another program's predictions."""


def data_folder() -> Path:
    return Path(os.environ.get("PROTNN_DATA") or cache_folder()).expanduser()


def starter() -> list[Entry]:
    """The 694 single-pass membrane proteins that ship with protnn."""
    entries = []
    for protein in read_three_line(STARTER):
        fields = dict(field.split("=") for field in protein.description.split())
        entries.append(Entry(protein, int(fields["fold"]), f"starter {fields['family']}", measured=False))
    return entries


def tmbed(url: str = TMBED_URL) -> list[Entry]:
    """The TMbed set (Bernhofer & Rost 2022, doi:10.1186/s12859-022-04873-x) in its five official folds.

    Its authors removed homologues, so each protein is its own family.
    """
    paths = fetch(url, TMBED_FILES, data_folder() / "tmbed")
    return [
        Entry(protein, fold, protein.id)
        for fold, path in enumerate(paths)
        for protein in read_three_line(path)
    ]


def deeptmhmm() -> list[Entry]:
    """The DeepTMHMM set (Hallgren et al. 2022, doi:10.1101/2022.04.08.487609) in its five official folds.

    It has no licence, so it serves only as a benchmark.
    """
    proteins, table = _provided("deeptmhmm/DeepTMHMM.3line", "deeptmhmm/folds.tsv")
    folds = dict(map(str.split, read_lines(table)))
    return [Entry(each, int(folds[each.id.split("|")[0]]), each.id) for each in read_three_line(proteins)]


def human() -> list[Entry]:
    """The human proteome with UniProt's annotations. It only adds to other sets, so it has no folds."""
    paths = _provided("uniprot/human_topology.gff.gz", "proteomes/human.fasta.gz")
    return [Entry(protein, 0, protein.id, measured=False) for protein in read_labelled(*paths)]


def annotated(path: str, fasta: str | None = None, folds: int = 5) -> list[Entry]:
    """A user's labelled proteins, in any format of `read_labelled`, with relatives kept in one fold."""
    proteins = list(read_labelled(Path(str(path)).expanduser(), fasta and Path(fasta).expanduser()))
    families = Relatedness().families([protein.sequence for protein in proteins]).tolist()
    assigned = assign_folds(families, [protein.type for protein in proteins], folds, seed=0).tolist()
    return list(map(Entry, proteins, assigned, map(str, families)))


def _provided(*names: str) -> list[Path]:
    for name in names:
        if not (data_folder() / name).is_file():
            raise InputError(f"{name} is not in {data_folder()}; docs/experiments.md says where to get it")
    return [data_folder() / name for name in names]


def fetch(url: str, checksums: dict[str, str], folder: Path) -> list[Path]:
    """Download the files that `folder` lacks. A file appears there only once its SHA-256 has matched."""
    for name, checksum in checksums.items():
        if (folder / name).exists():
            continue
        try:
            pooch.retrieve(f"{url}/{name}", f"sha256:{checksum}", name, folder)
        except (OSError, ValueError) as error:
            cause = "its checksum is wrong" if "hash" in str(error) else type(error).__name__
            raise InputError(
                f"{name} is not in {folder} and could not be downloaded ({cause}); get {', '.join(checksums)} "
                f"from {url}/ and put them in that folder, or set PROTNN_DATA to a folder that holds {folder.name}/"
            ) from None
    return [folder / name for name in checksums]


_SETS: dict[str, Callable[..., list[Entry]]] = {
    kind.__name__: kind for kind in (starter, tmbed, deeptmhmm, human, annotated)
}


def load(config: Mapping[str, Any]) -> list[Entry]:
    """The data set that a `data` config names."""
    check_choice("data set", config["name"], _SETS)
    return build(_SETS[config["name"]], {key: value for key, value in config.items() if key != "name"})


def chosen_folds(wanted: Sequence[int] | None, present: Iterable[int]) -> list[int]:
    folds = sorted(map(int, set(present)))
    if wanted is not None and (not isinstance(wanted, Sequence) or not set(wanted) <= set(folds)):
        raise InputError(f"folds must be a list drawn from {folds}, not {wanted}")
    return folds if wanted is None else sorted(set(wanted))
