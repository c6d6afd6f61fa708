"""Moving the champion by hand."""

from ..schemas.errors import BadInput
from .bundle import read_bundle
from .project import Project
from .registry import Registry


def promote(project: Project, version: int | str, force: bool = False, reason: str | None = None) -> Registry:
    with project.locked():
        number, registry = project.resolve(version), project.registry()
        decision = read_bundle(project.path_of(number)).result.decision
        doubt = {"go": None, "no-go": "is a no-go"}.get(decision, "has a question open")
        if doubt and not force:
            raise BadInput(
                f"Version {number} of {project.name} {doubt}; {project.report_of(number)} says more. "
                "To make it the champion all the same, add --force."
            )
        if registry.champion != number:
            why = "Promoted by hand" + (f", by force, although it {doubt}." if doubt else ".")
            project.commit(registry := registry.after("promote", number, f"{why} {reason or ''}".strip()))
        return registry


def rollback(project: Project, reason: str | None = None) -> Registry:
    with project.locked():
        registry = project.registry()
        if (earlier := registry.earlier_champion()) is None:
            raise BadInput(
                f"{project.name} has no earlier champion to go back to. Choose a version with `crispflow promote`."
            )
        read_bundle(project.path_of(earlier))
        why = f"Rolled back by hand from version {registry.champion}. {reason or ''}".strip()
        project.commit(registry := registry.after("rollback", earlier, why))
        return registry
