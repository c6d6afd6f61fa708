"""The routes."""

import asyncio
from http import HTTPStatus
from typing import Annotated

from fastapi import FastAPI, Query, Request
from fastapi.exceptions import RequestValidationError
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp

from ..store.model import MOST_REASONS
from .access import Access
from .champions import Champions
from .openapi import describe
from .pages import report_page, status_page
from .refusal import Cause, Refusal
from .scoring import MOST_BYTES, Options, answer, too_large

SMALL_BYTES = 2000  # a row or two, which are scored in less time than a thread takes to pass them on
LARGE_BYTES = 100_000


def make_app(champions: Champions, token: str | None, on_loopback: bool, patience: float) -> ASGIApp:
    """`patience` is the seconds that a request's body may take to arrive."""
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    # Long work goes one request at a time, so that it cannot take all the memory, or every turn from the short.
    long_work = asyncio.Semaphore()

    @app.post("/projects/{name}/score")
    async def score(
        request: Request,
        name: str,
        reasons: Annotated[int, Query(ge=0, le=MOST_REASONS)] = 0,
        force: bool = False,
        as_of: Annotated[str | None, Query(max_length=40)] = None,
        record: bool = True,
    ) -> Response:
        body = await _body(request, patience)
        champion, options = await champions.of(name), Options(reasons, force, as_of, record)
        if len(body) > LARGE_BYTES:
            async with long_work:
                content = await run_in_threadpool(answer, champion, body, options)
        elif len(body) > SMALL_BYTES or reasons or champion.model.contract.related:
            content = await run_in_threadpool(answer, champion, body, options)
        else:
            content = answer(champion, body, options)
        return Response(content, media_type="application/json")

    @app.get("/openapi.json")
    def openapi() -> Response:
        return JSONResponse(describe(champions.all(), bool(token)))

    @app.get("/")
    def status() -> Response:
        return status_page(champions.workspace)

    @app.get("/reports/{path:path}")
    def report(path: str) -> Response:
        return report_page(champions.workspace, path)

    @app.exception_handler(Refusal)
    async def refused(_: Request, refusal: Refusal) -> Response:
        return refusal.response()

    @app.exception_handler(RequestValidationError)
    async def bad_option(_: Request, error: RequestValidationError) -> Response:
        causes = [Cause(cause=f"?{each['loc'][-1]}: {each['msg']}.") for each in error.errors()]
        return Refusal(HTTPStatus(422), " ".join(each.cause for each in causes), causes).response()

    @app.exception_handler(HTTPException)
    async def no_route(_: Request, error: HTTPException) -> Response:
        message = f"{error.detail}. POST rows to /projects/NAME/score; /openapi.json describes them."
        return Refusal(HTTPStatus(error.status_code), message, headers=error.headers).response()

    return Access(app, token, on_loopback)


async def _body(request: Request, patience: float) -> bytes:
    if int(request.headers.get("content-length", 0)) > MOST_BYTES:
        raise too_large()
    body = bytearray()
    try:
        async with asyncio.timeout(patience):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MOST_BYTES:
                    raise too_large()
    except (TimeoutError, ClientDisconnect):
        message = f"The request did not arrive whole within {patience:g} seconds."
        raise Refusal(HTTPStatus.REQUEST_TIMEOUT, message, headers={"Connection": "close"}) from None
    return bytes(body)
