"""The one place that chooses a primitive's kernel."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from torch import Tensor


def kernels_for(tensor: Tensor, primitive: str) -> Any:
    """The module of that name in `cpu` or `cuda`, or None where only the plain tensor form will run."""
    return _load(tensor.device.type, primitive)


@cache
def _load(device: str, primitive: str) -> Any:
    name = f"protnn.kernels.{device}.{primitive}"
    usable = device == "cpu" or (device == "cuda" and find_spec("triton"))
    return import_module(name) if usable and find_spec(name) else None
