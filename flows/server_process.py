"""A Prefect server on 127.0.0.1, as a script: `server_process.py PORT IDLE_SECONDS [--unless-configured]`.

It prints its port when it is ready. With port 0 it takes any, and has no UI. It stops when standard input closes, so
a killed parent leaves nothing behind, or with IDLE_SECONDS once no later command has used it for that long.
Prefect's own launcher outlives a killed parent, and costs the parent seconds of imports.
"""

import asyncio
import gc
import hashlib
import json
import os
import secrets
import socket
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from functools import cache
from http import HTTPStatus
from pathlib import Path
from typing import Any

PAUSES_WHEN_BUSY = (0.02, 0.05, 0.1, 0.2, 0.4)  # seconds
USED_BY_RUNS = ("/admin", "/csrf-token", "/flows", "/flow_runs", "/task_runs", "/artifacts", "/logs", "/events")
RECORD = "crispflow-server.json"  # in Prefect's home
ANSWER_SECONDS = 3  # for another process on this machine
LAST_SECONDS = 60  # for an orphan to finish a migration and close its database


def listen(port: int) -> socket.socket:
    """The server of a `serve` that was just killed may hold the port a moment longer."""
    deadline = time.monotonic() + ANSWER_SECONDS
    while time.monotonic() < deadline:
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
                busy = busy or (may_be_busy and message.get("status") == HTTPStatus.SERVICE_UNAVAILABLE)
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


def database_digest(settings: Any) -> str:
    return hashlib.sha256(settings.server.database.connection_url.get_secret_value().encode()).hexdigest()


class Visitors:
    """Later commands. They find the server by a record that only its owner can read, and stay connected."""

    def __init__(self, settings: Any) -> None:
        import prefect

        self.settings, self.record = settings, settings.home.absolute() / RECORD
        self.greeting, self.reply = secrets.token_hex(), secrets.token_hex()
        self.present, self.last_seen = 0, time.monotonic()
        self._watched = [Path(__file__), Path(prefect.__file__), Path(settings.profiles_path).absolute()]
        self._made_from: object = None

    async def invite(self, port: int) -> None:
        """The record takes the place of another server's, which then gives way."""
        self._listener = await asyncio.start_server(self._visit, "127.0.0.1", 0)
        login = self.settings.server.api.auth_string
        record = {
            "port": port,
            "login": login and login.get_secret_value(),
            "visits": self._listener.sockets[0].getsockname()[1],
            "greeting": self.greeting,
            "reply": self.reply,
            "process": os.getpid(),
            "python": sys.prefix,
            "database": database_digest(self.settings),
        }
        with tempfile.NamedTemporaryFile("w", dir=self.record.parent, delete=False) as private:
            json.dump(record, private)
        Path(private.name).replace(self.record)
        self._made_from = self._files()

    def is_current(self) -> bool:
        """Not after an upgrade or a new profile, nor when the record or the database has been taken away."""
        return self._files() == self._made_from

    def withdraw(self) -> None:
        with suppress(OSError):
            if self.reply in self.record.read_text(encoding="utf-8"):
                self.record.unlink()

    def _files(self) -> object:
        def identity(path: Path) -> object:
            return path.exists() and (path.stat().st_ino, path.stat().st_mtime_ns)

        try:
            return *map(identity, [*self._watched, self.record]), self.record.with_name("prefect.db").exists()
        except OSError:
            return None

    async def _visit(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, ValueError):
            greeting = await asyncio.wait_for(reader.readline(), ANSWER_SECONDS)
            if secrets.compare_digest(greeting.strip(), self.greeting.encode()) and self.is_current():
                self.present += 1
                try:
                    writer.write(f"{self.reply}\n".encode())
                    await reader.read(1)
                finally:
                    self.present, self.last_seen = self.present - 1, time.monotonic()

    async def stay(self, idle_seconds: float) -> None:
        self.last_seen = time.monotonic()
        while self.present or (self.is_current() and time.monotonic() - self.last_seen < idle_seconds):
            await asyncio.sleep(min(1, idle_seconds))


def spare_repeated_work(temporary: bool) -> None:
    """Each of Prefect's services asks for the app again. Each time it would write out all settings, twice over."""
    from prefect.logging import configuration
    from prefect.server.api import server
    from prefect.settings import Settings

    Settings.hash_key = lambda self: str(id(self))  # this process has one set of settings
    configuration.setup_logging = cache(configuration.setup_logging)
    if temporary:
        os.environ["PREFECT__SERVER_EPHEMERAL"] = "1"  # or they would be given an app with a UI
    # FastAPI prepares a router when a request first passes it, so those that a run uses go first.
    server.API_ROUTERS = tuple(sorted(server.API_ROUTERS, key=lambda router: router.prefix not in USED_BY_RUNS))


async def make_database(settings: Any) -> None:
    """Most of the time for a new one would go on passing each small call to a thread and back.

    Nothing else runs yet, so the calls can be made in place.
    """
    from aiosqlite import Connection
    from prefect.server.database import provide_database_interface

    async def in_place(_: object, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        return function(*args, **kwargs)

    database, by_thread = settings.home / "prefect.db", vars(Connection).get("_execute")
    is_ours = settings.server.database.connection_url.get_secret_value().endswith(str(database))
    if is_ours and by_thread and not database.exists():
        setattr(Connection, "_execute", in_place)  # noqa: B010 - a private name, which a later release may not have
        try:
            await provide_database_interface().create_db()
        finally:
            setattr(Connection, "_execute", by_thread)  # noqa: B010


async def serve(
    listener: socket.socket, port: int, idle_seconds: float, orphaned: threading.Event, stopping: threading.Event
) -> None:
    import uvicorn
    from filelock import FileLock
    from prefect.server.api.server import create_app
    from prefect.settings import get_current_settings

    spare_repeated_work(temporary=port == 0)
    gc.freeze()  # creating the app collects once
    app = patient(create_app(ephemeral=port == 0, final=True))
    gc.freeze()
    server = uvicorn.Server(uvicorn.Config(app, log_level="error", lifespan="on", timeout_graceful_shutdown=3))
    visitors = Visitors(get_current_settings())
    # Two servers that migrate one database at the same moment crash.
    with FileLock(get_current_settings().home / "crispflow-server.lock"):
        gc.set_threshold(50_000)
        gc.enable()
        await make_database(get_current_settings())
        serving = asyncio.create_task(server.serve([listener]))
        while not (server.started or serving.done()):
            await asyncio.sleep(0.02)
    if is_wanted := server.started and not orphaned.is_set():
        if port or idle_seconds:
            await visitors.invite(listener.getsockname()[1])
        print(listener.getsockname()[1], file=sys.__stdout__, flush=True)
    while not (orphaned.is_set() or serving.done()):
        await asyncio.sleep(0.05)
    if is_wanted and idle_seconds:
        os.chdir(Path.cwd().anchor if get_current_settings().home.is_absolute() else ".")  # holds no folder in use
        await asyncio.wait([serving, asyncio.create_task(visitors.stay(idle_seconds))], return_when="FIRST_COMPLETED")
    visitors.withdraw()
    stopping.set()
    server.should_exit = True
    await serving


def main(port: int, idle_seconds: float, unless_configured: bool) -> None:
    sys.stdout = sys.stderr
    orphaned, stopping = threading.Event(), threading.Event()
    # On Windows, loading a library can hang for as long as another thread reads standard input.
    parent = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def watch_parent() -> None:
        os.read(parent, 1)
        orphaned.set()
        if gc.isenabled():  # until then nothing has touched the database
            if idle_seconds:
                stopping.wait()
            time.sleep(LAST_SECONDS)
        os._exit(0)

    gc.disable()  # nearly all that the imports allocate stays alive, so collecting then is wasted time
    threading.Thread(target=watch_parent, daemon=True).start()
    try:
        listener = listen(port)
        if not (unless_configured and another_is_configured()):
            log_to_prefects_home()
            asyncio.run(serve(listener, port, idle_seconds, orphaned, stopping))
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)  # a thread of Prefect's could otherwise keep the process, and our parent, waiting


if __name__ == "__main__":
    main(int(sys.argv[1]), float(sys.argv[2]), "--unless-configured" in sys.argv)
