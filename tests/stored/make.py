"""Write a small model of each kind, and its outputs, for the present format version: `python -m tests.stored.make`.

Files that exist are never rewritten. They are what every later release must still open.
"""

import json
import random
from pathlib import Path

import torch

import protnn
from protnn import nn
from protnn.nn.encoders import ENCODERS, Encoder
from protnn.pipelines import (
    Committee,
    LanguageTopologyModel,
    SequenceModel,
    SequencePredictor,
    TopologyModel,
    TopologyPredictor,
)
from protnn.pipelines.model_file import FORMAT_VERSION
from protnn.training.reduction import Reduction

MODELS = Path(__file__).with_name(f"version{FORMAT_VERSION}")
SEQUENCES = ["MKKLLLALLLLALSASAAQADEKSGTNQEAKRPS", "MSRKKRLLIVAGLLVALILFGVLAIAVYWGDNXT", "GW"]


@torch.no_grad()
def outputs(model):
    batch = protnn.SequenceBatch.from_strings(SEQUENCES)
    if isinstance(model, TopologyPredictor):
        return model.decode(batch, True)[1][:, ::7].flatten().tolist()
    if isinstance(model, Encoder):  # one number for each column would be a large file
        return (model(batch).double().tanh() @ torch.arange(model.out_features).double().cos()).tolist()
    takes_sequences = isinstance(model, SequencePredictor)
    return model(batch if takes_sequences else protnn.encoder("row_sums")(batch)).flatten().tolist()


def models():
    rng, encode = random.Random(0), protnn.encoder("row_sums")
    x = encode(["".join(rng.choices("ACDEFGHIKLMNPQRSTVWY", k=34)) for _ in range(40)])
    y = (x[:, 0] > x[:, 4]).long()

    def pipeline(network, classes=("no", "yes"), reduction="none"):
        scaling = nn.Standardise(20).fit(x)
        projection = Reduction(reduction, 4, 2).fit(
            scaling(x), encode.feature_names, torch.eye(2)[y], list(range(40))
        )
        model = SequenceModel(encode, network, classes, projection)
        model.scaling = scaling
        if isinstance(network, nn.CounterPropagation):
            network.learn_metric(model.prepare(x), y)
        if hasattr(network, "fit"):
            network.fit(model.prepare(x), y)
        return model

    def topology(features=0):
        model = TopologyModel(nn.TopologyNetwork(4, 2, [1], [1], [1], in_features=features))
        for weight in model.parameters():
            weight.data.normal_(0, 0.3)
        return model

    cpnn = pipeline(nn.CounterPropagation(20, 2, (4, 3), layout="hexagonal", toroidal=True))
    svm, regression = pipeline(nn.SVM(4, 2), reduction="forward"), pipeline(nn.MLP(4, 1, [5]), (), "pca")
    regression.target_scaling.fit(100 + x[:, :1])
    clusters = nn.ClusterMap(20, 2, (3, 3), on="features")
    clusters.centres.normal_()
    return {
        "cpnn": cpnn,
        "svm_selection": svm,
        "mlp_regression": regression,
        "committee": Committee([svm, cpnn], [2, 1], [0.5, 1]),
        "clusters": pipeline(clusters),
        "bare_cpnn": nn.CounterPropagation(20, 2, (3, 3)).fit(x, y),
        "bare_kohonen": nn.KohonenLayer(20, (3, 3)).fit(x),
        "encoders": protnn.encoder(sorted(set(ENCODERS) - {"esm2"}), pooling="mean", properties="KYTJ820101"),
        "topology": topology(),
        "language_topology": LanguageTopologyModel(
            nn.ESM2("facebook/esm2_t6_8M_UR50D"), [topology(320)], topology()
        ),
    }


if __name__ == "__main__":
    torch.manual_seed(0)
    MODELS.mkdir(exist_ok=True)
    for name, model in models().items():
        if not (path := MODELS / f"{name}.safetensors").exists():
            protnn.save(model, path)
            path.with_suffix(".json").write_text(
                json.dumps([round(each, 5) for each in outputs(model.eval())]) + "\n"
            )
