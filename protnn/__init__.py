"""Protein descriptors, counter-propagation networks and membrane topology in PyTorch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from protnn import functional, io, metrics, nn, pipelines, properties, sklearn
    from protnn.batch import SequenceBatch, collate
    from protnn.errors import InputError, InputWarning
    from protnn.functional.alignment import Aligner
    from protnn.nn.encoders import encoder
    from protnn.pipelines.model_file import load, save

__version__ = "0.1.0"
__all__ = [
    "Aligner",
    "InputError",
    "InputWarning",
    "SequenceBatch",
    "collate",
    "encoder",
    "functional",
    "io",
    "load",
    "metrics",
    "nn",
    "pipelines",
    "properties",
    "save",
    "sklearn",
]

_HOMES = {
    "Aligner": "functional.alignment",
    "InputError": "errors",
    "InputWarning": "errors",
    "SequenceBatch": "batch",
    "collate": "batch",
    "encoder": "nn.encoders",
    "load": "pipelines.model_file",
    "save": "pipelines.model_file",
}


def __getattr__(name: str) -> Any:
    # Names resolve on first use, so that reading a file or printing help does not wait for torch.
    if name not in __all__:
        raise AttributeError(f"module 'protnn' has no attribute {name!r}")
    if name in _HOMES:
        globals()[name] = getattr(import_module(f"protnn.{_HOMES[name]}"), name)
        return globals()[name]
    return import_module(f"protnn.{name}")


def __dir__() -> list[str]:
    return __all__
