"""status."""

from typing import TYPE_CHECKING

from .options import NO_GO, Common
from .output import print_json, say, show_table

if TYPE_CHECKING:
    from ..schemas.status import ProjectStatus


def status(*, common: Common = Common()) -> int:
    """Show each project's champion, its last check, and what waits for a person. Exits with 3 if anything does."""
    from ..schemas.errors import BadInput, did_you_mean
    from ..store.status import workspace_status

    found = workspace_status(common.workspace)
    if not (names := [project.name for project in found.projects]):
        raise BadInput(f"There is no project in {common.workspace}. Run `crispflow run` first, or give --workspace.")
    if common.name is not None:
        if common.name not in names:
            hint = did_you_mean(common.name, names) or f" It holds {', '.join(names)}."
            raise BadInput(f"There is no project '{common.name}' in {common.workspace}.{hint}")
        found = found.model_copy(update={"projects": (found.projects[names.index(common.name)],)})
    if common.json:
        print_json(found)
    else:
        show_table(("project", "champion", "trained", "retrain by", "last check", "waiting"), map(_row, found.projects))
        for project in found.projects:
            _show_waiting(project)
        if not found.waiting:
            say("\nNothing waits for a person.", "green")
        say(f"As a page: {found.page or 'start `crispflow api`'}", "dim")
    return NO_GO if found.waiting else 0


def _row(project: "ProjectStatus") -> list[str]:
    return [
        project.name,
        "none" if project.champion is None else f"v{project.champion}",
        str(project.model.stored) if project.model else "",
        str(project.retrain_by or ""),
        (project.health or "none").replace("too_few", "too few to judge"),
        ", ".join(each.kind for each in project.waiting),
    ]


def _show_waiting(project: "ProjectStatus") -> None:
    for each in project.waiting:
        say(f"\n{project.name}: {each.message}", "bold yellow")
        for detail in each.details:
            say(f"  - {detail}")
        for step in filter(None, [each.command, each.run]):
            say(f"  {step}")
