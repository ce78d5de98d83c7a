"""Feed damaged files to every parser and to the model loader. Only `InputError` may come of it.

The tests run a few hundred seeds. For longer: `python -m tests.fuzzing MINUTES [FIRST_SEED]`.
"""

import gzip
import io
import itertools
import json
import random
import sys
import tempfile
import time
import traceback
import warnings
import zipfile
from functools import cache
from pathlib import Path

import openpyxl
import safetensors.torch
from safetensors import safe_open

import protnn
from protnn.io import read_labelled, read_sequences
from protnn.pipelines import model_file
from protnn.training.user_data import UserData
from tests.uniprot_samples import FEATURES, LABELS, SEQUENCE, flat, gff, tsv, xml

PIECES = [
    *(each.encode() for each in ">;,\t\n\r\"'<?*-.|=\\ 0é\ufeff\x00\u2028²٣"),
    *(
        b"\xff",
        b"\xff\xfe",
        b"\x1f\x8b",
        b"PK\x03\x04",
        b"//\n",
        b"..",
        b"-1",
        b"9" * 30,
        b"9" * 5000,
        b"1e999",
        b"nan",
        b"&x;",
    ),
]
VALUES = [
    None,
    True,
    -1,
    0,
    1,
    10**9,
    10**30,
    0.5,
    float("nan"),
    "",
    "x",
    [],
    [0],
    [[]],
    {},
    {"module": "mlp", "options": {}},
]
TABLE = "id,sequence,label\n" + "".join(f"p{n},{SEQUENCE[n : n + 7]},{n / 2}\n" for n in range(0, 30, 5))
SCALES = "residue,size\n" + "".join(f"{letter},{n}\n" for n, letter in enumerate("ACDEFGHIKLMNPQRSTVWY"))


def mutate(rng, content):
    content = bytearray(content)
    for _ in range(rng.choice((1, 1, 2, 4, 10))):
        start = rng.randint(0, len(content))
        span, other = slice(start, start + rng.choice((0, 1, 1, 3, 30, 9999))), rng.randint(0, len(content))
        content[span] = rng.choice(
            (rng.choice(PIECES), rng.choice(PIECES), b"", rng.randbytes(1), content[other : other + 40])
        )
    return bytes(content)


@cache
def workbook():
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for line in TABLE.splitlines():
        book.active.append(line.split(","))
    book.save(saved)
    with zipfile.ZipFile(saved) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def fuzz_text(rng, folder):
    fasta = f">P00001 made up\n{SEQUENCE}\n>b\nmk*\n"
    (beside := folder / "beside.fa").write_text(fasta)
    labelled = [
        f">a\n{SEQUENCE}\n{LABELS}\n",
        flat(FEATURES, old=True),
        *(each(FEATURES) for each in (flat, xml, tsv, gff)),
    ]
    name, text, read = rng.choice(
        [
            *(("input.txt", each, read_sequences) for each in (fasta, SEQUENCE, TABLE)),
            *(("input.txt", each, lambda path: read_labelled(path, beside)) for each in labelled),
            (
                "input.csv",
                TABLE,
                lambda path: [UserData("table", str(path), folds=2, group_column="id").samples(0)],
            ),
            ("input.csv", SCALES, lambda path: [protnn.properties.load(path)]),
            ("input.xlsx", "", read_sequences),
        ]
    )
    if text:
        content = mutate(rng, text.encode(rng.choice(("utf-8",) * 9 + ("utf-16",))))
        (folder / name).write_bytes(
            mutate(rng, gzip.compress(content, mtime=0)) if rng.random() < 0.05 else content
        )
    else:
        with zipfile.ZipFile(folder / name, "w") as archive:
            for member, content in workbook().items():
                archive.writestr(member, mutate(rng, content) if rng.random() < 0.2 else content)
    list(read(folder / name))


def fuzz_model(rng, folder):
    """Besides plain damage, descriptions are changed with the checksum put right, so that they get built."""
    models = sorted(Path(__file__).with_name("stored").glob("*/*.safetensors"))
    source = rng.choice(
        [path for path in models if "language" not in path.name]
    )  # a changed name would go online
    if rng.random() < 0.3:
        (folder / "model").write_bytes(mutate(rng, source.read_bytes()))
    else:
        with safe_open(source, "pt") as file:
            header, tensors = json.loads(file.metadata()["protnn"]), safetensors.torch.load_file(source)
        node, key = header, "model"
        while isinstance(node[key], dict | list) and node[key] and rng.random() < 0.92:
            node = node[key]
            key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
        node[key] = rng.choice(VALUES)
        header["sha256"] = model_file._digest(header["model"], tensors)
        safetensors.torch.save_file(tensors, folder / "model", {"protnn": json.dumps(header)})
    protnn.load(folder / "model")


def fuzz(seed, folder):
    """Whether the input was accepted."""
    with warnings.catch_warnings(action="ignore"):
        try:
            (fuzz_text if seed % 8 else fuzz_model)(random.Random(seed), folder)
        except protnn.InputError as error:
            if "\n" in str(error):
                raise
            return False
    return True


if __name__ == "__main__":
    minutes, first, *_ = *sys.argv[1:], 0
    deadline, failures = time.monotonic() + 60 * float(minutes), set()
    with tempfile.TemporaryDirectory() as scratch:
        for seed in itertools.takewhile(lambda _: time.monotonic() < deadline, itertools.count(int(first))):
            try:
                fuzz(seed, Path(scratch))
            except Exception as error:
                if (place := tuple(traceback.extract_tb(error.__traceback__)[-1])[:2]) not in failures:
                    print(f"seed {seed}: {place}: {error!r:.200}", flush=True)
                failures.add(place)
    print(f"{seed - int(first) + 1:,} inputs, {len(failures)} kinds of failure")
    sys.exit(bool(failures))
