"""/openapi.json, with a path for each champion and its real columns."""

from collections.abc import Iterable
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from ..schemas.contract import Column
from ..store.model import MOST_REASONS, StoredModel
from .champions import Champion
from .refusal import Error
from .scoring import MOST_BYTES, MOST_ROWS

Schema = dict[str, Any]
LABEL_TYPES = {"text": "string", "integer": "integer", "float": "number", "boolean": "boolean"}
PARAMETERS: dict[str, tuple[Schema, str]] = {
    "reasons": ({"type": "integer", "minimum": 0, "maximum": MOST_REASONS, "default": 0}, "Reasons for each row."),
    "record": ({"type": "boolean", "default": True}, "Whether to keep the rows and their scores for monitoring."),
    "force": ({"type": "boolean", "default": False}, "Score unreadable cells, and a batch that looks wrong."),
    "as_of": ({"type": "string", "format": "date"}, "A date in place of each row's own."),
}
ERRORS = {
    "400": "The Host header is not this machine's.",
    "401": "The token is missing or wrong.",
    "408": "The request arrived too slowly.",
    "413": f"The request has more than {MOST_ROWS:,} rows or {MOST_BYTES / 1e6:g} MB.",
    "422": "The request cannot be scored. `detail` names the column and the cause.",
    "503": "The champion, or one of its related tables, cannot be read.",
}


def describe(champions: Iterable[Champion], has_token: bool) -> Schema:
    error = Error.model_json_schema(ref_template="#/components/schemas/{model}")
    return {
        "openapi": "3.1.0",
        "info": {"title": "crispflow", "version": version("crispflow")},
        "paths": {f"/projects/{quote(each.project.name)}/score": {"post": _operation(each)} for each in champions},
        "components": {
            "schemas": {**error.pop("$defs"), "Error": error},
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
        "security": [{"token": []}] * has_token,
    }


def _operation(champion: Champion) -> Schema:
    model, needed = champion.model, champion.needed
    row = {
        "type": "object",
        "properties": {column.source_name: _column(column) for column in champion.read},
        "required": [column.source_name for column in needed],
    }
    rows = {"anyOf": [row, {"type": "array", "items": row, "minItems": 1, "maxItems": MOST_ROWS}]}
    fields = {"version": {"type": "integer"}, "scores": {"type": "array", "items": _score(model)}}
    answer = {"type": "object", "properties": fields, "required": list(fields)}
    dated = any((column.role, column.type) == ("time", "date") for column in model.contract.columns)
    return {
        "operationId": f"score {champion.project.name}",
        "summary": f"Predict {model.target.name} with {champion.project.name}, now at version {model.version}",
        "parameters": [
            {"name": name, "in": "query", "schema": schema, "description": words}
            for name, (schema, words) in PARAMETERS.items()
            if dated or name != "as_of"
        ],
        "requestBody": {"required": True, **_json(rows)},
        "responses": {"200": {"description": "A score for each row, in order.", **_json(answer)}}
        | {code: {"description": why, **_json({"$ref": "#/components/schemas/Error"})} for code, why in ERRORS.items()},
    }


def _json(schema: Schema) -> Schema:
    return {"content": {"application/json": {"schema": schema}}}


def _column(column: Column) -> Schema:
    """What training saw is described. Only the brief's own rules are limits."""
    rules, types = column.rules, ["string"]
    schema: Schema = {}
    if column.role in ("id", "group") or column.type == "id":
        types, schema = ["string", "integer"], {"description": "A key."}
    elif column.type == "number":
        limits = {"minimum": rules.min, "maximum": rules.max}
        types, schema = ["number"], {name: float(limit) for name, limit in limits.items() if limit is not None}
        if column.low is not None and column.high is not None:
            schema["description"] = f"From {column.low:g} to {column.high:g} in training."
    elif column.type == "date":
        schema = {"description": "A date, or a date and a time, in ISO 8601.", "examples": ["2024-06-30"]}
    elif rules.allowed is not None:
        schema = {"enum": [*rules.allowed, *[None] * rules.nullable]}
    elif column.levels:
        types += ["boolean"] * (column.type == "boolean")
        schema = {"description": "A level that training did not have is scored too.", "examples": column.levels[:50]}
    return {"type": [*types, *["null"] * rules.nullable], **schema}


def _score(model: StoredModel) -> Schema:
    target, number, text = model.target, {"type": "number"}, {"type": "string"}
    always: Schema = {"row": {"type": "integer"}}
    always["prediction"] = {"type": LABEL_TYPES[target.label_type], "enum": target.typed_labels()}
    always |= dict.fromkeys(target.kind.score_columns(target.labels), number)
    always |= dict.fromkeys(["low", "high"] * bool(model.reference.bounds), number)
    always |= dict.fromkeys(["points"] * (model.result.chosen == "points"), number)
    always |= dict.fromkeys(["grade"] * bool(model.reference.grades), text | {"enum": list(model.reference.grades)})
    always |= {"warnings": text, "model_version": {"type": "integer"}}
    ids = dict.fromkeys(model.contract.carried().values(), {"description": "As it was sent."})  # noqa: RUF024
    return {
        "type": "object",
        "properties": always | ids,
        "patternProperties": {r"^reason_\d+$": text},
        "required": list(always),
    }
