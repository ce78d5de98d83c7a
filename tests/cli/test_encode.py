import numpy as np
import pandas as pd
import pytest

import protnn
from protnn.nn.encoders import ENCODERS


def read(path):
    if path.suffix == ".npz":
        with np.load(path) as arrays:
            return pd.DataFrame(arrays["features"], arrays["ids"], arrays["feature_names"])
    if path.suffix == ".parquet":
        return pd.read_parquet(path).set_index("id")
    return pd.read_csv(path, sep="\t" if ".tsv" in path.name else ",", index_col="id", engine="pyarrow")


@pytest.mark.parametrize("name", ["x.csv", "x.tsv.gz", "x.parquet", "x.npz"])
@pytest.mark.parametrize("double", [False, True])
def test_every_format_reads_back_exactly(command, write, tmp_path, proteins, name, double):
    named = {f"é|{n}": text[n % 9 :] for n in range(900) for text in [proteins["anchored"]]} | {'a,"b': "M"}
    path = write("".join(f">{key}\n{text}\n" for key, text in named.items()))
    command(
        "encode",
        path,
        "-e",
        "cksaap",
        "-e",
        "moran:max_lag=3,undefined=nan",
        "-o",
        tmp_path / name,
        *["--float64"] * double,
    )
    encode = protnn.encoder({"cksaap": {}, "moran": {"max_lag": 3, "undefined": "nan"}})
    expected, found = (encode.double() if double else encode)(named).numpy(), read(tmp_path / name)
    assert (list(found.index), list(found.columns)) == (list(named), encode.feature_names)
    np.testing.assert_allclose(
        found.to_numpy(expected.dtype), expected, rtol=1e-12 if double else 0, atol=1e-14
    )


def test_a_row_for_each_residue_from_a_table(command, write):
    printed = command(
        "encode", write("Name;Peptide\n=x;ixr\n", "t.csv"), "-e", "properties:properties=KYTJ820101"
    )
    assert printed.splitlines() == [
        "id,position,residue,KYTJ820101",
        "'=x,1,I,4.5",
        "'=x,2,X,0.0",
        "'=x,3,R,-4.5",
    ]


def test_the_lists(command):
    assert [line.split()[0] for line in command("encode", "--list").splitlines() if line[0] != " "] == list(
        ENCODERS
    )
    assert command("encode", "--find-properties", "kyte").startswith("KYTJ820101\t")


@pytest.mark.parametrize(
    ("encoder", "message"),
    [
        ("dipeptid", "did you mean dipeptide"),
        ("moran:maxlag=3", "did you mean max_lag"),
        ("moran:3", "write options as in"),
        ("moran:max_lag=90,undefined=error", "record globular is too short"),
        ("one_hot+ctd", "length=N or pooling=mean"),
    ],
)
def test_mistakes(command, fasta, encoder, message):
    assert message in command("encode", fasta, "-e", encoder, fails=True)
