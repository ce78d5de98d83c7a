"""Time protnn beside its peers and print Markdown tables."""

import argparse
import warnings
from importlib import import_module

import torch
from threadpoolctl import threadpool_limits

SUITES = ("encoders", "maps", "svm")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SUITES, default=SUITES)
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument(
        "--device", choices=["cpu", "cuda"], help="default: the CPU, and CUDA if there is one"
    )
    options = parser.parse_args()
    settings = [("cpu", threads) for threads in options.threads if options.device != "cuda"]
    if options.device == "cuda" or (options.device is None and torch.cuda.is_available()):
        settings.append(("cuda", max(options.threads)))
    warnings.filterwarnings("ignore", "pkg_resources is deprecated")
    import faiss  # noqa: F401  (loaded first, so that the thread limit reaches its OpenMP and BLAS)

    for device, threads in settings:
        print(f"\n### {torch.cuda.get_device_name() if device == 'cuda' else f'CPU, threads: {threads}'}\n")
        print("| Task | protnn | Peer | Ratio | Note |\n|---|---|---|---|---|")
        with threadpool_limits(threads):
            torch.set_num_threads(threads)
            for suite in options.only:
                for row in import_module(f"benchmarks.{suite}").rows(device):
                    print("| " + " | ".join(row.cells()) + " |", flush=True)


main()
