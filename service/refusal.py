"""Why a request is not answered."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus

from pydantic import BaseModel
from starlette.responses import Response


class Cause(BaseModel):
    row: int | None = None  # from 1
    column: str | None = None
    cause: str


class Error(BaseModel):
    error: str
    detail: list[Cause] = []


class Refusal(Exception):
    def __init__(
        self, status: HTTPStatus, message: str, detail: Sequence[Cause] = (), headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status, self.detail, self.headers = status, list(detail), headers

    def response(self) -> Response:
        body = Error(error=str(self), detail=self.detail).model_dump_json(exclude_none=True)
        return Response(body, self.status, self.headers, "application/json")
