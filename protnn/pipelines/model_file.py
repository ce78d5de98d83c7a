"""Model files: safetensors, with a JSON description from which a fixed table of names rebuilds the model."""

import hashlib
import json
import math
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor
from torch.overrides import TorchFunctionMode

from protnn.errors import InputError
from protnn.io.files import Source, replacing
from protnn.nn import MLP, SVM, ClusterMap, CounterPropagation, KohonenLayer, Projection, TopologyNetwork
from protnn.nn.base import Module
from protnn.nn.encoders import ENCODERS, Concatenate
from protnn.pipelines.language_topology import LanguageTopologyModel
from protnn.pipelines.sequence_model import Committee, SequenceModel
from protnn.pipelines.topology import TopologyModel

FORMAT_VERSION = 1
BUNDLED = {name: Path(__file__).parents[1] / "data" / f"{name}.safetensors" for name in ("fast", "accurate")}

_KINDS: list[type[Module]] = [
    SequenceModel,
    Committee,
    Projection,
    ClusterMap,
    KohonenLayer,
    TopologyModel,
    LanguageTopologyModel,
    TopologyNetwork,
    CounterPropagation,
    MLP,
    SVM,
    Concatenate,
    *ENCODERS.values(),
]
_MODULES = {kind.name: kind for kind in _KINDS}


def save(model: Module, path: Source) -> None:
    """Write a model. An earlier file at `path` stays whole until the new one is."""
    tensors = {name: tensor.cpu().contiguous() for name, tensor in model.state_dict().items()}
    description = _describe(model)
    header = {"format_version": FORMAT_VERSION, "model": description, "sha256": _digest(description, tensors)}
    with replacing(path) as scratch:
        scratch.write_bytes(safetensors.torch.save(tensors, {"protnn": json.dumps(header)}))


def load(path: Source, device: torch.device | str = "cpu") -> Any:
    """Read a saved model, or the bundled one of that name, ready to predict. No code in the file is run."""
    path = BUNDLED.get(path, path) if isinstance(path, str) else path
    if not Path(path).is_file():
        raise InputError(f"{path}: no such model file; the bundled models are {' and '.join(BUNDLED)}")
    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})["protnn"])
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        if header["format_version"] > FORMAT_VERSION:
            raise InputError(f"it has format version {header['format_version']}; upgrade protnn to read it")
        if header["sha256"] != _digest(header["model"], tensors):
            raise InputError("the model file is damaged: its checksum does not match")
        # Constructors draw starting weights, which must not move the caller's random numbers.
        with torch.random.fork_rng(devices=[]), _Allowance(sum(each.numel() for each in tensors.values())):
            model = _build(header["model"])
        model.load_state_dict(tensors, assign=True)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (
        SafetensorError,
        OSError,
        LookupError,
        TypeError,
        ValueError,
        RuntimeError,
        ArithmeticError,
        AttributeError,
    ) as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{path}: damaged, or not a protnn model file ({cause})") from None
    return model.to(device).eval()


class _Allowance(TorchFunctionMode):
    """Stops a description from having more memory set aside than the file's own tensors could fill."""

    def __init__(self, stored: int) -> None:
        super().__init__()
        self.left = 4 * stored + 1_000_000

    def __torch_function__(self, function: Any, types: Any, arguments: Any = (), keywords: Any = None) -> Any:
        if function in (torch.empty, torch.zeros, torch.ones, torch.rand, torch.randn, torch.full, torch.eye):
            shape = arguments[0] if arguments and isinstance(arguments[0], tuple | list) else arguments
            self.left -= math.prod(shape) + 100
            if self.left < 0:
                raise InputError("the model file is damaged: it declares more than it holds")
        return function(*arguments, **keywords or {})


def _describe(value: Any) -> Any:
    if isinstance(value, torch.nn.Module):
        if not isinstance(value, Module) or type(value) not in _MODULES.values():
            raise InputError(
                f"a model file cannot hold a {type(value).__name__}; save its state_dict instead"
            )
        return {
            "module": value.name,
            "options": {key: _describe(item) for key, item in value.options.items()},
        }
    return [_describe(item) for item in value] if isinstance(value, list) else value


def _build(value: Any) -> Any:
    if isinstance(value, dict) and value.keys() == {"module", "options"}:
        return _MODULES[value["module"]](**{key: _build(item) for key, item in value["options"].items()})
    return [_build(item) for item in value] if isinstance(value, list) else value


def _digest(description: Any, tensors: dict[str, Tensor]) -> str:
    digest = hashlib.sha256(json.dumps(description).encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype} {list(tensor.shape)}".encode())
        if tensor.numel():
            digest.update(tensor.reshape(-1).view(torch.uint8).numpy().data)
    return digest.hexdigest()
