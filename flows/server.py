"""The Prefect server that flows report to: the configured one, or else one of our own on 127.0.0.1."""

import atexit
import json
import os
import secrets
import select
import socket
import sqlite3
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit
from urllib.request import getproxies

import psutil

from ..schemas.errors import BadInput
from ..schemas.progress import progress
from ..schemas.secrets import hide_password
from .server_process import ANSWER_SECONDS, RECORD, database_digest

if TYPE_CHECKING:
    from prefect.settings import Settings

STOP_SECONDS = 20
SERVER_SETTINGS = {
    # Written one at a time, task runs and events fight over SQLite's lock.
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "1000",
    "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_BATCH_SIZE": "1000",
    # A temporary server would note that blocks are registered, though it registers none, and `serve` would trust that.
    "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",
    # Otherwise the UI calls port 4200, whatever port it is served on.
    "PREFECT_SERVER_UI_API_URL": "/api",
    "PREFECT_SERVER_DEPLOYMENTS_CONCURRENCY_SLOT_WAIT_SECONDS": "10",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
}

# By Prefect's home, or under None until Prefect has been imported to say which that is.
_local_servers: dict[Path | None, "LocalServer"] = {}


def _settings() -> "Settings":
    from prefect.settings import get_current_settings  # takes a second, which a server can spend on starting

    return get_current_settings()


class LocalServer(ABC):
    """A server of ours on this machine."""

    login: str | None = None  # in place of the one in Prefect's settings
    keep_minutes: float = 0

    @cached_property
    @abstractmethod
    def address(self) -> str: ...

    @abstractmethod
    def is_usable(self) -> bool: ...

    @abstractmethod
    def stop(self) -> None:
        """We are done with it."""

    @cached_property
    def log(self) -> Path:
        return prefect_home() / "crispflow-server.log"

    def trouble(self) -> str:
        """Why it does not work, as far as that can be told."""
        database = self.log.with_name("prefect.db")
        if database.exists() and (damage := _damage_to(database)):
            return (
                f"Prefect's database {database} cannot be used: {damage}. Move it away, and a new one is made. "
                "It holds the history of runs; your models and scores are not in it."
            )
        return f"The Prefect server has stopped or failed. Its log, {self.log}, may say why."


class Server(LocalServer):
    """A server process that starts at once and ends with us, however we end. With a port it has the UI.

    With `keep_minutes` it has a login of its own, and stays until no command has used it for that long.
    """

    def __init__(self, port: int | None = None, unless_configured: bool = False, keep_minutes: float = 0) -> None:
        self.port, self.keep_minutes = port, keep_minutes
        # Until Prefect is imported no setting can have been changed in code, so the server finds the same ones.
        changed = _settings().to_environment_variables(exclude_unset=True) if "prefect" in sys.modules else {}
        _bypass_proxy("127.0.0.1")
        # Blocks take seconds to register, and only a server with a UI needs them, for notifications.
        defaults = {**SERVER_SETTINGS, "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": str(port is not None)}
        if keep_minutes:
            self.login = changed["PREFECT_SERVER_API_AUTH_STRING"] = f"crispflow:{secrets.token_urlsafe()}"
        arguments = [str(port or 0), str(60 * keep_minutes), *["--unless-configured"] * unless_configured]
        self.process = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("server_process.py"), *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            env={**defaults, **os.environ, **changed},
            # Ctrl-C must not reach it before our runs have reported their end.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    @cached_property
    def address(self) -> str:
        """Waits until the server is ready."""
        assert self.process.stdout is not None
        answer = self.process.stdout.readline().strip()
        if answer == "taken":
            raise BadInput(f"Port {self.port} cannot be used: it may be taken. Choose another with --port.")
        if not answer:
            raise BadInput(self.trouble())
        return f"http://127.0.0.1:{answer}"

    def is_usable(self) -> bool:
        return self.process.poll() is None

    def stop(self) -> None:
        was_used = "address" in vars(self) and self.is_usable()
        if was_used:
            _send_what_is_queued()
        if was_used and self.keep_minutes:
            progress.info(
                f"Prefect's server stays until it has been idle for {self.keep_minutes:g} minutes, so that the next "
                "run starts sooner. CRISPFLOW_KEEP_SERVER=0 turns that off."
            )
        try:
            self.process.communicate(timeout=0 if self.keep_minutes else STOP_SECONDS)
        except subprocess.TimeoutExpired:
            if not self.keep_minutes:
                self.process.kill()
                self.process.wait()


class KeptServer(LocalServer):
    """One that an earlier command has left, or that of `serve`. It stays for as long as `visit` is open."""

    def __init__(self, record: dict[str, Any], visit: socket.socket, keep_minutes: float) -> None:
        self.record, self.visit, self.login, self.keep_minutes = record, visit, record["login"], keep_minutes
        _bypass_proxy("127.0.0.1")

    @classmethod
    def find(cls, keep_minutes: float) -> "KeptServer | None":
        """The record holds two secrets, by which each side knows the other."""
        home = _settings().home if "prefect" in sys.modules else Path(os.environ.get("PREFECT_HOME", "~/.prefect"))
        with suppress(OSError, ValueError, KeyError, TypeError, RuntimeError), ExitStack() as unless_found:
            record = json.loads((home.expanduser() / RECORD).read_bytes())
            if record["python"] == sys.prefix and psutil.pid_exists(record["process"]):
                visit = socket.create_connection(("127.0.0.1", record["visits"]), timeout=ANSWER_SECONDS)
                unless_found.enter_context(visit).sendall(f"{record['greeting']}\n".encode())
                with visit.makefile("rb") as replies:
                    if replies.readline(2 * len(record["reply"])).strip() == record["reply"].encode():
                        unless_found.pop_all()
                        return cls(record, visit, keep_minutes)
        return None

    @cached_property
    def address(self) -> str:
        return f"http://127.0.0.1:{self.record['port']}"

    def is_usable(self) -> bool:
        """Prefect's settings may name another database, which is known only once it has been imported."""
        has_hung_up = select.select([self.visit], [], [], 0)[0]
        return not has_hung_up and self.record["database"] == database_digest(_settings())

    def stop(self) -> None:
        if "address" in vars(self):
            _send_what_is_queued()
        self.visit.close()


def configured_api() -> str | None:
    return _settings().api.url


def prefect_home() -> Path:
    home = _settings().home
    try:
        home.mkdir(parents=True, exist_ok=True)
        (home / "crispflow-server.log").touch()
    except OSError as error:
        raise BadInput(
            f"Prefect cannot keep its files in {home}: {error.strerror}. Set PREFECT_HOME to a folder you can write to."
        ) from None
    return home


def _local_server() -> LocalServer:
    """One for the life of the process, unless it dies."""
    home = prefect_home()
    if None in _local_servers:
        _local_servers[home] = _local_servers.pop(None)
    if (server := _local_servers.get(home)) is None or not server.is_usable():
        if server:
            _send_what_is_queued(seconds=0)  # the senders would keep to the old address
        server = _local_servers[home] = Server(keep_minutes=server.keep_minutes if server else 0)
        atexit.register(server.stop)
    return server


def warm_up(keep_minutes: float = 0) -> None:
    """Begin starting a server, if one will be needed. With `keep_minutes`, one that was kept will do."""
    is_loaded = "prefect" in sys.modules
    if configured_api() if is_loaded else os.environ.get("PREFECT_API_URL"):
        return
    if (home := prefect_home() if is_loaded else None) not in _local_servers and None not in _local_servers:
        kept = KeptServer.find(keep_minutes) if keep_minutes else None
        # A profile may name another server.
        server = _local_servers[home] = kept or Server(unless_configured=True, keep_minutes=keep_minutes)
        atexit.register(server.stop)


@contextmanager
def using(server: LocalServer) -> Iterator[None]:
    from prefect.settings import temporary_settings

    configured = _settings().server.api.auth_string
    login = server.login or (configured and configured.get_secret_value())
    settings: Any = {"api.url": f"{server.address}/api", **({"api.auth_string": login} if login else {})}
    with temporary_settings(settings), _explaining(lambda _: server.trouble()):
        yield


@contextmanager
def connected() -> Iterator[None]:
    from prefect.client.orchestration import get_client
    from prefect.context import FlowRunContext

    if FlowRunContext.get():
        yield
    elif api := configured_api():
        if (host := urlsplit(api).hostname) in ("127.0.0.1", "localhost", "::1"):
            _bypass_proxy(host)
        with _explaining(lambda status: _trouble_at(api, status)):
            with get_client(sync_client=True) as client:
                client.request("POST", "/flows/count")  # the health check needs no login, and so proves too little
            yield
    else:
        with using(_local_server()):
            yield


@contextmanager
def one_client_for_subflows() -> Iterator[None]:
    """Prefect would make a new one to register each phase, and load every root certificate for it."""
    from prefect.context import AsyncClientContext
    from prefect.utilities.asyncutils import run_coro_as_sync

    if AsyncClientContext.get():
        yield
        return
    with AsyncClientContext() as shared:
        run_coro_as_sync(shared.client.__aenter__())  # on the loop that Prefect registers subflows from
        try:
            yield
        finally:
            run_coro_as_sync(shared.client.__aexit__(None, None, None))


@contextmanager
def _explaining(cause: Callable[[int | None], str]) -> Iterator[None]:
    """A server's failure as a message. `cause` is given the status that it answered with, if it answered."""
    import httpx

    try:
        yield
    except (httpx.HTTPError, RuntimeError) as error:
        failure = error if isinstance(error, httpx.HTTPError) else error.__cause__
        status = failure.response.status_code if isinstance(failure, httpx.HTTPStatusError) else None
        if not isinstance(failure, httpx.HTTPError) or status == httpx.codes.UNPROCESSABLE_ENTITY:
            raise
        raise BadInput(cause(status)) from None


def _trouble_at(api: str, status: int | None) -> str:
    server = f"The Prefect server at {hide_password(api)}"
    if status in (401, 403):
        return (
            f"{server} wants a login, and has not accepted one. "
            "Set PREFECT_API_AUTH_STRING to its user:password, or PREFECT_API_KEY for Prefect Cloud."
        )
    if status:
        return f"{server} answers with error {status}. Check its log, and that PREFECT_API_URL ends in /api."
    return f"{server} does not answer. Start it, or unset PREFECT_API_URL to use a temporary one."


def _bypass_proxy(host: str) -> None:
    """Prefect's clients take their proxy from the environment, and no proxy can reach this machine's loopback."""
    proxies = getproxies()
    if proxies and not {host, "*"} & set(proxies.get("no", "").split(",")):
        proxies["no"] = f"{proxies.get('no', '')},{host}".lstrip(",")
        # All are written, since any one in the environment hides those of Windows' and macOS's own settings.
        os.environ.update({f"{scheme}_proxy": address for scheme, address in proxies.items()})


def _damage_to(database: Path) -> str | None:
    try:
        with closing(sqlite3.connect(database)) as connection:
            [verdict] = connection.execute("pragma quick_check(1)").fetchone()
    except sqlite3.Error as error:
        return str(error)
    return None if verdict == "ok" else "it is damaged"


def _send_what_is_queued(seconds: float = STOP_SECONDS) -> None:
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    EventsWorker.drain_all(timeout=seconds)
    APILogWorker.drain_all(timeout=seconds)
