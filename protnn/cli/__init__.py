"""The commands."""

import atexit
import gc


def collect_rarely() -> None:
    """Importing torch makes a million lasting objects. Sweeping them again and again costs half a second."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
