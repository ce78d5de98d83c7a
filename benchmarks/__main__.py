"""Time protnn beside its peers. Prints Markdown tables, and writes the same rows as JSON."""

import argparse
import json
import re
import warnings
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

import torch
from threadpoolctl import threadpool_limits

from benchmarks.timing import Row

SUITES = ("encoders", "interfaces", "maps", "baselines", "topology", "files", "commands", "training")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SUITES, default=SUITES)
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument(
        "--device", choices=["cpu", "cuda"], help="default: the CPU, and CUDA if there is one"
    )
    parser.add_argument("--json", type=Path, default=Path("outputs/benchmarks.json"))
    parser.add_argument("--page", type=Path, help="a page whose marked tables to replace: docs/benchmarks.md")
    options = parser.parse_args()
    settings = [("cpu", threads) for threads in options.threads if options.device != "cuda"]
    if options.device == "cuda" or (options.device is None and torch.cuda.is_available()):
        settings.append(("cuda", max(options.threads)))
    warnings.simplefilter("ignore")
    import faiss  # noqa: F401  (loaded first, so that the thread limit reaches its OpenMP and BLAS)

    records = []
    options.json.parent.mkdir(parents=True, exist_ok=True)
    for suite in options.only:
        found: dict[str, list[Row]] = {}
        for device, threads in settings:
            machine = (
                torch.cuda.get_device_name() if device == "cuda" else f"{threads} thread{'s' * (threads > 1)}"
            )
            print(f"\n{suite}, {machine}\n\n{_line(Row.HEADER)}")
            with threadpool_limits(threads):
                torch.set_num_threads(threads)
                for row in import_module(f"benchmarks.{suite}").rows(device):
                    print(_line(row.cells()), flush=True)
                    found.setdefault(machine, []).append(row)
                    records.append({"suite": suite, "machine": machine} | asdict(row))
        options.json.write_text(json.dumps(records, indent=1))
        if options.page and found:
            marked = rf"(?s)(?<=<!-- {suite} -->\n).*?(?=<!-- end -->)"
            options.page.write_text(re.sub(marked, _table(found), options.page.read_text(), count=1))


def _line(cells: list[str] | tuple[str, ...]) -> str:
    return "| " + " | ".join(cells) + " |"


def _table(found: dict[str, list[Row]]) -> str:
    """The first setting in full, and each other as its speed-up over that and its ratio to the peer."""
    (_, first), *others = found.items()
    header = [*Row.HEADER[:-1], *(f"{machine}: gain, ratio" for machine, _ in others), Row.HEADER[-1]]
    lines, by_task = [_line(header), "|---" * len(header) + "|"], {row.task: row for row in first}
    for row in first:
        twins = [next((each for each in rows if each.task == row.task), None) for _, rows in others]
        gains = [
            f"{twin.rate / row.rate:.1f}, {twin.cells()[3]}".strip(", ") if twin else "" for twin in twins
        ]
        lines.append(_line([*row.cells()[:-1], *gains, row.note]))
    for machine, rows in others:
        alone = (row for row in rows if row.task not in by_task)
        lines += [
            _line([f"{row.task} ({machine})", *row.cells()[1:-1], *[""] * len(others), row.note])
            for row in alone
        ]
    return "\n".join(lines) + "\n"


main()
