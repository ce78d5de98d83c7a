"""A module for each descriptor of `protnn.functional`. It takes its options and its docstring from the function."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from itertools import product
from typing import Any, ClassVar

import torch

from protnn.alphabet import PAPER_ORDER, RESIDUES
from protnn.batch import SequenceBatch
from protnn.functional import (
    adjacency,
    apseaac,
    cksaap,
    column_sums,
    composition,
    conjoint_triad,
    coupling,
    ctd,
    dde,
    diagonal,
    dim,
    dipeptide,
    eigenvalues,
    geary,
    hydrophobic_moment,
    mean_properties,
    moran,
    moreau_broto,
    one_hot,
    properties,
    pseaac,
    qso,
    reduced_composition,
    row_sums,
    singular_values,
    substitution,
    tripeptide,
    weighted_properties,
)
from protnn.functional.compositions import alphabet
from protnn.functional.residues import Residues
from protnn.functional.tables import UndefinedError
from protnn.nn.encoders.base import Encoder, ResidueEncoder
from protnn.properties import load
from protnn.scales import CTD_GROUPS

_VALUES_AT_ONCE = 1 << 17
_VECTOR_OPTIONS = [
    inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None) for name in ("length", "pooling")
]


class _OverFunction:
    function: ClassVar[Callable[..., Any]]
    name: ClassVar[str]
    __signature__: ClassVar[inspect.Signature]

    def __init_subclass__(cls, function: Callable[..., Any] | None = None) -> None:
        if function is not None:
            cls.function, cls.name, cls.__doc__ = staticmethod(function), function.__name__, function.__doc__
            own = list(inspect.signature(function).parameters.values())[1:-1]  # less the batch and the dtype
            cls.__signature__ = inspect.Signature(own + _VECTOR_OPTIONS * issubclass(cls, ResidueEncoder))

    def _bind(self, arguments: Sequence[Any], keywords: dict[str, Any]) -> dict[str, Any]:
        """Keep the function's arguments, and give all options as a model file can hold them."""
        bound = self.__signature__.bind(*arguments, **keywords)
        bound.apply_defaults()
        options = dict(bound.arguments)
        self.arguments = {name: value for name, value in options.items() if name not in ("length", "pooling")}
        if "properties" in options:
            self.arguments["properties"] = load(options["properties"])
            options["properties"] = self.arguments["properties"].as_dict()
        type(self).function(SequenceBatch.from_strings([]), **self.arguments)  # a bad value fails now
        return options

    def columns(self) -> Iterable[str]:
        return RESIDUES

    def _lags(self, prefix: str = "lag") -> list[str]:
        return [f"{prefix}{lag + 1}" for lag in range(self.arguments["max_lag"])]

    def _for_each_property(self, columns: Iterable[str]) -> Iterable[str]:
        return map(".".join, product(self.arguments["properties"].names, columns))


class Descriptor(_OverFunction, Encoder):
    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        options = self._bind(arguments, keywords)
        Encoder.__init__(self, self.columns(), **options)
        # Those that work in float64 go in parts, which stay in the cache and bound the memory.
        self.makes_temporaries = "max_lag" in options or self.name in (
            "ctd",
            "eigenvalues",
            "singular_values",
        )

    def encode(self, batch: Any, dtype: torch.dtype) -> torch.Tensor:
        step = max(64, _VALUES_AT_ONCE // (self.out_features + 20))
        if not self.makes_temporaries or len(batch) <= step or not batch.codes.is_cpu:
            return self._compute(batch, dtype)
        values = torch.empty(len(batch), self.out_features, dtype=dtype)
        for start in range(0, len(batch), step):
            try:
                values[start : start + step] = self._compute(batch.part(start, start + step), dtype)
            except UndefinedError as error:
                raise UndefinedError(start + error.index) from None
        return values

    def _compute(self, batch: Any, dtype: torch.dtype) -> torch.Tensor:
        # Half precision cannot count past 2,048, so only the result is rounded to it.
        values = type(self).function(batch, **self.arguments, dtype=torch.promote_types(dtype, torch.float32))
        return values if isinstance(batch, torch.Tensor) else values.to(dtype)


class ResidueDescriptor(_OverFunction, ResidueEncoder):
    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        options = self._bind(arguments, keywords)
        ResidueEncoder.__init__(self, list(self.columns()), **options)

    def encode_residues(self, batch: SequenceBatch, dtype: torch.dtype) -> Residues:
        return type(self).function(batch, **self.arguments, dtype=dtype)


def _words(letters: Iterable[str], size: int, joint: str = "") -> list[str]:
    return list(map(joint.join, product(letters, repeat=size)))


class Adjacency(Descriptor, function=adjacency):
    takes_probabilities = True

    def columns(self) -> Iterable[str]:
        return (f"adjacency_{pair}" for pair in _words(PAPER_ORDER, 2))


class RowSums(Descriptor, function=row_sums):
    takes_probabilities = True

    def columns(self) -> Iterable[str]:
        return (f"row_sum_{residue}" for residue in PAPER_ORDER)


class ColumnSums(Descriptor, function=column_sums):
    takes_probabilities = True

    def columns(self) -> Iterable[str]:
        return (f"column_sum_{residue}" for residue in RESIDUES)


class Diagonal(Descriptor, function=diagonal):
    takes_probabilities = True

    def columns(self) -> Iterable[str]:
        return (f"diagonal_{residue}" for residue in RESIDUES)


class Eigenvalues(Descriptor, function=eigenvalues):
    def columns(self) -> Iterable[str]:
        return (f"eigenvalue_{rank + 1}" for rank in range(20))


class SingularValues(Descriptor, function=singular_values):
    def columns(self) -> Iterable[str]:
        return (f"singular_value_{rank + 1}" for rank in range(20))


class DecagonalIsometries(Descriptor, function=dim):
    takes_probabilities = True

    def columns(self) -> Iterable[str]:
        return (f"dim_{bottom}_{(bottom + turn) % 10}" for turn in (1, -1) for bottom in range(10))


class Composition(Descriptor, function=composition):
    takes_probabilities = True


class Dipeptide(Descriptor, function=dipeptide):
    takes_probabilities = True

    def columns(self) -> Iterable[str]:
        return _words(RESIDUES, 2)


class Tripeptide(Descriptor, function=tripeptide):
    def columns(self) -> Iterable[str]:
        return _words(RESIDUES, 3)


class ReducedComposition(Descriptor, function=reduced_composition):
    def columns(self) -> Iterable[str]:
        return _words(alphabet(self.arguments["groups"]), self.arguments["size"], ".")


class CKSAAP(Descriptor, function=cksaap):
    takes_probabilities = True

    def columns(self) -> Iterable[str]:
        return (f"{pair}.gap{gap}" for gap in self.arguments["gaps"] for pair in _words(RESIDUES, 2))


class ConjointTriad(Descriptor, function=conjoint_triad):
    def columns(self) -> Iterable[str]:
        return _words("1234567", 3)


class DDE(Descriptor, function=dde):
    columns = Dipeptide.columns


class OneHot(ResidueDescriptor, function=one_hot):
    pass


class Substitution(ResidueDescriptor, function=substitution):
    pass


class ResidueProperties(ResidueDescriptor, function=properties):
    def columns(self) -> Iterable[str]:
        return self.arguments["properties"].names


class MeanProperties(Descriptor, function=mean_properties):
    columns = ResidueProperties.columns


class WeightedProperties(Descriptor, function=weighted_properties):
    def columns(self) -> Iterable[str]:
        return self._for_each_property(RESIDUES)


class HydrophobicMoment(Descriptor, function=hydrophobic_moment):
    def columns(self) -> Iterable[str]:
        return ["window{window}.angle{angle:g}".format(**self.arguments)]


class MoreauBroto(Descriptor, function=moreau_broto):
    def columns(self) -> Iterable[str]:
        return self._for_each_property(self._lags())


class Moran(Descriptor, function=moran):
    columns = MoreauBroto.columns


class Geary(Descriptor, function=geary):
    columns = MoreauBroto.columns


class Coupling(Descriptor, function=coupling):
    def columns(self) -> Iterable[str]:
        return self._lags()


class QSO(Descriptor, function=qso):
    def columns(self) -> Iterable[str]:
        return [*RESIDUES, *self._lags()]


class PseAAC(Descriptor, function=pseaac):
    def columns(self) -> Iterable[str]:
        return [*RESIDUES, *self._lags("theta")]


class APseAAC(Descriptor, function=apseaac):
    def columns(self) -> Iterable[str]:
        return [
            *RESIDUES,
            *(f"hydro{kind}.{lag}" for lag in self._lags() for kind in ("phobicity", "philicity")),
        ]


class CTD(Descriptor, function=ctd):
    def columns(self) -> Iterable[str]:
        groups = ("g1", "g2", "g3")
        parts = (
            groups,
            ("t12", "t13", "t23"),
            [f"{group}.q{q}" for group in groups for q in range(0, 101, 25)],
        )
        return (f"{attribute}.{column}" for part in parts for attribute in CTD_GROUPS for column in part)
