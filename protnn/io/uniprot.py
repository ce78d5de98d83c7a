"""UniProt's topology annotations, from flat text, XML, TSV, or GFF with its FASTA."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote

from protnn.errors import InputError
from protnn.io.sequences import Record, SequenceCleaner, Tally
from protnn.io.tables import Table, heading
from protnn.topology import LabelledProtein, Region

# Each kind of feature as flat text and TSV, XML, and GFF name it.
_KINDS = {
    name.lower(): names[0]
    for names in (
        ("SIGNAL", "signal peptide"),
        ("TRANSMEM", "transmembrane region", "Transmembrane"),
        ("INTRAMEM", "intramembrane region", "Intramembrane"),
        ("TOPO_DOM", "topological domain"),
    )
    for name in names
}
_INSIDE = re.compile("cytoplasmic|cytosolic|mitochondrial matrix|stromal|nuclear|intravirion")
_OUTSIDE = re.compile(
    "extracellular|lumenal|periplasm|intermembrane|exoplasmic|vesicular|vacuolar|perinuclear|"
    "virion surface|intragranular|peroxisomal"
)
_TSV_FEATURE = re.compile(
    r'\b(SIGNAL|TRANSMEM|INTRAMEM|TOPO_DOM) ([<>?]?\d*)(?:\.\.([<>?]?\d*))?(?=;|$)(?:; /note="([^"]*)")?'
)
_UNREAD = {f"{code}   " for code in ("RN", "RP", "RC", "RX", "RG", "RA", "RT", "RL", "CC", "DR")}


class Feature(NamedTuple):
    """`start` and `end` are as UniProt writes them: 1-based, inclusive, and perhaps fuzzy, like `<1` or `?`."""

    kind: str
    start: str
    end: str
    note: str


def label(name: str, sequence: str, features: Iterable[Feature], origin: str) -> LabelledProtein:
    """Residues that no feature covers are taken for loops on an unknown side."""
    features = sorted(
        features, key=lambda feature: feature.kind != "TOPO_DOM"
    )  # domains give way to the rest
    barrel = any(feature.kind == "TRANSMEM" and "beta" in feature.note.lower() for feature in features)
    labels = bytearray(Region.LOOP * len(sequence), "ascii")
    if any(len(end) > 10 for feature in features for end in feature[1:3]):
        raise InputError(f"{origin}: record {name}: a feature's position has too many digits")
    spans = [[int(digits) if (digits := end.strip("<>?")) else None for end in f[1:3]] for f in features]
    for feature, (first, last) in zip(features, spans, strict=True):
        if not 1 <= (first or 1) <= (last or len(sequence)) <= len(sequence) or 0 in (first, last):
            raise InputError(
                f"{origin}: record {name}: {feature.kind} {feature.start}..{feature.end} does not fit its "
                f"{len(sequence)} residues; the sequence and the features must come from one release"
            )
        if feature.start.isdigit() and feature.end.isdigit() and first and last:
            region = _region(feature, barrel)
            labels[first - 1 : last] = region.encode() * (last - first + 1)
    for feature, (first, last) in zip(features, spans, strict=True):
        if feature.start.isdigit() and feature.end.isdigit() and first:
            if feature.kind == "TRANSMEM" and first > 1 and labels[first - 2] == labels[first - 1]:
                labels[first - 1] = ord(Region.LOOP)  # two segments that touch must not read as one
        else:
            start, end = _doubtful_stretch(labels, first, last)
            labels[start:end] = Region.UNKNOWN.encode() * (end - start)
    return LabelledProtein(name, sequence, labels.decode())


def _region(feature: Feature, barrel: bool) -> Region:
    note = feature.note.lower()
    if feature.kind == "SIGNAL":
        return Region.UNKNOWN if "not cleaved" in note else Region.SIGNAL
    if feature.kind == "TRANSMEM":
        return Region.STRAND if "beta" in note else Region.HELIX
    if feature.kind == "INTRAMEM":
        return Region.LOOP
    if barrel and ("periplasm" in note or "intermembrane" in note):
        return Region.PERIPLASM
    # A barrel in an organelle's outer membrane has the cytoplasm on its outer side.
    if _OUTSIDE.search(note) or (barrel and "cytoplasm" in note):
        return Region.OUTSIDE
    return Region.INSIDE if _INSIDE.search(note) else Region.LOOP


def _doubtful_stretch(labels: bytearray, first: int | None, last: int | None) -> tuple[int, int]:
    """An end with no number reaches as far as the residues that no other feature claims."""
    start, end = (first or last or 1) - 1, last or first or 1
    loop = Region.LOOP.encode()
    if first is None:
        start = len(labels[:start].rstrip(loop))
    if last is None:
        end = len(labels) - len(labels[end:].lstrip(loop))
    return start, end


def parse_flat(lines: Iterable[str], origin: str) -> Iterator[LabelledProtein]:
    from Bio import SeqIO

    # References, comments and cross-references are most of an entry, and of the time to parse it.
    kept = (line for line in lines if line.strip() and line[:5] not in _UNREAD)
    return _from_biopython(SeqIO.parse(io.StringIO("\n".join([*kept, ""])), "swiss"), origin)


def parse_xml(lines: Iterable[str], origin: str) -> Iterator[LabelledProtein]:
    from Bio import SeqIO

    # Downloads name the namespace with https or with http, and Biopython knows only the second.
    text = "\n".join(lines).replace('xmlns="https://uniprot.org/', 'xmlns="http://uniprot.org/')
    return _from_biopython(SeqIO.parse(io.BytesIO(text.encode()), "uniprot-xml"), origin)


def _from_biopython(entries: Iterator[Any], origin: str) -> Iterator[LabelledProtein]:
    clean, name = SequenceCleaner(origin), None
    while True:
        try:
            entry = next(entries, None)
        except Exception as error:  # Biopython's parsers fail in many ways, assertions included
            where = f"the entry after {name}" if name else "the first entry"
            cause = " ".join(str(error).split())[:120] or type(error).__name__
            raise InputError(f"{origin}: {where} is not a whole UniProt entry ({cause})") from None
        if entry is None:
            return clean.finish()
        name = entry.id
        features = [
            Feature(
                _KINDS[feature.type.lower()],
                _position(feature.location.start, 1),
                _position(feature.location.end, 0),
                feature.qualifiers.get("note") or feature.qualifiers.get("description") or "",
            )
            for feature in entry.features
            # A feature with a reference lies on another isoform.
            if feature.type.lower() in _KINDS and not feature.location.ref
        ]
        yield label(name, clean(name, str(entry.seq)), features, origin)


def _position(position: Any, shift: int) -> str:
    if not isinstance(position, int):
        return "?"
    return "?" * (type(position).__name__ != "ExactPosition") + str(int(position) + shift)


def parse_tsv(table: Table) -> Iterator[LabelledProtein]:
    origin, headings = table.origin, list(map(heading, table.header))
    clean, empty = SequenceCleaner(origin), Tally("skipped empty records")
    if "sequence" not in headings:
        raise InputError(f"{origin}: a UniProt table needs the column Sequence as well as Transmembrane")
    for number, (_, cells) in enumerate(table.rows, 1):
        row = dict(zip(headings, cells, strict=True))
        name = row.get("entry") or str(number)
        features = [
            Feature(kind, start or "?", end or start or "?", note)
            for column, cell in row.items()
            if column in _KINDS
            for kind, start, end, note in _TSV_FEATURE.findall(cell)
        ]
        if row["transmembrane"] and "TRANSMEM" not in row["transmembrane"]:
            raise InputError(f"{origin}: record {name}: expected a cell such as 'TRANSMEM 150..170'")
        if sequence := clean(name, row["sequence"]):
            yield label(name, sequence, features, origin)
        else:
            empty.add(name)
    clean.finish()
    empty.warn(origin)


def parse_gff(lines: Iterable[str], records: Iterable[Record], origin: str) -> Iterator[LabelledProtein]:
    """Label every record. One that the GFF does not mention has no signal and no crossing."""
    features = defaultdict[str, list[Feature]](list)
    for number, cells in enumerate(csv.reader(lines, delimiter="\t", quoting=csv.QUOTE_NONE), 1):
        if not "".join(cells).strip() or cells[0].lstrip().startswith("#"):
            continue
        if len(cells) < 8 or not all(re.fullmatch(r"[<>?]?\d{0,9}|\.", cell) for cell in cells[3:5]):
            raise InputError(f"{origin}: line {number}: expected nine GFF columns parted by tabs")
        found = features[cells[0].strip()]
        if kind := _KINDS.get(" ".join(cells[2].lower().split())):
            note = re.search(r"(?:^|;)Note=([^;]*)", "".join(cells[8:9]))
            start, end = (cell.strip(".") or "?" for cell in cells[3:5])
            found.append(Feature(kind, start, end, unquote(note[1]) if note else ""))
    unmatched = dict.fromkeys(features)
    for name, sequence in records:
        key = next((part for part in (name, *name.split("|")) if part in features), name)
        unmatched.pop(key, None)
        yield label(name, sequence, features.get(key, []), origin)
    if features and len(unmatched) == len(features):
        raise InputError(f"{origin}: none of its ids, such as {next(iter(features))}, is in the FASTA file")
    absent = Tally("skipped entries that are not in the FASTA file")
    for name in unmatched:
        absent.add(name)
    absent.warn(origin)
