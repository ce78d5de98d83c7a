"""What the descriptors share: look-up tables, and the rule for values that are undefined.

Tables are cached as NumPy arrays, which belong to no device and no autograd mode. Their last row is for the
unknown residue.
"""

from functools import lru_cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from protnn.batch import SequenceBatch
from protnn.errors import InputError, check_choice
from protnn.properties import Properties

UNDEFINED = ("zero", "nan", "error")


def on(batch: SequenceBatch, table: NDArray[Any]) -> Tensor:
    values = torch.from_numpy(table)
    return values if batch.codes.is_cpu else values.to(batch.device, non_blocking=True)


@lru_cache
def property_table(properties: Properties, scale: str) -> NDArray[np.float64]:
    """`(21, properties)`. A property that never varies scales to 0."""
    check_choice("scale", scale, ("raw", "unit", "standard"))
    values = np.array(properties.values).T
    if scale != "raw":
        varies = np.ptp(values, 0) > 0
        low, span = (values.min(0), np.ptp(values, 0)) if scale == "unit" else (values.mean(0), values.std(0))
        values = varies * (values - low) / np.where(varies, span, 1)
    return np.ascontiguousarray(np.pad(values, ((0, 1), (0, 0))))


def settle(values: Tensor, missing: Tensor, undefined: str) -> Tensor:
    """Apply the `undefined` option to `values` that are already 0 wherever they are `missing`."""
    if undefined == "zero":
        return values
    check_choice("value of undefined", undefined, UNDEFINED)
    if undefined == "error" and missing.any():
        raise UndefinedError(int(missing.nonzero()[0, 0]))
    return values.masked_fill(missing, torch.nan)


class UndefinedError(InputError):
    """A descriptor has no value for the sequence at `index` in its batch."""

    def __init__(self, index: int, name: str = "") -> None:
        super().__init__(index, name)
        self.index, self.name = index, name or str(index + 1)

    def __str__(self) -> str:
        return (
            f"record {self.name} is too short, too uniform or too unknown for this descriptor; "
            "set undefined to zero or nan to go on"
        )
