"""Time a command as a whole process, and follow the memory of all that it starts."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

WORK = Path(__file__).resolve().parent / "work"
POLL_SECONDS = 0.1

# Benchmarks pay for a temporary server, as a newcomer does, and stay out of the developer's own history.
WORK.mkdir(exist_ok=True)
os.environ.pop("PREFECT_API_URL", None)
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # a checkout is then compiled once, like an installed package
os.environ |= {"PREFECT_HOME": str(WORK / "prefect"), "OMP_WAIT_POLICY": "passive"}


@dataclass(frozen=True)
class Measured:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def measure(command: Sequence[object], *, allowed: Sequence[int] = (0,), **options: Any) -> Measured:
    """Wall time, and the peak of resident memory summed over the process and its descendants."""
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **options}
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([str(word) for word in command], **options)
    while True:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(member.memory_info().rss for member in [process, *process.children(recursive=True)]))
        with suppress(psutil.TimeoutExpired):
            status = process.wait(POLL_SECONDS)
            break
    if status not in allowed:
        raise subprocess.CalledProcessError(status, [str(word) for word in command])
    return Measured(time.perf_counter() - start, peak / 2**20)


def median_of(runs: int, command: Sequence[object], **options: Any) -> Measured:
    results = [measure(command, **options) for _ in range(runs)]
    return Measured(statistics.median(run.seconds for run in results), max(run.megabytes for run in results))


def crispflow(*words: object) -> list[object]:
    """The command, with a workspace under WORK."""
    return [Path(sys.executable).with_name("crispflow"), *words, "--workspace", WORK / "runs"]
