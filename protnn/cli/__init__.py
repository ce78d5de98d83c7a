"""The commands."""

import atexit
import gc
import sys


def collect_rarely() -> None:
    """Importing torch makes a million lasting objects. Sweeping them again and again costs half a second."""
    gc.set_threshold(100_000)
    atexit.register(_skip_last_sweep)


def _skip_last_sweep() -> None:
    if "triton" not in sys.modules:  # which would print a page about leaks
        gc.freeze()
