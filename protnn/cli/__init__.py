"""The commands."""

import atexit
import gc
import sys


def collect_rarely() -> None:
    """Importing torch makes a million lasting objects. Sweeping them again and again costs half a second."""
    gc.set_threshold(100_000)
    # Triton prints a page about leaks if the last sweep is skipped.
    atexit.register(lambda: "triton" in sys.modules or gc.freeze())
