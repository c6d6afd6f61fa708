"""The Prefect server that flows report to: the configured one, or else one of our own on 127.0.0.1."""

import atexit
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import Path

from prefect.settings import get_current_settings, temporary_settings

from ..schemas.errors import BadInput
from ..schemas.secrets import hide_password

STOP_SECONDS = 20
SERVER_SETTINGS = {
    # Written one at a time, task runs and events fight over SQLite's lock.
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "1000",
    "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_BATCH_SIZE": "1000",
    # Otherwise the UI calls port 4200, whatever port it is served on.
    "PREFECT_SERVER_UI_API_URL": "/api",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
}


class Server:
    """A server process that starts at once and ends with us, however we end. Without a port it is temporary."""

    def __init__(self, port: int | None = None) -> None:
        settings = get_current_settings()
        settings.home.mkdir(parents=True, exist_ok=True)
        self.port, self.log = port, settings.home / "crispflow-server.log"
        # Blocks take seconds to register, and only a server with a UI needs them, for notifications.
        defaults = {**SERVER_SETTINGS, "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": str(port is not None)}
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-P", Path(__file__).with_name("server_process.py"), str(port or 0)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                env={**defaults, **os.environ, **settings.to_environment_variables(exclude_unset=True)},
                # Ctrl-C must not reach it before our runs have reported their end.
                start_new_session=True,
            )

    @cached_property
    def address(self) -> str:
        """Waits until the server is ready."""
        assert self.process.stdout is not None
        answer = self.process.stdout.readline().strip()
        if answer == "taken":
            raise BadInput(f"Port {self.port} cannot be used: it may be taken. Choose another with --port.")
        if not answer:
            raise RuntimeError(f"The Prefect server did not start. Its log is {self.log}.")
        return f"http://127.0.0.1:{answer}"

    def stop(self) -> None:
        if "address" in vars(self):
            _send_what_is_queued()
        try:
            self.process.communicate(timeout=STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()


def configured_api() -> str | None:
    return get_current_settings().api.url


@cache
def _temporary_server(_home: Path) -> Server:
    server = Server()
    atexit.register(server.stop)
    return server


def warm_up() -> None:
    """Begin starting the temporary server, if one will be needed."""
    if not configured_api():
        _temporary_server(get_current_settings().home)


@contextmanager
def using(server: Server) -> Iterator[None]:
    with temporary_settings({"api.url": f"{server.address}/api"}):
        yield


@contextmanager
def connected() -> Iterator[None]:
    if api := configured_api():
        _check_reachable(api)
        yield
    else:
        with using(_temporary_server(get_current_settings().home)):
            yield


@cache
def _check_reachable(api: str) -> None:
    from prefect.client.orchestration import get_client

    with get_client(sync_client=True) as client:
        if client.api_healthcheck() is not None:
            raise BadInput(
                f"The Prefect server at {hide_password(api)} does not answer. "
                "Start it, or unset PREFECT_API_URL to use a temporary one."
            )


def _send_what_is_queued() -> None:
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    EventsWorker.drain_all(timeout=STOP_SECONDS)
    APILogWorker.drain_all(timeout=STOP_SECONDS)
