"""The commands, and how an error becomes a message and an exit status."""

import atexit
import errno
import gc
import io
import os
import signal
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version

from cyclopts import App, CycloptsError, Parameter

from .answer import answer
from .api import api
from .batches import score
from .build import build
from .compare import compare
from .explain import explain
from .export import export
from .init import init
from .monitor import monitor
from .output import print_json, show_error
from .segment import segment
from .serve import serve
from .status import status
from .training import check, run
from .versions import models, promote, rollback

FAULT, BAD_INPUT, INTERRUPTED = 1, 2, 130
# A full disk, or a path that cannot be: the machine's fault or the input's, wherever it is met.
PLACE_AT_FAULT = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.ENAMETOOLONG, errno.ELOOP)

app = App(
    name="crispflow",
    help="From a table to a stable, explainable model and a go or no-go decision.",
    help_format="plaintext",
    version=lambda: version("crispflow"),
    default_parameter=Parameter(negative=(), show_default=False),
    suppress_keyboard_interrupt=False,
    result_action="return_value",
)
COMMANDS = (
    run,
    answer,
    check,
    init,
    build,
    score,
    explain,
    monitor,
    segment,
    export,
    status,
    models,
    compare,
    promote,
    rollback,
    api,
    serve,
)
for place, command in enumerate(COMMANDS):
    app.command(command, sort_key=place)


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Windows gives a pipe or a file its own code page
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Nearly all that the libraries allocate stays alive, so looking for garbage in it, or at the end, is wasted time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # So that temporary files are removed, as after Ctrl-C.
    on_terminate = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        exit_status = app(words, exit_on_error=False, print_error=False) or 0
        sys.stdout.flush()
        return exit_status
    except KeyboardInterrupt:
        return _fail("Interrupted. Nothing stored earlier has changed.", INTERRUPTED, words)
    except BrokenPipeError:  # as in `crispflow export | head`
        _drop_output()
        return 0
    except CycloptsError as error:
        return _fail(f"{error} See crispflow --help.", BAD_INPUT, words)
    except Exception as error:
        from ..schemas.errors import BadInput

        if isinstance(error, BadInput):
            return _fail(str(error), error.exit_status, words, error.findings)
        if isinstance(error, OSError) and error.errno in PLACE_AT_FAULT:
            subject = f"use {error.filename}" if error.filename else "write the output"
            return _fail(f"Cannot {subject}: {error.strerror}.", BAD_INPUT, words)
        traceback.print_exc()
        return _fail(f"This is a fault in crispflow, not in your input: {type(error).__name__}: {error}", FAULT, words)
    finally:
        signal.signal(signal.SIGTERM, on_terminate)


def _fail(message: str, exit_status: int, words: list[str], findings: Sequence[object] = ()) -> int:
    with suppress(OSError):
        show_error(message, findings)
    try:
        if "--json" in words:
            print_json({"error": message})
        sys.stdout.flush()
    except OSError:
        _drop_output()
    return exit_status


def _drop_output() -> None:
    """Or Python would try again as it exits, and print a traceback."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
