"""How many threads a run may use."""

from collections.abc import Iterator
from contextlib import contextmanager

from joblib import cpu_count
from threadpoolctl import threadpool_limits

from ..schemas.brief import Brief


def workers_for(brief: Brief) -> int:
    """Never more than the cores this process may use, which a container's quota also limits."""
    return min(brief.compute.workers or cpu_count(), cpu_count())


@contextmanager
def single_threaded_algebra() -> Iterator[None]:
    """Our own threads already fill the cores, and one BLAS thread gives the same sums on every machine size."""
    import scipy.linalg  # noqa: F401 - the limit reaches only the BLAS libraries that are loaded

    with threadpool_limits(1, user_api="blas"):
        yield
