"""A Prefect server on 127.0.0.1, as a script: `server_process.py PORT`, where 0 means a temporary server.

It prints its port when it is ready, and stops when standard input closes, so a killed parent leaves nothing behind.
Prefect's own launcher outlives a killed parent, and costs the parent seconds of imports.
"""

import asyncio
import gc
import os
import socket
import sys
import threading


async def serve(listener: socket.socket, temporary: bool, orphaned: threading.Event) -> None:
    import uvicorn
    from filelock import FileLock
    from prefect.server.api.server import create_app
    from prefect.settings import get_current_settings

    app = create_app(ephemeral=temporary, final=True)
    gc.freeze()
    gc.enable()
    server = uvicorn.Server(uvicorn.Config(app, log_level="error", lifespan="on", timeout_graceful_shutdown=3))
    # Two servers that migrate one database at the same moment crash.
    with FileLock(get_current_settings().home / "crispflow-server.lock"):
        serving = asyncio.create_task(server.serve([listener]))
        while not (server.started or serving.done()):
            await asyncio.sleep(0.02)
    if server.started and not orphaned.is_set():
        print(listener.getsockname()[1], file=sys.__stdout__, flush=True)
    while not (orphaned.is_set() or serving.done()):
        await asyncio.sleep(0.05)
    server.should_exit = True
    await serving


def main(port: int) -> None:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError):
        print("taken", flush=True)
        return
    # Accepted sockets inherit this; without it every small reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    sys.stdout = sys.stderr
    orphaned = threading.Event()

    def watch_parent() -> None:
        os.read(0, 1)
        orphaned.set()
        if not gc.isenabled():  # still importing: nothing has touched the database
            os._exit(0)

    gc.disable()  # nearly all that the imports allocate stays alive, so collecting then is wasted time
    threading.Thread(target=watch_parent, daemon=True).start()
    asyncio.run(serve(listener, port == 0, orphaned))
    os._exit(0)


if __name__ == "__main__":
    main(int(sys.argv[1]))
