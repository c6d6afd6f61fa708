"""Who may ask: the Host check on loopback, and the token."""

import binascii
import hmac
from base64 import b64decode
from http import HTTPStatus
from ipaddress import ip_address

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from .refusal import Refusal

TOKEN = "CRISPFLOW_API_TOKEN"


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


class Access:
    """Before any route, so that a refused request learns nothing, and its body is never read."""

    def __init__(self, app: ASGIApp, token: str | None, on_loopback: bool) -> None:
        self._app, self._token, self._on_loopback = app, token, on_loopback

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(Headers(scope=scope)) if scope["type"] == "http" else None
        await (refusal.response() if refusal else self._app)(scope, receive, send)

    def _refusal(self, headers: Headers) -> Refusal | None:
        host = headers.get("host", "")
        name, _, port = host.rpartition(":")
        # A web page can point a name of its own at 127.0.0.1, and would then be allowed to read the answers.
        if self._on_loopback and not is_loopback(name if port.isdecimal() else host):
            return Refusal(HTTPStatus.BAD_REQUEST, "The Host header must be localhost or 127.0.0.1.")
        if headers.get("origin", f"//{host}").partition("//")[2] != host:
            return Refusal(HTTPStatus.FORBIDDEN, "A page of another site may not call this API.")
        if self._token and not hmac.compare_digest(_given(headers.get("authorization", "")), self._token.encode()):
            message = f"Send the value of {TOKEN} as 'Authorization: Bearer TOKEN', or in a browser as the password."
            return Refusal(HTTPStatus.UNAUTHORIZED, message, headers={"WWW-Authenticate": 'Basic realm="crispflow"'})
        return None


def _given(authorization: str) -> bytes:
    scheme, _, value = authorization.encode("latin-1").partition(b" ")
    try:
        return {b"bearer": bytes.strip, b"basic": lambda pair: b64decode(pair).partition(b":")[2]}[scheme.lower()](
            value
        )
    except (KeyError, binascii.Error):
        return b""
