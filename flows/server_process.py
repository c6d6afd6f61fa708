"""A Prefect server on 127.0.0.1, as a script: `server_process.py PORT [--unless-configured]`. Port 0 is temporary.

It prints its port when it is ready, and stops when standard input closes, so a killed parent leaves nothing behind.
Prefect's own launcher outlives a killed parent, and costs the parent seconds of imports.
"""

import asyncio
import gc
import os
import socket
import sys
import threading
import time
import traceback
from collections.abc import Awaitable, Callable
from typing import Any

TRIES_FOR_PORT = 30
PAUSES_WHEN_BUSY = (0.02, 0.05, 0.1, 0.2, 0.4)  # seconds
UNAVAILABLE = 503
LAST_SECONDS = 60  # for an orphan to finish a migration and close its database


def listen(port: int) -> socket.socket:
    """The server of a `serve` that was just killed may hold the port a moment longer."""
    for _ in range(TRIES_FOR_PORT):
        try:
            listener = socket.create_server(("127.0.0.1", port))
        except OSError:
            time.sleep(0.1)
        else:
            # Accepted sockets inherit this; without it every small reply waits 40 ms for an acknowledgement.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener
    print("taken", file=sys.__stdout__, flush=True)
    os._exit(0)


def patient(app: Callable[..., Awaitable[None]]) -> Callable[..., Awaitable[None]]:
    """The app, trying a request again when SQLite is busy. Told so, Prefect's client would first sleep two seconds."""

    async def answer(scope: dict[str, Any], receive: Any, send: Any) -> None:
        if scope["type"] != "http":
            return await app(scope, receive, send)
        body = [await receive()]
        while body[-1].get("more_body"):
            body.append(await receive())

        async def answered(may_be_busy: bool) -> bool:
            unread, busy = list(body), False

            async def read() -> Any:
                return unread.pop(0) if unread else await receive()

            async def reply(message: dict[str, Any]) -> None:
                nonlocal busy
                busy = busy or (may_be_busy and message.get("status") == UNAVAILABLE)
                if not busy:
                    await send(message)

            try:
                await app(dict(scope), read, reply)
            except Exception:  # the app raises its error again after it has answered
                if not busy:
                    raise
            return not busy

        for pause in PAUSES_WHEN_BUSY:
            if await answered(may_be_busy=True):
                return None
            await asyncio.sleep(pause)
        await answered(may_be_busy=False)
        return None

    return answer


def log_to_prefects_home() -> None:
    from prefect.settings import get_current_settings

    home = get_current_settings().home
    home.mkdir(parents=True, exist_ok=True)
    with (home / "crispflow-server.log").open("a") as log:
        os.dup2(log.fileno(), sys.stderr.fileno())


def another_is_configured() -> bool:
    from prefect.settings import get_current_settings

    return bool(get_current_settings().api.url)


async def serve(port: int, orphaned: threading.Event) -> None:
    import uvicorn
    from filelock import FileLock
    from prefect.server.api.server import create_app
    from prefect.settings import get_current_settings

    gc.freeze()  # creating the app collects once
    app = patient(create_app(ephemeral=port == 0, final=True))
    gc.freeze()
    server = uvicorn.Server(uvicorn.Config(app, log_level="error", lifespan="on", timeout_graceful_shutdown=3))
    # Two servers that migrate one database at the same moment crash.
    with FileLock(get_current_settings().home / "crispflow-server.lock"):
        listener = listen(port)
        gc.enable()
        serving = asyncio.create_task(server.serve([listener]))
        while not (server.started or serving.done()):
            await asyncio.sleep(0.02)
    if server.started and not orphaned.is_set():
        print(listener.getsockname()[1], file=sys.__stdout__, flush=True)
    while not (orphaned.is_set() or serving.done()):
        await asyncio.sleep(0.05)
    server.should_exit = True
    await serving


def main(port: int, unless_configured: bool) -> None:
    sys.stdout = sys.stderr
    orphaned = threading.Event()
    # On Windows, loading a library can hang for as long as another thread reads standard input.
    parent = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def watch_parent() -> None:
        os.read(parent, 1)
        orphaned.set()
        if gc.isenabled():  # until then nothing has touched the database
            time.sleep(LAST_SECONDS)
        os._exit(0)

    gc.disable()  # nearly all that the imports allocate stays alive, so collecting then is wasted time
    threading.Thread(target=watch_parent, daemon=True).start()
    try:
        if not (unless_configured and another_is_configured()):
            log_to_prefects_home()
            asyncio.run(serve(port, orphaned))
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)  # a thread of Prefect's could otherwise keep the process, and our parent, waiting


if __name__ == "__main__":
    main(int(sys.argv[1]), "--unless-configured" in sys.argv)
