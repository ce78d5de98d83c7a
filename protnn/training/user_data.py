"""A user's own sequences and labels, split so that relatives stay together."""

import re
import warnings
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from protnn.errors import InputError, InputWarning, check_choice, check_whole
from protnn.io.files import read_lines
from protnn.io.label_files import Labelled, read_class_files, read_label_table
from protnn.io.sequence_tables import Columns
from protnn.io.tables import parse_numbers
from protnn.report.table import Table
from protnn.training.families import Relatedness, assign_folds
from protnn.training.samples import TEST, Samples
from protnn.training.settings import build

MOST_CLASSES = 100
_MOST_NUMBERED_CLASSES = 10
_NUMBER = re.compile(r"[+\u2212-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_NEGATIVE = re.compile(
    r"(?i)non|no(?![a-z])|not|neg|false|in(act|ert|sol|stab)|un|control|decoy|low|random|benign|safe|-$"
)


@dataclass(frozen=True)
class UserData:
    """The settings of `data=table` and `data=fasta`; their config files explain each."""

    name: str
    path: Any
    test_path: Any = None
    task: str = "auto"
    positive: Any = None
    folds: int = 5
    sequence_column: str | None = None
    label_column: str | None = None
    id_column: str | None = None
    group_column: str | None = None
    clusters: str | None = None
    relatedness: Mapping[str, Any] = field(default_factory=dict)
    remove_gaps: bool = False
    allow_nucleotides: bool = False

    def __post_init__(self) -> None:
        check_choice("data.task", self.task, ("auto", "classification", "regression"))
        check_whole("data.folds", self.folds, 2, 100)

    def unlabelled(self) -> Samples:
        """For clustering, which needs no folds. Any labels are only carried along."""
        table = pd.DataFrame(self._read(self.path, needs_labels=False)[0], columns=Labelled._fields)
        return Samples(self._title, table.assign(fold=0, family=table.index).astype({"label": "category"}))

    def samples(self, seed: int) -> Samples:
        training, column = self._read(self.path, needs_labels=True)
        # A test set is never split, so it needs no groups.
        ungrouped, known = replace(self, group_column=None, clusters=None), {each.label for each in training}
        test = ungrouped._read(self.test_path, True, known)[0] if self.test_path else []
        table = pd.DataFrame(training + test, columns=Labelled._fields)
        table["label"] = self._labels(training, test)
        relatedness = build(Relatedness, self.relatedness)
        # The test set has no say in the training folds, not even as a link between two families.
        family = self._families(training, relatedness)
        labels = table["label"][: len(training)]
        strata = labels.cat.codes if labels.dtype == "category" else labels.rank(pct=True) * 9.99 // 2
        table["fold"] = [
            *assign_folds(family, strata.tolist(), self._fold_count(labels, family), seed),
            *[TEST] * len(test),
        ]
        joint = ungrouped._families(training + test, relatedness) if test else family
        table["family"] = family + [len(table) + each for each in joint[len(training) :]]
        return Samples(
            self._title, table.drop(columns=["group", "row"]), audit=[_audit(table, joint, column)]
        )

    @property
    def _title(self) -> str:
        return Path(self.path).name if isinstance(self.path, str) else "FASTA files"

    def _fold_count(self, labels: pd.Series, family: list[int]) -> int:
        """Of two classes, a fold that lacked one could not be scored."""
        if labels.dtype != "category" or len(labels.cat.categories) != 2:
            return self.folds
        spread = pd.Series(family).groupby(labels, observed=False).nunique()
        if not 2 <= spread.min() < self.folds:
            return self.folds
        message = f"the class {spread.idxmin()} has only {spread.min()} families, so there are as many folds"
        warnings.warn(message, InputWarning, 2)
        return int(spread.min())

    def _read(self, path: Any, needs_labels: bool, known: Collection[str] = ()) -> tuple[list[Labelled], str]:
        rules = {"remove_gaps": self.remove_gaps, "allow_nucleotides": self.allow_nucleotides}
        if self.name == "fasta":
            return read_class_files(path, known, **rules), ""
        names = self.sequence_column, self.id_column, self.label_column, self.group_column
        columns = Columns(*names, spelling="data.{}_column")
        return read_label_table(Path(str(path)).expanduser(), columns, needs_labels, **rules)

    def _labels(self, training: list[Labelled], test: list[Labelled]) -> Any:
        texts = {each.label for each in training}
        numbers = {float(re.sub("\u2212", "-", t).replace(",", ".")) for t in texts if _NUMBER.fullmatch(t)}
        measured = len(numbers) > _MOST_NUMBERED_CLASSES or any(value % 1 for value in numbers)
        if self.task == "regression" or (self.task == "auto" and self.name == "table" and measured):
            values = [
                parse_numbers({each.row or n: each.label for n, each in enumerate(part)}, str(path))
                for part, path in ((training, self.path), (test, self.test_path))
            ]
            if len(set(values[0])) < 2:
                raise InputError(f"{self.path}: every label is the same, so there is nothing to learn")
            return values[0] + values[1]
        # A spreadsheet writes the same class as 1 or as 1.0.
        names = [re.sub(r"^([+-]?\d+)[.,]0+$", r"\1", each.label) for each in training + test]
        classes = self._classes(Counter(names[: len(training)]))
        for name in sorted(set(names) - set(classes)):
            hint = "; name each file's class, as in {class:file}" * (self.name == "fasta")
            raise InputError(f"{self.test_path}: the class {name!r} is not among {', '.join(classes)}{hint}")
        return pd.Categorical(names, classes)

    def _classes(self, counts: Counter[str]) -> list[str]:
        """In order. With two, the second is the positive one."""
        if not 2 <= len(counts) <= MOST_CLASSES:
            hint = "give a file for each class" if self.name == "fasta" else "check data.label_column"
            raise InputError(f"{self.path}: found {len(counts):,} classes, not 2 to {MOST_CLASSES}; {hint}")
        spellings: dict[str, str] = {}
        for name in counts:
            if (other := spellings.setdefault(name.casefold(), name)) != name:
                raise InputError(
                    f"{self.path}: are {other!r} and {name!r} one class? Spell each class one way"
                )
        classes = sorted(counts, key=lambda name: (not _NEGATIVE.match(name), name.zfill(9 * name.isdigit())))
        if self.positive is not None:
            positive = spellings.get(
                str(self.positive).casefold(), str(self.positive)
            )  # Hydra reads TRUE as True
            check_choice("positive class", positive, classes)
            classes.sort(key=lambda name: name == positive)
        return classes

    def _families(self, rows: Sequence[Labelled], relatedness: Relatedness) -> list[int]:
        sequences = [each.sequence for each in rows]
        if self.clusters:
            return relatedness.given(sequences, _cluster_names(rows, self.clusters)).tolist()
        if self.group_column:
            return relatedness.given(sequences, [each.group for each in rows]).tolist()
        return relatedness.families(sequences).tolist()


def _cluster_names(rows: Sequence[Labelled], path: str) -> list[str]:
    """MMseqs2 writes a representative and a member on each line, and cuts `sp|P12345|NAME` to its accession."""
    leaders = {}
    for number, line in enumerate(read_lines(Path(path).expanduser()), 1):
        if cells := line.split():
            if len(cells) != 2:
                raise InputError(
                    f"{path}: line {number}: expected a representative and a member, as MMseqs2 writes"
                )
            leaders[cells[1]] = cells[0]
    names = [leaders.get(row.id) or leaders.get([*row.id.split("|"), ""][1], "") for row in rows]
    if "" in names:
        raise InputError(f"{path}: the id {rows[names.index('')].id} is in no cluster")
    return names


def _audit(table: pd.DataFrame, joint_families: list[int], label_column: str) -> Table:
    tested = (table["fold"] == TEST).to_numpy()
    training, test, joint = table[~tested], table[tested], np.array(joint_families)
    counts = {"Training sequences": len(training)}
    if table["label"].dtype == "category":
        counts |= {f"of class {name}": n for name, n in training["label"].value_counts(sort=False).items()}
    counts |= {
        "Families of relatives": training["family"].nunique(),
        "Sequences in the largest family": training["family"].value_counts().max(),
        "Duplicates of an earlier sequence": training["sequence"].duplicated().sum(),
        "Sequences with conflicting labels": (table.groupby("sequence")["label"].nunique() > 1).sum(),
    }
    classes = list(table["label"].cat.categories) if table["label"].dtype == "category" else []
    note = f"The labels are the column {label_column} (data.label_column), " * bool(label_column)
    note += f"read as {'classes' if classes else 'numbers'} (data.task).\n" * bool(label_column)
    note += f"The positive class is {classes[1]} (data.positive).\n" if len(classes) == 2 else ""
    note += "Each family lies in one fold."
    if len(test):
        counts |= {
            "Test sequences": len(test),
            "identical to a training sequence": test["sequence"].isin(training["sequence"]).sum(),
            "related to one": np.isin(joint[tested], joint[~tested]).sum(),
        }
        note += " Test sequences with relatives in training flatter the test score."
    return Table("The data", ["", "Count"], [[name, f"{count:,}"] for name, count in counts.items()], note)
