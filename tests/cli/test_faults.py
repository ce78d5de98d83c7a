"""Full disks, interruptions and input past the limits. Nothing may be lost, and nothing may look whole."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import safetensors.torch

from protnn.io.cache import DiskCache
from protnn.pipelines import model_file

resource = pytest.importorskip("resource")
PROTNN = [sys.executable, "-m", "protnn"]


@pytest.fixture
def earlier(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/result.csv").write_text("earlier")
    return tmp_path / "out/result.csv"


def contents(path):
    return {each.name: each.read_text() for each in path.parent.iterdir()}


@pytest.mark.parametrize("name", ["csv", "npz", "parquet"])
def test_a_full_disk(fasta, earlier, name):
    def cap():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    arguments = [*PROTNN, "encode", fasta, "-e", "tripeptide", "--format", name, "-o", earlier]
    done = subprocess.run(arguments, preexec_fn=cap, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "File too large" in done.stderr
    assert contents(earlier) == {"result.csv": "earlier"}


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interruption(fasta, earlier, how):
    arguments = [*PROTNN, "encode", "-", "-e", "ctd", "-o", earlier]
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731  (a background job ignores it)
    with subprocess.Popen(
        arguments, stdin=subprocess.PIPE, stderr=subprocess.PIPE, preexec_fn=restore
    ) as process:
        process.stdin.write(b"MKTAYIAKQRQISFVKSHFSRQLEERLGLIEVQ\n" * 40_000)
        process.stdin.flush()
        while len(contents(earlier)) < 2 and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(how)
        assert (process.stderr.read(), process.wait() != 0) == (b"", True)
    left = contents(earlier)
    assert left.pop("result.csv") == "earlier"
    assert [name.rpartition(".")[2] for name in left] == ["partial"] * (how == signal.SIGKILL)


def test_a_late_error_and_the_input_as_output(command, write, fasta, earlier, proteins):
    late = write(f"{proteins['hairpin']}\n" * 3000 + "MK%\n")
    assert "'%'" in command("predict", late, "--format", "tsv", "-o", earlier, fails=True)
    assert contents(earlier) == {"result.csv": "earlier"}
    (link := fasta.with_name("link.csv")).symlink_to(fasta)
    assert "would replace the input" in command("predict", fasta, "--format", "tsv", "-o", link, fails=True)
    assert "would replace the input" in command("encode", fasta, "-e", "ctd", "-o", link, fails=True)


def test_no_folder_is_writable(fasta, write):
    """Numba is told to look only in the user's cache, which lies below a file and so cannot be made."""
    blocked = str(write("") / "home")
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "PROTNN_CACHE"], blocked)
    environment = os.environ | homes | {"NUMBA_CACHE_LOCATOR_CLASSES": "UserWideCacheLocator"}
    done = subprocess.run([*PROTNN, "predict", fasta], env=environment, capture_output=True, text=True)
    assert (done.stdout.count("\n"), done.stderr) == (5, "")


def test_kernels_that_could_not_be_saved_leave_no_trace(fasta, tmp_path):
    """The disk has room for small files only, and then for all."""

    def encode(cap):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "kernels")}
        limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (cap, cap))  # noqa: E731
        arguments = [*PROTNN, "encode", fasta, "-e", "composition"]
        output = subprocess.check_output(arguments, env=environment, preexec_fn=limit)
        return output, sum(path.is_file() for path in (tmp_path / "kernels").rglob("*"))

    (cramped, none), (roomy, some) = encode(3000), encode(10**9)
    assert (cramped, none, some > 0) == (roomy, 0, True)


def test_a_cache_that_is_shared_damaged_or_blocked(monkeypatch, tmp_path, write):
    monkeypatch.setenv("PROTNN_CACHE", str(tmp_path / "cache"))
    cache, values = DiskCache("test"), [bytes([n]) * 200_000 for n in range(8)]
    with ThreadPoolExecutor(4) as pool:
        assert all(
            pool.map(lambda value: cache.put(value, b"key") or bytes(cache.get(b"key")) in values, values * 3)
        )
    (path,) = (each for each in cache.folder.rglob("*") if each.is_file())
    path.write_bytes(path.read_bytes()[1:])
    assert cache.get(b"key") is None
    monkeypatch.setenv("PROTNN_CACHE", str(write("") / "cache"))
    DiskCache("test").put(b"value", b"key")
    assert DiskCache("test").get(b"key") is None


PAST_THE_LIMITS = """
import gzip, pathlib, resource, sys, protnn, torch
from protnn.io import read_labelled, read_sequences
folder = pathlib.Path(sys.argv[1])
protnn.encoder("tripeptide")(["MK"])
size = int(pathlib.Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + 1_200_000_000
resource.setrlimit(resource.RLIMIT_AS, (size, size))
resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
def endless(name, start, block):
    (folder / name).write_bytes(gzip.compress(start) + gzip.compress(block * (10_000_000 // len(block))) * 1000)
    return folder / name
for job in (
    lambda: list(read_sequences(endless("line.fa", b">a\\n", b"MKV"))),
    lambda: list(read_sequences(endless("wrapped.fa", b">a\\n", b"MKV" * 20 + b"\\n"))),
    lambda: list(read_labelled(endless("wrapped.3line", b">a\\n", b"MKV" * 20 + b"\\n"))),
    lambda: list(read_sequences(endless("header.fa", b">" + b"a" * 2_000_000 + b"\\nMK\\n", b">b\\nMK\\n"))),
    lambda: protnn.load("fast").predict("MKV" * 4_000_000),
    lambda: protnn.encoder("tripeptide")(["MK"] * 2_000_000),
    lambda: protnn.nn.CounterPropagation(20, 2, (100_000, 100_000)),
    lambda: protnn.nn.CounterPropagation(1_000_000, 2, (200, 200)),
    *(lambda path=path: protnn.load(path) for path in sorted(folder.glob("*.safetensors"))),
):
    try:
        job()
    except protnn.InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_input_past_the_limits_is_refused_within_a_cap(tmp_path):
    for name, options in (
        ("mlp", {"in_features": 9, "out_features": 2, "hidden": [10**5] * 9}),
        ("svm", {"in_features": 9, "out_features": 10**6}),
        ("topology_network", {"width": 10**5}),
    ):
        description = {"module": name, "options": options}
        header = {"format_version": 1, "model": description, "sha256": model_file._digest(description, {})}
        safetensors.torch.save_file({}, tmp_path / f"{name}.safetensors", {"protnn": json.dumps(header)})
    lines = subprocess.check_output([sys.executable, "-c", PAST_THE_LIMITS, tmp_path], text=True).splitlines()
    assert len(lines) == 11
    assert all("more than" in line or " to " in line for line in lines), lines
    assert not any("allocate" in line for line in lines)
