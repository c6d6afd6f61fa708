"""What a waiting user is told: each phase as it begins (INFO), and how far a long step has come (DEBUG)."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

PATIENCE_SECONDS = 3.0

progress = logging.getLogger("crispflow.progress")


@contextmanager
def reporting(status: Callable[[], str]) -> Iterator[None]:
    """Every few seconds, the status if it has changed. A quick step says nothing."""
    ended = threading.Event()

    def report() -> None:
        said = None
        while not ended.wait(PATIENCE_SECONDS):
            if (now := status()) != said:
                progress.debug("  %s", said := now)

    reporter = threading.Thread(target=report, daemon=True)
    reporter.start()
    try:
        yield
    finally:
        ended.set()
        reporter.join()
