"""The manual's examples run, and its names and links exist."""

import re
import shlex
from importlib import import_module
from pathlib import Path

import pytest
from hydra import compose, initialize_config_dir

from protnn.cli.train import CONFIGS

ROOT = Path(__file__).parents[1]
PAGES = pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.stem
)


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text("utf-8"))


@PAGES
@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")
def test_the_examples_run(page, fasta, command, monkeypatch, request):
    """Training commands are only composed here; the tests of training run their like."""
    monkeypatch.chdir(fasta.parent)
    command("predict", fasta, "--format", "3line", "-o", "truth.3line")
    for line in "".join(blocks(page, "sh")).splitlines():
        words = [word for word in shlex.split(line, comments=True) if word not in ("./run", "--multirun")]
        if words[:1] == ["protnn"] and words[1] != "merge":
            command(*words[1:])
        elif words[:2] == ["python", "train.py"]:
            with initialize_config_dir(str(CONFIGS), version_base="1.3"):
                assert compose("train", [re.sub(r"=([\d.]+),.*", r"=\1", word) for word in words[2:]]).task
    names = {}
    for code in blocks(page, "python"):
        if "esm2" in code:
            request.getfixturevalue("language_model")
        exec(code, names)


@PAGES
def test_the_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / (target or page.name)
        assert path.exists(), target
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


def test_the_reference_names_what_exists():
    sections = re.findall(r"(?ms)^## `([\w.]+)`\n(.*?)(?=^## |\Z)", (ROOT / "docs/api.md").read_text("utf-8"))
    assert len(sections) == 8
    for name, text in sections:
        listed = re.findall(r"`(\w+)`", "".join(re.findall(r"(?m)^\|[^|]*", text)))
        assert [each for each in listed if not hasattr(import_module(name), each)] == []
