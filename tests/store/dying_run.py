"""`dying_run.py BRIEF WORKSPACE`: runs on copies of the workspace, each killed at another point.

A point is a phase's start, or a file being opened for writing, made or renamed in the workspace. Prints each point
and its run's exit status. Forking saves the imports.
"""

import logging
import os
import shutil
import signal
import sys

from crispflow.flows import crisp_dm
from crispflow.flows.phase import unrecorded


def run_until(point, brief, workspace):
    passed = 0

    def reach():
        nonlocal passed
        passed += 1
        if passed == point:
            os.kill(os.getpid(), signal.SIGKILL)

    def on_file(event, details):
        writes = event in ("os.mkdir", "os.rename") or (event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR))
        if writes and str(details[0]).startswith(workspace):
            reach()

    progress = logging.getLogger("crispflow.progress")
    progress.setLevel(logging.INFO)
    progress.addFilter(lambda _: reach())
    sys.addaudithook(on_file)
    with unrecorded():
        crisp_dm(brief, workspace=workspace)
    os._exit(passed)


def status_at(point, brief, workspace):
    copy = str(shutil.copytree(workspace, f"{workspace}-{point}"))
    if (child := os.fork()) == 0:
        run_until(point, brief, copy)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


if __name__ == "__main__":
    last = status_at(0, *sys.argv[1:])  # a run that is not killed counts the points
    # The version's files are all written alike, so a few of them will do. The renames at the end are all tried.
    for point in sorted({*range(3, last, 4), *range(last - 3, last + 1)}):
        print(point, status_at(point, *sys.argv[1:]), flush=True)
