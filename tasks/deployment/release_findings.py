"""What the release check found, in words."""

from collections.abc import Iterator

from ...measures.metrics import METRICS
from ...report.figures import format_figure
from ...schemas.findings import Code, Finding
from ...schemas.results import Check, Release
from ...tables import quoted


def release_findings(release: Release) -> Iterator[Finding]:
    """Nothing where the first refit passed."""
    lost, untested = (
        [str(fault.column) for fault in release.faults if fault.kind == kind] for kind in ("lost", "untested")
    )
    if untested:
        message = (
            f"The stored model does not heed {quoted(untested)}: blank or constant in nearly all development rows, and "
            "so never tested. Drop what is filled in after the outcome. To use the rest, train again once more rows "
            "have it."
        )
        yield Finding(code=Code.RELEASE, severity="warning", column=untested[0], message=message)
    if release.fit == "tested" and release.passed:
        cause = f"lost {quoted(lost)}, which mattered" if lost else "failed the release check"
        message = (
            f"A refit on all rows {cause}, so the tested model was stored instead. The holdout's figures are its own, "
            "but it has not learned from the holdout's rows."
        )
        yield Finding(code=Code.RELEASE, severity="warning", message=message)
    if release.unread:
        message = f"The release check used the rows as the run built them, since `score` could not. {release.unread}"
        yield Finding(code=Code.RELEASE, severity="warning", message=message)


def failed_release(release: Release, metric: str) -> Iterator[Check]:
    """Even the tested model does worse through `score`, so the report's figures are no stored model's."""
    if not release.passed:
        stored, tested = (format_figure(metric, value) for value in (release.stored, release.tested))
        sentence = (
            f"Read as `score` reads them, the holdout's rows get other predictions than in the test: "
            f"{METRICS[metric].in_text} {stored}, against {tested}. If a table changed during the run, run again. "
            "If not, state each input's type under data.columns."
        )
        yield Check(passed=False, sentence=sentence)
