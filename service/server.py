"""Running the API: its socket, and uvicorn in a thread."""

import asyncio
import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from ..schemas.errors import BadInput
from ..store.served import forget_old
from .access import TOKEN, is_loopback
from .app import make_app
from .champions import Champions

PATIENCE = 10  # seconds for a request's headers to arrive, and again for its body


@contextmanager
def serving(workspace: Path, port: int, host: str = "127.0.0.1", patience: float = PATIENCE) -> Iterator[str]:
    """Gives the URL once it listens. Port 0 takes a free one. Requests under way are answered before it ends."""
    token, on_loopback = os.environ.get(TOKEN, "").strip() or None, is_loopback(host)
    if not on_loopback and token is None:
        raise BadInput(
            f"Other machines could reach {host}, so the API needs a token. Set {TOKEN} to a long random text, "
            "or leave out --host."
        )
    champions = Champions(workspace)
    config = uvicorn.Config(
        make_app(champions, token, on_loopback, patience),
        http=_impatient(patience),
        ws="none",
        lifespan="off",
        log_config=None,
        log_level="error",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=PATIENCE,
    )
    server = uvicorn.Server(config)
    with _listening(host, port) as listener:
        for project in champions.projects().values():
            with suppress(OSError):
                forget_old(project, datetime.now(UTC).date())
        champions.all()  # so that the first request is as quick as the rest
        thread = threading.Thread(target=server.run, args=([listener],), name="crispflow api", daemon=True)
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


def _listening(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError, TypeError) as error:
        reason = os.strerror(code) if (code := getattr(error, "errno", None) or 0) > 0 else error
        raise BadInput(
            f"The API cannot listen on {host}, port {port}: {reason}. Choose another port or host."
        ) from None
    # Connections inherit it. Without it, an answer's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _impatient(patience: float) -> type[asyncio.Protocol]:
    class Impatient(H11Protocol):
        """uvicorn would wait for ever for headers, or for the rest of a body that has been refused."""

        deadline_task: asyncio.TimerHandle | None = None

        def connection_made(self, transport: Any) -> None:
            super().connection_made(transport)
            self._watch()

        def data_received(self, data: bytes) -> None:
            cycle = self.cycle
            super().data_received(data)
            if self.cycle is cycle:
                self._watch()
            else:  # a request has begun
                self._stop_watching()

        def connection_lost(self, exc: Exception | None) -> None:
            self._stop_watching()
            super().connection_lost(exc)

        def _watch(self) -> None:
            if self.deadline_task is None and (self.cycle is None or self.cycle.response_complete):
                self.deadline_task = self.loop.call_later(patience, self.transport.close)

        def _stop_watching(self) -> None:
            if self.deadline_task is not None:
                self.deadline_task.cancel()
                self.deadline_task = None

    return Impatient
