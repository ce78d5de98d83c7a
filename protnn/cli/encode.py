"""`protnn encode`."""

import inspect
import re
import sys
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import torch
import yaml

from protnn.batch import SequenceBatch
from protnn.cli.job import Job
from protnn.errors import InputError, check_choice
from protnn.functional.tables import UndefinedError
from protnn.io import Record
from protnn.io.feature_files import Block, as_text, text_header, write_npz, write_parquet
from protnn.io.files import suffix_of
from protnn.io.inputs import in_chunks
from protnn.nn.base import scaled_to
from protnn.nn.encoders import ENCODERS, Concatenate, Encoder, encoder
from protnn.properties import search

_DELIMITERS = {"csv": ",", "tsv": "\t"}
_FORMATS = (*_DELIMITERS, "parquet", "npz")
_VALUES_AT_ONCE, _RESIDUES_AT_ONCE = 1 << 20, 1 << 19


def describe_encoders() -> None:
    for name, kind in ENCODERS.items():
        options = " ".join(
            f"{option.name}={'(8 from AAindex)' if option.name == 'properties' else option.default}".replace(
                ", ", ","
            )
            for option in inspect.signature(kind).parameters.values()
        )
        summary = (inspect.getdoc(kind) or "").splitlines()[0].replace("`", "")
        print(f"{name:<21}{summary}" + f"\n{'':<21}options: {options}" * bool(options))


def describe_properties(keywords: str) -> None:
    if not (found := search(keywords)):
        raise InputError(f"no AAindex entry mentions {keywords!r}")
    print(*map("\t".join, found.items()), sep="\n")


def run(job: Job, specifications: list[str], format_name: str | None, double: bool) -> None:
    format_name = format_name or _format_of(job.output)
    check_choice("format", format_name, _FORMATS)
    if format_name not in _DELIMITERS and job.output is None and sys.stdout.isatty():
        raise InputError(f"{format_name} is binary; name a file with -o")
    parts = list(map(_parse, specifications))
    encode = (parts[0] if len(parts) == 1 else Concatenate(parts)).to(
        job.device, torch.float64 if double else None
    )
    residues = scaled_to(encode.device, _RESIDUES_AT_ONCE, 400)
    if encode.per_residue:
        chunks = in_chunks(job.records(), _VALUES_AT_ONCE // (encode.out_features + 10))
    else:
        chunks = in_chunks(
            job.records(), residues, encode.out_features * _RESIDUES_AT_ONCE // _VALUES_AT_ONCE + 50
        )
    work = partial(_encode, encode)
    with job.writing() as stream:
        if delimiter := _DELIMITERS.get(format_name):
            keys = ["id", "position", "residue"] if encode.per_residue else ["id"]
            texts = job.map(encode, lambda chunk: as_text(work(chunk), delimiter), chunks)
            # The header waits for the first rows, so that bad input prints nothing.
            stream.writelines(
                chain([text_header(keys + encode.feature_names, delimiter), next(texts, b"")], texts)
            )
        elif format_name == "parquet":
            write_parquet(stream, encode.feature_names, job.map(encode, work, chunks))
        else:
            folder = Path(job.output).parent if job.output and job.output.endswith(".npz") else None
            write_npz(stream, encode.feature_names, job.map(encode, work, chunks), folder)


def _format_of(output: str | None) -> str:
    suffix = suffix_of(output)
    if suffix and suffix not in (*_FORMATS, "txt"):
        raise InputError(
            f"{output}: end the name in {', '.join('.' + each for each in _FORMATS)}, or pass --format"
        )
    return {"": "csv", "txt": "tsv"}.get(suffix, suffix)


def _parse(specification: str) -> Encoder:
    """`name`, or `name:option=value,option=[a,b]`."""
    name, _, listed = specification.partition(":")
    _, *cells = re.split(r"(?:^|,)\s*(\w+)=", listed)
    try:
        options: dict[str, Any] = dict(zip(cells[::2], map(yaml.safe_load, cells[1::2]), strict=True))
    except yaml.YAMLError:
        options = {}
    if listed and not options:
        raise InputError(f"cannot read {specification!r}; write options as in moran:max_lag=10,undefined=nan")
    return encoder(name.replace(",", "+"), **options)


def _encode(encode: Encoder, records: list[Record]) -> Block:
    try:
        features = encode(SequenceBatch.from_records(records).send(encode.device))
    except UndefinedError as error:
        raise UndefinedError(error.index, records[error.index].id) from None
    if not encode.per_residue:
        return Block({"id": [record.id for record in records]}, features.numpy(force=True))
    keys: dict[str, list[Any]] = {"id": [], "position": [], "residue": []}
    for name, sequence in records:
        keys["id"] += [name] * len(sequence)
        keys["position"] += range(1, len(sequence) + 1)
        keys["residue"] += sequence
    return Block(keys, features.values.numpy(force=True))
