"""What protnn raises and warns about when the fault lies in its input."""

import difflib
from collections.abc import Collection
from numbers import Integral


class InputError(ValueError):
    """A file, value or option that cannot be used. The message is one line and names the cause."""


class InputWarning(UserWarning):
    """Input that was usable, but probably not what was meant."""


def check_choice(what: str, name: object, choices: Collection[str]) -> None:
    """Refuse a name that is not among `choices`, suggesting the nearest."""
    if isinstance(name, str) and name in choices:
        return
    close = difflib.get_close_matches(str(name), choices)
    listed = ", ".join(list(choices)[:40]) + " and more" * (len(choices) > 40)
    hint = f"did you mean {' or '.join(close)}?" if close else f"choose from: {listed or 'none'}"
    raise InputError(f"unknown {what} {name!r}; {hint}")


def check_positive(**values: float) -> None:
    for name, value in values.items():
        if not 0 < value < float("inf"):
            raise InputError(f"{name} must be a positive number, not {value!r}")


def check_whole(name: str, value: object, least: int, most: int) -> None:
    if not isinstance(value, Integral) or isinstance(value, bool) or not least <= int(value) <= most:
        raise InputError(f"{name} must be a whole number from {least:,} to {most:,}, not {value!r}")
