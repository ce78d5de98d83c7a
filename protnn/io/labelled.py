"""One reader for every format of labelled proteins."""

import re
from collections.abc import Iterator
from itertools import chain, dropwhile
from pathlib import Path

from protnn.errors import InputError
from protnn.io import uniprot
from protnn.io.fasta import read_fasta
from protnn.io.files import Source, name_of, read_lines
from protnn.io.tables import parse_table
from protnn.io.three_line import parse_three_line
from protnn.topology import LabelledProtein

_PREAMBLE = re.compile(r"\s*($|;|#(?!#gff))")
_EXPECTED = "a three-line file, or UniProt text, XML, TSV or GFF"


def read_labelled(source: Source, fasta: Source | None = None) -> Iterator[LabelledProtein]:
    """Stream the proteins of a three-line file, or of UniProt's flat text, XML, TSV or GFF.

    GFF holds no sequences: they come from `fasta`, by default the FASTA file of the same name beside it.
    """
    origin = name_of(source)
    lines = dropwhile(_PREAMBLE.match, read_lines(source))
    first = next(lines, "").lstrip()
    everything = chain([first], lines)
    if first.startswith("##gff") or "\tUniProtKB\t" in first:
        proteins = uniprot.parse_gff(everything, read_fasta(fasta or _fasta_beside(source)), origin)
    elif first.startswith(">"):
        proteins = parse_three_line(everything, origin)
    elif first.startswith("ID   "):
        proteins = uniprot.parse_flat(everything, origin)
    elif first.startswith("<"):
        proteins = uniprot.parse_xml(everything, origin)
    elif first:
        proteins = uniprot.parse_tsv(parse_table(everything, origin, {"transmembrane"}, _EXPECTED))
    else:
        raise InputError(f"{origin}: the file is empty; expected {_EXPECTED}")
    if (protein := next(proteins, None)) is None:
        raise InputError(f"{origin}: it holds no protein; expected {_EXPECTED}")
    yield from chain([protein], proteins)


def _fasta_beside(source: Source) -> Path:
    path = Path(source)
    for suffix in (".fasta", ".fa", ".faa", ".fasta.gz"):
        if (beside := path.with_name(path.name.split(".gff")[0] + suffix)).is_file():
            return beside
    raise InputError(
        f"{name_of(source)}: GFF holds no sequences; name its FASTA file (--fasta, or data.fasta)"
    )
