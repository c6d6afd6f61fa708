"""How many threads a run may use."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from pyarrow import cpu_count as arrow_threads

from ..schemas.brief import Brief

THREADED_ROWS = 100_000


def threads_for(rows: int) -> int:
    """For work on a table's columns: as many as read it."""
    return min(arrow_threads(), 8) if rows >= THREADED_ROWS else 1


def workers_for(brief: Brief) -> int:
    """Never more than the cores this process may use, which a container's quota also limits."""
    from joblib import cpu_count  # `check` has no use for it, and it is slow to import

    return min(brief.compute.workers or cpu_count(), cpu_count())


@contextmanager
def single_threaded_algebra() -> Iterator[None]:
    """Our own threads already fill the cores, and one BLAS thread gives the same sums on every machine size."""
    with _thread_pools().limit(limits=1, user_api="blas"):
        yield


@cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401 - only the BLAS libraries that are loaded are found
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
