import json
from pathlib import Path

import pytest

import protnn
from protnn.pipelines.model_file import BUNDLED
from tests.stored.make import outputs


@pytest.mark.parametrize(
    "path",
    sorted(Path(__file__).parent.glob("*/*.safetensors")),
    ids=lambda path: f"{path.parent.name}/{path.stem}",
)
def test_a_stored_model_gives_what_it_gave(path, request):
    if "language" in path.name:
        request.getfixturevalue("language_model")
    assert outputs(protnn.load(path)) == pytest.approx(
        json.loads(path.with_suffix(".json").read_text()), abs=1e-3
    )


def test_the_bundled_weights_are_small():
    assert BUNDLED["fast"].stat().st_size < 2_000_000
