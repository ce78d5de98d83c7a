"""The `protnn` command's arguments."""

from pathlib import Path
from typing import Annotated

import typer

import protnn
from protnn.cli import collect_rarely
from protnn.cli.messages import plain_messages
from protnn.errors import InputError
from protnn.io.sequence_tables import Columns
from protnn.io.topology_formats import FORMATS

app = typer.Typer(
    help="Membrane topology and descriptors of proteins. Train models with protnn-train.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Output = Annotated[
    str | None, typer.Option("--output", "-o", help="The file to write, instead of standard output.")
]
Device = Annotated[str, typer.Option(help="cpu, cuda or cuda:N.")]
Threads = Annotated[
    int | None, typer.Option(min=1, max=1024, help="CPU threads. Default: one for each core.")
]
RemoveGaps = Annotated[bool, typer.Option("--remove-gaps", help="Drop the gaps of aligned sequences.")]
AllowNucleotides = Annotated[
    bool, typer.Option("--allow-nucleotides", help="Accept what looks like DNA or RNA.")
]
Shard = Annotated[
    str | None, typer.Option(help="i/n: take only every n-th sequence from the i-th, for job arrays.")
]
SequenceColumn = Annotated[str | None, typer.Option(help="Of a table, if its name is not obvious.")]
IdColumn = Annotated[str | None, typer.Option(help="Of a table, if its name is not obvious.")]
_INPUT = "A FASTA file or a table, perhaps compressed, or - for standard input."


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"protnn {protnn.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


@app.command()
def predict(
    proteins: Annotated[str, typer.Argument(help=_INPUT)],
    model: Annotated[str, typer.Option(help="fast, accurate, or the path of a saved model.")] = "fast",
    format: Annotated[
        str | None,
        typer.Option(
            help=f"{', '.join(FORMATS)}; for a classifier tsv, csv, jsonl. Default: by the output's name."
        ),
    ] = None,
    output: Output = None,
    posteriors: Annotated[
        bool, typer.Option("--posteriors", help="Add confidences, and in jsonl each residue's probabilities.")
    ] = False,
    plot: Annotated[Path | None, typer.Option(help="A folder for each protein's posterior plot.")] = None,
    device: Device = "cpu",
    threads: Threads = None,
    remove_gaps: RemoveGaps = False,
    allow_nucleotides: AllowNucleotides = False,
    sequence_column: SequenceColumn = None,
    id_column: IdColumn = None,
    shard: Shard = None,
) -> None:
    """Find membrane segments, signal peptides and sides, or label sequences with a model of your own."""
    from protnn.cli.job import Job
    from protnn.cli.predict import run

    columns = Columns(sequence_column, id_column)
    job = Job(proteins, output, device, threads, remove_gaps, allow_nucleotides, columns, shard)
    run(job, model, format, posteriors, plot)


@app.command()
def encode(
    proteins: Annotated[str | None, typer.Argument(help=_INPUT)] = None,
    encoder: Annotated[
        list[str] | None,
        typer.Option("--encoder", "-e", help="A name, or name:option=value,... Repeat it to join several."),
    ] = None,
    output: Output = None,
    format: Annotated[
        str | None, typer.Option(help="csv, tsv, parquet or npz. Default: by the output's name.")
    ] = None,
    float64: Annotated[bool, typer.Option("--float64", help="Write double precision.")] = False,
    list_encoders: Annotated[bool, typer.Option("--list", help="Describe the encoders.")] = False,
    find_properties: Annotated[
        str | None, typer.Option(help="List the AAindex entries with these keywords.")
    ] = None,
    device: Device = "cpu",
    threads: Threads = None,
    remove_gaps: RemoveGaps = False,
    allow_nucleotides: AllowNucleotides = False,
    sequence_column: SequenceColumn = None,
    id_column: IdColumn = None,
    shard: Shard = None,
) -> None:
    """Write descriptors, with a row for each sequence."""
    from protnn.cli import encode
    from protnn.cli.job import Job

    if list_encoders:
        encode.describe_encoders()
    elif find_properties is not None:
        encode.describe_properties(find_properties)
    elif proteins is None or not encoder:
        raise InputError(
            "name a file and an encoder, as in: protnn encode proteins.fasta --encoder ctd (see --list)"
        )
    else:
        columns = Columns(sequence_column, id_column)
        job = Job(proteins, output, device, threads, remove_gaps, allow_nucleotides, columns, shard)
        encode.run(job, encoder, format, float64)


@app.command()
def evaluate(
    truth: Annotated[str, typer.Argument(help="A three-line file, or UniProt text, XML, TSV or GFF.")],
    predicted: Annotated[str, typer.Argument(help="Predictions, as from protnn predict --format 3line.")],
    fasta: Annotated[str | None, typer.Option(help="The sequences, if the truth is GFF.")] = None,
    exclude: Annotated[str | None, typer.Option(help="A file of ids to leave out, one a line.")] = None,
    json: Annotated[bool, typer.Option("--json", help="Print the counts as JSON.")] = False,
) -> None:
    """Score predictions by DeepTMHMM's and TMbed's rules."""
    from protnn.cli.evaluate import run

    run(truth, predicted, fasta, exclude, json)


@app.command()
def merge(
    runs: Annotated[list[Path], typer.Argument(help="Folders of runs, or folders that hold them.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to write.")] = Path("merged"),
) -> None:
    """Join training runs into one table and one report."""
    from protnn.report.merge import merge_runs

    print(*merge_runs(runs, output), sep="\n\n")


def main() -> None:
    collect_rarely()
    with plain_messages():
        app(prog_name="protnn")
