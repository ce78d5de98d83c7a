"""The sizes beyond which input is refused. Each lies well above what people bring; docs/inputs.md lists them."""

from protnn.errors import InputError

SEQUENCE = 10_000_000
ID = 10_000
LINE = 50_000_000
TABLE_BYTES = 1_000_000_000
FEATURES = 2_000_000
FEATURE_VALUES = 1 << 33
NEURONS = 1_000_000
MAP_VALUES = 1 << 31
SVM_OUTPUTS = 1000


def check_limit(subject: str, size: int, limit: int, unit: str, advice: str = "") -> None:
    if size > limit:
        raise InputError(
            f"{subject} has more than the limit of {limit:,} {unit}" + f"; {advice}" * bool(advice)
        )
