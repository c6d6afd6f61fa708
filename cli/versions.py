"""models, promote and rollback."""

from typing import TYPE_CHECKING, Any

from .options import Common
from .output import figure, print_json, say, show_table

if TYPE_CHECKING:
    from ..store import Project


def models(*, common: Common = Common()) -> None:
    """List a project's versions, and how its champion has moved."""
    project = common.project()
    registry = project.registry()
    versions = [{**_summary(project, number), "note": registry.notes.get(number)} for number in project.versions()]
    if common.json:
        moves = registry.model_dump(mode="json", include={"champion", "history"})
        return print_json({"name": project.name, "versions": versions, **moves})
    rows = (
        [
            str(summary["version"]),
            *(figure(summary.get(key)) for key in ("decision", "chosen", "metric")),
            _cross_validated(summary),
            figure(summary.get("holdout")),
            summary["retrain_by"] or "",
            "champion" * (summary["version"] == registry.champion),
            summary["note"] or "",
        ]
        for summary in versions
    )
    headers = (
        "version",
        "decision",
        "model",
        "metric",
        "cross-validated",
        "holdout",
        "retrain by" * any(summary["retrain_by"] for summary in versions),
        "",
        "note" * bool(registry.notes),
    )
    show_table(headers, rows, ("version", "cross-validated", "holdout"))
    say()
    for entry in registry.history:
        say(f"{entry.time}  {entry.action} v{entry.version}: {entry.reason}", "dim")
    return None


def _cross_validated(summary: dict[str, Any]) -> str:
    """An error is cross-validated as the share of the baseline's that is saved, and so has another scale."""
    from ..measures.metrics import METRICS

    if (validation := summary.get("validation")) is not None and METRICS[summary["metric"]].is_loss:
        return f"{validation:.1%} saved"
    return figure(validation)


def _summary(project: "Project", version: int) -> dict[str, Any]:
    from ..schemas.errors import BadInput

    try:
        result = project.result(version)
    except BadInput as error:
        return {"version": version, "decision": "damaged", "chosen": None, "retrain_by": None, "error": str(error)}
    chosen = next(candidate for candidate in result.candidates if candidate.model == result.chosen)
    figures = {"metric": result.metric, "validation": chosen.validation, "holdout": result.holdout[result.metric].value}
    return {
        "version": version,
        "decision": result.decision,
        "chosen": result.chosen,
        **figures,
        "retrain_by": result.life and result.life.retrain_by.isoformat(),
        "report": str(project.report_of(version)),
    }


def promote(version: str, /, *, force: bool = False, reason: str | None = None, common: Common = Common()) -> None:
    """Make a version the champion.

    Parameters
    ----------
    version
        Its number, or latest.
    force
        Promote a no-go, or a version with a question open.
    reason
        Why, for the record.
    """
    _move(version, force, reason, common)


def rollback(*, reason: str | None = None, common: Common = Common()) -> None:
    """Go back to the previous champion.

    Parameters
    ----------
    reason
        Why, for the record.
    """
    _move(None, False, reason, common)


def _move(version: str | None, force: bool, reason: str | None, common: Common) -> None:
    from ..flows.moves import move_champion
    from ..store.history import History

    project = common.project()
    if entry := move_champion(project, version, force, reason):
        History(project).owe_trace(entry)
    registry = project.registry()
    print_json(registry) if common.json else say(f"Version {registry.champion} is the champion.")
    _trace_on_a_configured_server(project, common)


def _trace_on_a_configured_server(project: "Project", common: Common) -> None:
    """Otherwise `serve` does so, now or when it next starts."""
    from ..flows.server import configured_api
    from ..schemas.errors import BadInput

    common.start_prefect(local_server=False)
    if configured_api():
        from ..flows.champion import trace_moves

        try:
            trace_moves(project)
        except BadInput as error:
            say(f"The champion has moved, and Prefect will be told later. {error}", "yellow", stderr=True)
