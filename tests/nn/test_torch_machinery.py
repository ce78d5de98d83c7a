"""Every public module, under the things that people do to modules."""

import copy
import io
import pickle
import subprocess
import sys
from itertools import chain as chain_of
from pathlib import Path

import pytest
import torch
from torch._subclasses import FakeTensorMode
from torch.fx.experimental.symbolic_shapes import ShapeEnv
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader

import protnn
from protnn import SequenceBatch, nn
from protnn.nn.encoders import ENCODERS

SEQUENCES = ["MKTAYIAKQRQISFVKSHFSRQLEERLGLIEVQ", "LLIVAGLLVXLILF", "W"]
DESCRIPTORS = sorted(set(ENCODERS) - {"esm2"})
pytestmark = pytest.mark.filterwarnings(
    "ignore::UserWarning", "ignore::FutureWarning", "ignore::DeprecationWarning"
)


def networks():
    x, y, batch = torch.randn(60, 6), torch.arange(60) % 3, SequenceBatch.from_strings(SEQUENCES)
    clusters = nn.ClusterMap(6, 3, (3, 3))
    clusters.centres.normal_()
    return {
        "cpnn": lambda: (nn.CounterPropagation(6, 3, (4, 4)).learn_metric(x, y).fit(x, y), (x,)),
        "kohonen": lambda: (nn.KohonenLayer(6, (4, 4)).fit(x), (x,)),
        "grossberg": lambda: (nn.GrossbergLayer(3, 3).fit(y, y), (y,)),
        "clusters": lambda: (clusters, (x,)),
        "mlp": lambda: (nn.MLP(6, 3), (x,)),
        "svm": lambda: (nn.SVM(6, 3).fit(x, y), (x,)),
        "standardise": lambda: (nn.Standardise(6).fit(x), (x,)),
        "projection": lambda: (nn.Projection(6, "ab"), (x,)),
        "network": lambda: (protnn.load("fast").network, (torch.randint(20, (3, 50)),)),
        "decoder": lambda: (nn.TopologyDecoder(), (torch.randn(48, 16), batch.offsets)),
        "fast": lambda: (protnn.load("fast"), (batch,)),
        "joined": lambda: (protnn.encoder("ctd+one_hot", pooling="mean"), (batch,)),
    }


def build(name):
    module, inputs = (
        (protnn.encoder(name), (SequenceBatch.from_strings(SEQUENCES),))
        if name in ENCODERS
        else networks()[name]()
    )
    return module.eval(), inputs


EVERY = pytest.mark.parametrize("name", [*networks(), *DESCRIPTORS])


@EVERY
def test_copies_states_and_devices(name, device):
    module, inputs = build(name)
    expected, saved = module(*inputs), io.BytesIO()
    torch.save(module.state_dict(), saved)
    other = build(name)[0]
    other.load_state_dict(torch.load(io.BytesIO(saved.getvalue()), weights_only=True))
    for each in (other, copy.deepcopy(module), pickle.loads(pickle.dumps(module))):
        found = each.to(device)(*(part.to(device) for part in inputs))
        torch.testing.assert_close(
            found, expected, check_device=False, atol=1e-2 if device.type == "cuda" else 0, rtol=1e-5
        )
    wide = [part.double() if torch.is_tensor(part) and part.is_floating_point() else part for part in inputs]
    torch.testing.assert_close(module.double()(*wide), expected, check_dtype=False, atol=1e-4, rtol=1e-4)


@EVERY
def test_autocast_changes_only_the_neural_networks(name, device):
    module, inputs = build(name)
    module, inputs = module.to(device), [part.to(device) for part in inputs]
    with torch.autocast(device.type, torch.bfloat16):
        found = module(*inputs)
    slack = 0.3 if name in ("mlp", "network", "fast") else 0
    torch.testing.assert_close(found, module(*inputs), check_dtype=not slack, atol=slack, rtol=slack / 10)


@EVERY
def test_one_whole_graph(name):
    module, inputs = build(name)
    torch.compiler.reset()
    compiled = torch.compile(module, fullgraph=True, backend="aot_eager")
    torch.testing.assert_close(compiled(*inputs), module(*inputs), atol=1e-4, rtol=1e-4)


def test_training_through_compiled_graphs():
    soft = protnn.encoder("adjacency+row_sums+dim+composition+dipeptide")
    cpnn, decoder = nn.CounterPropagation(860, 2, (3, 3), trainable=True), nn.TopologyDecoder()
    offsets, allowed = torch.tensor([0, 30, 40]), torch.ones(40, dtype=torch.uint8)

    def loss(logits):
        topology = decoder.loss(logits.flatten(0, 1)[:, :16], offsets, allowed)
        return cpnn(soft(logits.softmax(2)))[:, 0].sum() + topology.sum()

    logits = torch.randn(4, 10, 20, requires_grad=True)
    compiled = torch.compile(loss, fullgraph=True, backend="aot_eager")
    weights = logits, decoder.moves, cpnn.kohonen.weight
    torch.testing.assert_close(*(torch.autograd.grad(each(logits), weights) for each in (loss, compiled)))


def test_the_default_compiler():
    model = torch.nn.Sequential(
        protnn.encoder("row_sums"), nn.CounterPropagation(20, 2, (3, 3), trainable=True)
    ).eval()
    compiled = torch.compile(model, fullgraph=True, dynamic=True)
    for batch in map(SequenceBatch.from_strings, (SEQUENCES, SEQUENCES * 2)):
        with torch.no_grad():
            torch.testing.assert_close(compiled(batch), model(batch))


@pytest.mark.parametrize("name", ["cpnn", "mlp", "svm", "network"])
def test_export_and_onnx_with_a_dynamic_batch(name, tmp_path):
    module, (x,) = build(name)
    free = {0: torch.export.Dim("batch")} | ({1: torch.export.Dim.AUTO} if name == "network" else {})
    program = torch.export.export(module, (x,), dynamic_shapes=[free])
    others = (
        [torch.randint(20, size) for size in ((5, 77), (1, 320))]
        if name == "network"
        else [torch.randn(n, 6) for n in (1, 700)]
    )
    runtime = pytest.importorskip("onnxruntime")
    torch.onnx.export(module, (x,), tmp_path / "model.onnx", dynamic_shapes=[free], verbose=False)
    session = runtime.InferenceSession(tmp_path / "model.onnx", providers=["CPUExecutionProvider"])
    for other in others:
        (from_onnx,) = session.run(None, {session.get_inputs()[0].name: other.numpy()})
        for found in (program.module()(other), torch.from_numpy(from_onnx)):
            torch.testing.assert_close(found, module(other), atol=1e-3, rtol=1e-3)


def encode_in_worker(items):
    batch, labels = protnn.collate(items)
    return batch, protnn.encoder(["dim", "moran", "ctd"])(batch), labels


def test_data_loader_workers():
    expected = protnn.encoder(["dim", "moran", "ctd"])(SEQUENCES * 2000)[
        :3
    ]  # starts the parent's threads first
    loader = DataLoader(
        list(zip(SEQUENCES, range(3), strict=True)), 2, num_workers=2, collate_fn=encode_in_worker
    )
    batches, features, labels = zip(*loader, strict=True)
    assert [text for batch in batches for text in batch.to_strings()] == SEQUENCES
    assert torch.cat(labels).tolist() == [0, 1, 2]
    torch.testing.assert_close(torch.cat(features), expected)


class Parent(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder, self.scaling = protnn.encoder(DESCRIPTORS, pooling="mean"), nn.Standardise(6)
        self.mlp, self.cpnn = (
            nn.MLP(self.encoder.out_features, 6, dropout=0),
            nn.CounterPropagation(6, 3, (3, 3), trainable=True),
        )
        self.svm, self.topology = build("svm")[0], protnn.load("fast")

    def forward(self, batch):
        hidden = self.scaling(self.mlp(self.encoder(batch).tanh()))
        paths = self.topology.decoder.log_partition(self.topology(batch), batch.offsets)
        return hidden, (self.cpnn(hidden) + self.svm(hidden)).square().sum() + paths.sum()


def train_as_rank(rank, folder):
    torch.distributed.init_process_group("gloo", f"file://{folder}/store", rank=rank, world_size=2)
    torch.manual_seed(0)
    parent = DistributedDataParallel(Parent())
    optimizer = torch.optim.SGD(parent.parameters(), 1e-3)
    for _ in range(2):
        hidden, loss = parent(SequenceBatch.from_strings(SEQUENCES[rank:]))
        parent.module.cpnn.organise(hidden, torch.arange(rank, 3))
        loss.backward()
        optimizer.step()
    torch.save(parent.module.state_dict(), folder / f"{rank}.pt")
    torch.distributed.destroy_process_group()


def test_ddp_keeps_the_ranks_alike(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    subprocess.run([sys.executable, __file__, tmp_path], check=True, timeout=300)
    first, second = (torch.load(tmp_path / f"{rank}.pt") for rank in range(2))
    torch.testing.assert_close(first, second, rtol=0, atol=0)
    torch.manual_seed(0)
    assert not first["cpnn.kohonen.weight"].equal(Parent().cpnn.kohonen.weight)


@pytest.mark.triton
@pytest.mark.parametrize("name", [*networks(), *DESCRIPTORS])
def test_no_module_mixes_devices(name, monkeypatch):
    pytest.importorskip("triton")
    from protnn.kernels import backends
    from protnn.kernels.cuda import chain, counts, lagged, nearest

    # A torch built without CUDA cannot even index a fake CUDA tensor, so there "meta" plays its part.
    other, load = "cuda" if torch.backends.cuda.is_built() else "meta", backends._load
    monkeypatch.setattr(backends, "_load", lambda kind, name: load(kind.replace("meta", "cuda"), name))

    def launch(kernel, grid, *arguments, **constants):
        assert all(each.device.type == other for each in arguments if torch.is_tensor(each))

    for kernels in (chain, counts, lagged, nearest):
        monkeypatch.setattr(kernels, "launch", launch)
    monkeypatch.setattr(nn.checks, "check_finite", lambda *_: None)  # fake tensors have no values to check
    module, inputs = build(name)
    with FakeTensorMode(allow_non_fake_inputs=True, shape_env=ShapeEnv()) as mode, torch.no_grad():
        state = dict(chain_of(module.named_parameters(), module.named_buffers()))
        state = {
            key: mode.from_tensor(value.detach(), static_shapes=True).to(other)
            for key, value in state.items()
        }
        found = torch.func.functional_call(module, state, tuple(part.to(other) for part in inputs))
    assert (found if torch.is_tensor(found) else found.values).device.type == other


if __name__ == "__main__":
    torch.multiprocessing.spawn(train_as_rank, (Path(sys.argv[1]),), 2)
