"""Handing a config's settings to the class that takes them."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from protnn.errors import check_choice

Built = TypeVar("Built")


def build(kind: Callable[..., Built], settings: Mapping[str, Any], *arguments: Any) -> Built:
    """Call `kind`, naming the nearest valid setting if one is mistyped."""
    for name in settings:
        check_choice("setting", name, list(inspect.signature(kind).parameters)[len(arguments) :])
    return kind(*arguments, **settings)
