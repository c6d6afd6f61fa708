"""Moving the champion by hand, with a run and an event to show for it."""

from typing import Any, Literal

from filelock import FileLock

from ..schemas.brief_file import as_brief
from ..schemas.errors import BadInput
from ..store import DEFAULT_WORKSPACE, Project
from ..store.history import History
from ..store.registry import Entry
from ..tasks.artifacts import emit, end_as, name_this_run
from .moves import move_champion
from .phase import table_flow

EVENTS = {"promote": "crispflow.model.promoted", "rollback": "crispflow.model.rolled-back"}


@table_flow("champion", has_form=True)
def champion(
    action: Literal["roll back", "promote"],
    reason: str = "",
    version: int = 0,
    force: bool = False,
    brief: str = "",
    workspace: str = DEFAULT_WORKSPACE,
) -> Any:
    """Go back to the previous champion, or promote a version.

    Args:
        reason: Why, for the record.
        version: The version to promote, or 0 for the latest.
        force: Promote a no-go, or a version with a question open.
    """
    project = Project.at(workspace, as_brief(brief).project)
    name_this_run(f"{project.name}: {action}", tags=[project.name])  # its deployment's tags name the old champion
    if action == "roll back" and version:
        raise BadInput(f"A rollback goes to the previous champion. To go to version {version}, promote it.")
    entry = move_champion(project, (version or "latest") if action == "promote" else None, force, reason)
    if entry is None:
        return end_as("Skipped", f"{project.name}: already the champion", "Nothing has changed.")
    return _announce(project.name, entry)


def trace_moves(project: Project) -> None:
    """Those that the commands have made. They need no server, so that a rollback never waits for one."""
    history = History(project)
    if history.has_untraced():
        with FileLock(history.folder / ".tracing"):
            for entry in history.untraced():
                _trace(project.name, entry)


@table_flow("champion")
def _trace(project: str, entry: Entry) -> Any:
    return _announce(project, entry)


def _announce(project: str, entry: Entry) -> Any:
    emit(project, EVENTS[entry.action], entry.model_dump(mode="json", exclude={"action"}))
    state = "Rolled back" if entry.action == "rollback" else "Promoted"
    return end_as(state, f"{project} v{entry.version}: {state.lower()}, champion", f"{entry.reason} ({entry.time})")
