"""`dying_run.py BRIEF WORKSPACE POINT...`: for each point, a run on a copy of the workspace that is killed there.

A point is a phase's start, or a file being opened for writing, made or renamed in the workspace. Prints each run's
exit status. Forking saves the imports.
"""

import logging
import os
import shutil
import signal
import sys

from crispflow.flows import crisp_dm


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
    crisp_dm(brief, workspace=workspace)
    os._exit(0)


if __name__ == "__main__":
    brief, workspace, *points = sys.argv[1:]
    for point in points:
        copy = str(shutil.copytree(workspace, f"{workspace}-{point}"))
        if (child := os.fork()) == 0:
            run_until(int(point), brief, copy)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
