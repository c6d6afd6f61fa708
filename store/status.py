"""The state of a workspace, read from its files, so that it is true after any command."""

import shlex
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime
from functools import cached_property
from pathlib import Path

from ..schemas.errors import BadInput
from ..schemas.monitoring import LEAST_ROWS, MonitorResult
from ..schemas.results import RunResult
from ..schemas.secrets import hide_password
from ..schemas.status import CheckStatus, Move, ProjectStatus, VersionStatus, Waiting, WorkspaceStatus
from .batches import REJECTED, SCORES, Checks
from .files import names_in
from .history import History
from .manifest import read_manifest, read_verified
from .project import Project

JOBS = {"train": "training", "score": "scoring", "monitor": "monitoring"}
RECENT = 12  # checks, moves of the champion, and details of one thing that waits


def workspace_status(workspace: Path, today: date | None = None) -> WorkspaceStatus:
    root, today = Project.at(workspace, ""), today or date.today()
    found = [root] if root.exists() else [Project(folder) for folder in sorted(root.folder.glob("[!.]*/"))]
    found = [project for project in found if project.versions() or History(project).exists()]
    return WorkspaceStatus(
        workspace=str(root.folder.absolute()),
        today=today,
        projects=tuple(
            project_status(project, today, "" if project is root else f"{project.name}/") for project in found
        ),
        page=next((serving.page for project in found if (serving := History(project).serving())), None),
    )


def project_status(project: Project, today: date, prefix: str = "") -> ProjectStatus:
    """`prefix` leads from the workspace to the project's folder. One damaged project hides no other."""
    try:
        return _Reader(project, today, prefix).status()
    except BadInput as error:
        return ProjectStatus(name=project.name, waiting=(Waiting(kind="damaged", message=str(error)),))


def latest_result(project: Project) -> RunResult | None:
    """The latest version that was no trial."""
    versions = set(project.versions()) - History(project).trials()
    return project.result(max(versions)) if versions else None


def open_review(project: Project) -> RunResult | None:
    """The latest version, if only its questions keep it from a go, and no one has promoted it all the same."""
    latest = latest_result(project)
    is_open = latest and latest.decision == "review" and not _was_promoted(project, latest.version)
    return latest if is_open else None


def last_judged(checks: list[MonitorResult], version: int | None) -> MonitorResult | None:
    """A batch too small to judge closes no alert."""
    own = [check for check in checks if check.version == version]
    return next((check for check in reversed(own) if check.status != "too_few"), own[-1] if own else None)


def _was_promoted(project: Project, version: int) -> bool:
    return any(entry.version == version and entry.action != "store" for entry in project.registry().history)


class _Reader:
    def __init__(self, project: Project, today: date, prefix: str) -> None:
        self.project, self.today, self.prefix = project, today, prefix
        self.registry, self.history, self.checks = project.registry(), History(project), Checks(project)
        self.serving = self.history.serving()
        self.recent = self.checks.recent()
        self.champion = None if self.registry.champion is None else project.result(project.resolve(None))
        self.last_check = last_judged(self.recent, self.registry.champion)

    def status(self) -> ProjectStatus:
        waiting, latest = [*self._failures(), *self._alert()], None
        try:
            latest = latest_result(self.project)
            waiting += [*self._review(), *self._promotion(latest)]
        except BadInput as error:  # the champion is still in use
            waiting.append(Waiting(kind="damaged", message=str(error)))
        moves = [entry for entry in self.registry.history if entry.action != "store"]
        deployments = self.serving.deployments if self.serving else {}
        return ProjectStatus(
            name=self.project.name,
            champion=self.registry.champion,
            retrain_by=self._retrain_by,
            health=self.last_check.status if self.last_check else None,
            waiting=(*waiting, *self._rejected(), *self._retraining()),
            model=self.champion and self._version(self.champion),
            latest=latest and self._version(latest),
            checks=tuple(map(self._check, self.recent[-RECENT:])),
            moves=tuple(Move.model_validate(entry.model_dump()) for entry in moves[-RECENT:]),
            links={job: link for job in deployments if (link := self._deployment(job))},
        )

    @property
    def _retrain_by(self) -> date | None:
        return self.champion.life.retrain_by if self.champion and self.champion.life else None

    def _version(self, result: RunResult) -> VersionStatus:
        created = read_manifest(self.project.path_of(result.version)).created
        return VersionStatus(
            version=result.version,
            decision=result.decision,
            description=result.description,
            metric=result.metric,
            holdout=result.holdout[result.metric].value,
            stored=datetime.fromisoformat(created).astimezone().date(),
            data_until=result.life.tested[1] if result.life else None,
            report=self._report(result.version),
        )

    def _check(self, check: MonitorResult) -> CheckStatus:
        performance = check.performance
        measured = performance.realised is not None and performance.labelled_rows >= LEAST_ROWS
        # Without outcomes, a figure is expected only of rows that are like those of training.
        expected = performance.estimated if check.status == "healthy" else None
        return CheckStatus(
            **check.model_dump(include={"time", "version", "status", "rows"}),
            batch=hide_password(check.batch),
            metric=performance.metric,
            value=performance.realised if measured else expected,
            measured=measured,
            report=self._report_of_check(check),
        )

    def _failures(self) -> Iterator[Waiting]:
        for job, work in JOBS.items():
            if (last := self.history.last_run(job)).failure:
                message = f"The last run of {work} failed. Mend the cause, and run it again."
                yield Waiting(kind="failed", message=message, details=(last.failure,), run=self._run(last.run))

    def _alert(self) -> Iterator[Waiting]:
        if (check := self.last_check) and check.alerts:
            yield Waiting(
                kind="alert",
                message=f"{hide_password(check.batch)} raised an alert on version {check.version}, {check.time[:10]}.",
                details=(*check.alerts[:RECENT], *filter(None, [check.advice])),
                report=self._report_of_check(check),
            )

    def _review(self) -> Iterator[Waiting]:
        if (result := open_review(self.project)) is None:
            return
        review, asked = self.history.review(result.version), len(result.questions)
        if review.answered:
            message = f"The questions of version {result.version} are answered. It has yet to be trained again."
            yield Waiting(
                kind="answered", message=message, run=self._deployment("train"), command="crispflow run BRIEF"
            )
            return
        columns = list(dict.fromkeys(question.column for question in result.questions if question.column))
        about = f", about {', '.join(columns[:RECENT])}" if columns else ""
        yield Waiting(
            kind="review",
            message=f"Version {result.version} has {asked} open question{'s' * (asked != 1)}{about}.",
            details=tuple(question.message for question in result.questions[:RECENT]),
            report=self._report(result.version),
            run=self._run(review.run),
            command="crispflow answer BRIEF",
        )

    def _promotion(self, latest: RunResult | None) -> Iterator[Waiting]:
        """Any move by hand since it was stored has settled the matter."""
        if latest is None or latest.decision != "go" or _was_promoted(self.project, latest.version):
            return
        since = [entry for entry in self.registry.history if entry.action != "store" or entry.version == latest.version]
        if since and since[-1].action == "store" and self._is_promoted_by_hand(latest.version):
            message = f"Version {latest.version} is a go, and the brief leaves its promotion to you."
            report, run = self._report(latest.version), self._deployment("champion")
            command = f"crispflow promote {latest.version} --name {shlex.quote(self.project.name)}"
            yield Waiting(kind="promotion", message=message, report=report, run=run, command=command)

    def _is_promoted_by_hand(self, version: int) -> bool:
        folder = self.project.path_of(version)
        brief = tomllib.loads(read_verified(folder, read_manifest(folder), "brief.toml").decode())
        return brief.get("deployment", {}).get("promote") == "manual"

    def _rejected(self) -> Iterator[Waiting]:
        """A note is settled by deleting it, or by later scores of a batch with its name."""
        folder, notes = self.project.folder / "scores", []
        names = [match for name in sorted(names_in(folder)) if (match := SCORES.fullmatch(name))]
        for note in (match for match in names if match["ending"] == REJECTED):
            batch = note[0][: note.start("digest")]
            alike = [other[0] for other in names if other[0][: other.start("digest")] == batch]
            with suppress(OSError):  # deleted meanwhile
                if max(alike, key=lambda name: (folder / name).stat().st_mtime_ns) == note[0]:
                    notes.append(f"{note[0]}: {(folder / note[0]).read_text('utf-8', 'replace').strip()}")
        if notes:
            batches = "1 batch was" if len(notes) == 1 else f"{len(notes):,} batches were"
            message = f"{batches} rejected, and not scored. The notes are in {self.prefix}scores."
            yield Waiting(kind="rejected", message=message, details=tuple(notes[:RECENT]))

    def _retraining(self) -> Iterator[Waiting]:
        if self.champion and self._retrain_by and self._retrain_by < self.today:
            version = self.champion.version
            message = f"Version {version} was to be retrained by {self._retrain_by}. Train it on newer rows."
            yield Waiting(kind="retrain", message=message, report=self._report(version), run=self._deployment("train"))

    def _report(self, version: int) -> str:
        return f"{self.prefix}v{version}/report.html"

    @cached_property
    def _check_folders(self) -> dict[int, str]:
        return {int(name["number"]): name[0] for name in self.checks.names}

    def _report_of_check(self, check: MonitorResult) -> str:
        """Its stored path is wrong once the workspace has been moved."""
        return f"{self.prefix}monitoring/{self._check_folders.get(check.number)}/report.html"

    def _run(self, run: str | None) -> str | None:
        return f"{self.serving.ui}/runs/flow-run/{run}" if self.serving and self.serving.ui and run else None

    def _deployment(self, job: str) -> str | None:
        if self.serving and self.serving.ui and job in self.serving.deployments:
            return f"{self.serving.ui}/deployments/deployment/{self.serving.deployments[job]}"
        return None
