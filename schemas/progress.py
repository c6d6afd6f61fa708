"""What a waiting user is told: each phase as it begins (INFO), and how far a long step has come (DEBUG)."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

PATIENCE_SECONDS = 1.0
LONGEST_SILENCE = 20  # times that. A small table's step waits so long, to keep a first run to one screen
SMALL_ROWS = 20_000
FIRST_PHASE = "1 Business understanding"

progress = logging.getLogger("crispflow.progress")


@contextmanager
def reporting(status: Callable[[], str], is_small: bool = False) -> Iterator[None]:
    """The status whenever it has changed, at growing intervals. A quick step says nothing."""
    ended = threading.Event()

    def report() -> None:
        said, waits = None, LONGEST_SILENCE if is_small else 1.0
        while not ended.wait(waits * PATIENCE_SECONDS):
            if (now := status()) != said:
                progress.debug("  %s", said := now)
                waits = min(1.5 * waits, LONGEST_SILENCE)

    reporter = threading.Thread(target=report, daemon=True)
    reporter.start()
    try:
        yield
    finally:
        ended.set()
        reporter.join()
