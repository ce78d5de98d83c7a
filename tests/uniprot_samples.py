"""One made-up protein in each of UniProt's formats."""

SEQUENCE = "MKKLLLAVLASAEDTNGSQWLIVGAVLLGIVAFLIRRKSE"
LABELS = "S" * 12 + "O" * 7 + "M" * 16 + "I" * 5
FEATURES = [
    ("SIGNAL", 1, 12, ""),
    ("TOPO_DOM", 13, 19, "Extracellular"),
    ("TRANSMEM", 20, 35, "Helical"),
    ("TOPO_DOM", 36, 40, "Cytoplasmic"),
]
LONG_NAMES = {"SIGNAL": "Signal peptide", "TOPO_DOM": "Topological domain", "TRANSMEM": "Transmembrane"}


def flat(features, old=False):
    rows = [
        f"FT   {key:<8} {start:>6} {end:>6}       {note}"
        if old
        else f'FT   {key:<16}{start}..{end}\nFT{"":19}/note="{note}"'
        for key, start, end, note in features
    ]
    head = "ID   TEST_HUMAN              Reviewed;          40 AA.\nAC   P00001;\n"
    return (
        head
        + "\n".join(rows)
        + f"\nSQ   SEQUENCE   40 AA;  4000 MW;  0000000000000000 CRC64;\n     {SEQUENCE}\n//\n"
    )


def xml(features):
    def end(tag, place):
        status = {"<": 'status="less than"', "?": 'status="unknown"'}.get(str(place)[0], "")
        return f"<{tag} {status} " + f'position="{str(place).strip("<")}"' * (place != "?") + "/>"

    body = "".join(
        f'<feature type="{LONG_NAMES[key].lower()}{" region" * (key == "TRANSMEM")}" description="{note}">'
        f"<location>{end('begin', start)}{end('end', stop)}</location></feature>"
        for key, start, stop, note in features
    )
    return (
        '<?xml version="1.0"?>\n<uniprot xmlns="https://uniprot.org/uniprot"><entry dataset="Swiss-Prot">'
        f'<accession>P00001</accession>{body}<sequence length="40">{SEQUENCE}</sequence></entry></uniprot>'
    )


def tsv(features):
    cells = [
        "; ".join(
            f'{key} {start}..{end}; /note="{note}"; /evidence="ECO:0000255"'
            for key, start, end, note in features
            if key == kind
        )
        for kind in LONG_NAMES
    ]
    return (
        "\t".join(["Entry", "Sequence", *LONG_NAMES.values()])
        + "\n"
        + "\t".join(["P00001", SEQUENCE, *cells])
    )


def gff(features):
    rows = [
        f"P00001\tUniProtKB\t{LONG_NAMES[key]}\t{start}\t{end}\t.\t.\t.\tNote={note}\t"
        for key, start, end, note in features
    ]
    return "\n".join(["##gff-version 3", *rows])
