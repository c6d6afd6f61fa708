"""The status page, and the reports that it links to. No other file of the workspace is served."""

import re
from http import HTTPStatus
from pathlib import Path
from urllib.parse import quote

from starlette.responses import HTMLResponse

from .refusal import Refusal

NAME = r"[^./\\:\x00][^/\\:\x00]*"
REPORT = re.compile(rf"({NAME}/)?(v\d+|monitoring/\d+-\w+|segments/\d+)/report\.html")
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
}


def status_page(workspace: Path) -> HTMLResponse:
    from ..report.status import status_html
    from ..store.status import workspace_status

    return HTMLResponse(
        status_html(workspace_status(workspace), lambda path: f"reports/{quote(path)}"), headers=HEADERS
    )


def report_page(workspace: Path, path: str) -> HTMLResponse:
    try:
        # A link inside the workspace may lead out of it, or to another of its files.
        if REPORT.fullmatch(path) and (file := workspace.resolve() / path).resolve() == file:
            return HTMLResponse(file.read_bytes(), headers=HEADERS)
    except (OSError, RuntimeError):
        pass
    raise Refusal(
        HTTPStatus.NOT_FOUND, "There is no such report. The status page, at /, links to those that there are."
    )
