"""The Prefect server that flows report to: the configured one, or else one of our own on 127.0.0.1."""

import atexit
import os
import sqlite3
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit
from urllib.request import getproxies

from ..schemas.errors import BadInput
from ..schemas.secrets import hide_password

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
_temporary_servers: dict[Path | None, "Server"] = {}


def _settings() -> "Settings":
    from prefect.settings import get_current_settings  # takes a second, which a server can spend on starting

    return get_current_settings()


class Server:
    """A server process that starts at once and ends with us, however we end. Without a port it is temporary."""

    def __init__(self, port: int | None = None, unless_configured: bool = False) -> None:
        self.port = port
        # Until Prefect is imported no setting can have been changed in code, so the server finds the same ones.
        changed = _settings().to_environment_variables(exclude_unset=True) if "prefect" in sys.modules else {}
        _bypass_proxy("127.0.0.1")
        # Blocks take seconds to register, and only a server with a UI needs them, for notifications.
        defaults = {**SERVER_SETTINGS, "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": str(port is not None)}
        arguments = [str(port or 0), *["--unless-configured"] * unless_configured]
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
    def log(self) -> Path:
        return prefect_home() / "crispflow-server.log"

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

    def has_ended(self) -> bool:
        return self.process.poll() is not None

    def trouble(self) -> str:
        """Why it does not work, as far as that can be told."""
        database = self.log.with_name("prefect.db")
        if database.exists() and (damage := _damage_to(database)):
            return (
                f"Prefect's database {database} cannot be used: {damage}. Move it away, and a new one is made. "
                "It holds the history of runs; your models and scores are not in it."
            )
        return f"The Prefect server has failed. Its log, {self.log}, says why."

    def stop(self) -> None:
        if "address" in vars(self) and not self.has_ended():
            _send_what_is_queued()
        try:
            self.process.communicate(timeout=STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()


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


def _temporary_server() -> Server:
    """One for the life of the process, unless it dies."""
    home = prefect_home()
    if None in _temporary_servers:
        _temporary_servers[home] = _temporary_servers.pop(None)
    if (server := _temporary_servers.get(home)) is None or server.has_ended():
        if server:
            _send_what_is_queued(seconds=0)  # the senders would keep to the old address
        server = _temporary_servers[home] = Server()
        atexit.register(server.stop)
    return server


def warm_up() -> None:
    """Begin starting the temporary server, if one will be needed."""
    if "prefect" in sys.modules:
        if not configured_api():
            _temporary_server()
    elif not os.environ.get("PREFECT_API_URL") and None not in _temporary_servers:
        _temporary_servers[None] = Server(unless_configured=True)  # a profile may name another
        atexit.register(_temporary_servers[None].stop)


@contextmanager
def using(server: Server) -> Iterator[None]:
    from prefect.settings import temporary_settings

    login = _settings().server.api.auth_string
    settings: Any = {
        "api.url": f"{server.address}/api",
        **({"api.auth_string": login.get_secret_value()} if login else {}),
    }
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
        with using(_temporary_server()):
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
