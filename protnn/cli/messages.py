"""Errors and warnings as single lines on standard error."""

import os
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from protnn.errors import InputError, InputWarning


@contextmanager
def plain_messages() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.simplefilter("always", InputWarning)
        warnings.showwarning = lambda message, *_, **__: print(f"warning: {message}", file=sys.stderr)
        # A scheduler's polite kill then clears away half-written files, as Ctrl-C does.
        before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        try:
            yield
            sys.stdout.flush()
        except BrokenPipeError:
            # The reader has all it wants. Python flushes once more at exit, which must not complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except (InputError, OSError) as error:
            sys.exit(f"error: {error}")
        except KeyboardInterrupt:
            sys.exit(130)
        finally:
            signal.signal(signal.SIGTERM, before)
