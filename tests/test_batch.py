import subprocess
import sys

import pytest

from protnn import InputError, InputWarning, SequenceBatch
from protnn.io import Record


def test_strings_follow_the_rules_of_files():
    batch = SequenceBatch.from_strings(["mk ta*", "UOXBZJ", "", Record("id", "W")][::-1])
    assert batch.to_strings() == ["W", "", "CKXXXX", "MKTA"]
    assert batch.owners().tolist() == [0] + [2] * 6 + [3] * 4


def test_a_lone_string_is_one_sequence():
    assert SequenceBatch.from_strings("MKT").lengths.tolist() == [3]


def test_inner_stops_keep_their_position():
    with pytest.warns(InputWarning, match="unknown residue"):
        assert SequenceBatch.from_strings(["M*K.T"]).to_strings() == ["MXKXT"]


@pytest.mark.parametrize(("bad", "message"), [("M-K", "aligned"), ("MßK", "'ß'"), (None, "NoneType")])
def test_errors_name_the_record(bad, message):
    with pytest.raises(InputError, match=f"record 2.*{message}"):
        SequenceBatch.from_strings(["MKT", bad])


def test_importing_loads_no_framework_and_no_compiler():
    program = "import sys, protnn; protnn.nn, protnn.load, protnn.encoder('dim'); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    assert not {"lightning", "hydra", "matplotlib", "numba"} & set(loaded.split())
