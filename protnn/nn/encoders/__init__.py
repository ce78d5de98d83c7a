"""Modules that turn sequences into features, and the table of their names."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any

from protnn.errors import InputError, check_choice
from protnn.nn.encoders import descriptors
from protnn.nn.encoders.base import Concatenate, Encoder, ResidueEncoder
from protnn.nn.encoders.esm import ESM2

__all__ = ["ENCODERS", "ESM2", "Concatenate", "Encoder", "ResidueEncoder", "descriptors", "encoder"]

ENCODERS: dict[str, type[Encoder]] = {
    kind.name: kind
    for kind in (*vars(descriptors).values(), ESM2)
    if isinstance(kind, type) and issubclass(kind, Encoder) and "name" in vars(kind)
}
Encoder.kinds.update(ENCODERS)


def encoder(name: str | Sequence[str | Encoder] | Mapping[str, Any], /, **options: Any) -> Encoder:
    """The encoder of that name, with its options as keywords.

    Several are joined side by side if given as "a+b", as a list, or as names mapped to their options. The
    keywords then go to each that has them.

    >>> encoder("moran", max_lag=10)(["MKTAYIAK", "LLV"]).shape
    torch.Size([2, 80])
    >>> encoder("composition+qso", max_lag=2).feature_names[-3:]
    ['qso:Y', 'qso:lag1', 'qso:lag2']
    """
    parts = name.split("+") if isinstance(name, str) else list(name)
    accepted = {part: option_names(part) for part in parts if not isinstance(part, Encoder)}
    for option in options:
        check_choice(
            f"option of {'+'.join(accepted)}", option, [each for names in accepted.values() for each in names]
        )
    built = []
    for part in parts:
        if isinstance(part, Encoder):
            built.append(part)
            continue
        own = {key: value for key, value in options.items() if key in accepted[part]}
        own |= (name[part] or {}) if isinstance(name, Mapping) else {}
        for option in own:
            check_choice(f"option of {part}", option, accepted[part])
        try:
            built.append(ENCODERS[part](**own))
        except TypeError as error:
            raise InputError(f"an option of {part} has the wrong type in {own} ({error})") from None
    return built[0] if len(built) == 1 else Concatenate(built)


def option_names(name: str) -> list[str]:
    check_choice("encoder", name, ENCODERS)
    return list(inspect.signature(ENCODERS[name]).parameters)
