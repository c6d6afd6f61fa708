"""The status of a workspace as a page, and of one project as a Prefect artifact."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date

from ..schemas.status import CheckStatus, ProjectStatus, Waiting, WorkspaceStatus
from .blocks import Bullets, Document, TableBlock, Text, Tone, Verdict
from .figures import count, format_figure, listed, metric_title, short
from .html import templates
from .markdown import to_markdown

# Of each kind that waits: its title, its tone, and what its link into the Prefect UI is for.
KINDS: dict[str, tuple[str, Tone, str]] = {
    "damaged": ("Damaged", "bad", ""),
    "failed": ("Failed", "bad", "See the run"),
    "alert": ("Alert", "bad", ""),
    "review": ("Review", "warn", "Answer"),
    "answered": ("Answered", "warn", "Train"),
    "promotion": ("To promote", "warn", "Promote"),
    "rejected": ("Rejected", "bad", ""),
    "retrain": ("Overdue", "warn", "Train"),
}
HEALTH: dict[str | None, tuple[str, Tone]] = {
    "healthy": ("Healthy", "good"),
    "alert": ("Alert", "bad"),
    "too_few": ("Too few to judge", ""),
    None: ("Not checked yet", ""),
}
TESTED_HEIGHT = 0.6  # on the small chart, which leaves its foot to checks with no figure
DEPLOYMENTS = {"train": "Training", "score": "Scoring", "monitor": "Monitoring", "champion": "Promote or roll back"}


@dataclass(frozen=True)
class Age:
    figure: str
    text: str
    used: float | None  # the share of its shelf life


@dataclass(frozen=True)
class CheckMark:
    """A check on the small chart. Places run from 0 to 1, and upwards."""

    check: CheckStatus
    x: float
    y: float
    title: str


def status_html(status: WorkspaceStatus, link: Callable[[str], str]) -> str:
    """`link` gives the address of a report, from its path in the workspace."""
    return (
        templates()
        .get_template("status.html.j2")
        .render(
            status=status,
            projects=sorted(status.projects, key=lambda project: not project.waiting),
            verdict=_verdict(status),
            link=link,
            kinds=KINDS,
            health=HEALTH,
            deployments=DEPLOYMENTS,
            age=age_of,
            chart=_chart,
            figure=format_figure,
            metric_title=metric_title,
            short=short,
        )
    )


def status_markdown(project: ProjectStatus, today: date) -> str:
    """With no details, since they may quote a cell."""
    facts = [Text(headline(project), "Champion.")]
    if project.model:
        age = age_of(project, today)
        facts += [Text(f"{age.figure}. {age.text}", "Age."), Text(f"{HEALTH[project.health][0]}.", "Last check.")]
    waiting = [Text(each.message, f"{KINDS[each.kind][0]}.", KINDS[each.kind][1]) for each in project.waiting]
    moves = [[move.time[:16].replace("T", " "), move.action, str(move.version)] for move in reversed(project.moves)]
    blocks = [Bullets(facts), Bullets(waiting or [Text("Nothing waits for a person.", tone="good")])]
    blocks += [TableBlock(["Time (UTC)", "Move", "Version"], moves, "llr")] if moves else []
    return to_markdown(Document(f"{short(project.name)}: status", str(today), blocks))


def headline(project: ProjectStatus) -> str:
    if (model := project.model) is None:
        return "There is none."
    return f"Version {model.version}, {metric_title(model.metric)} {format_figure(model.metric, model.holdout)}."


def age_of(project: ProjectStatus, today: date) -> Age:
    """A model is as old as its newest row. Where rows have no date, it is as old as its version."""
    model = project.model
    assert model is not None
    days = max(0, (today - (model.data_until or model.stored)).days)
    if project.retrain_by is None or model.data_until is None:
        return Age(count(days, "day"), f"Trained on {model.stored}.", None)
    life = max(1, (project.retrain_by - model.data_until).days)
    return Age(f"{days:,} of {count(life, 'day')}", f"Retrain by {project.retrain_by}.", days / life)


def _verdict(status: WorkspaceStatus) -> Verdict:
    champions = sum(project.champion is not None for project in status.projects)
    in_use = f"{count(champions, 'champion')} in {count(len(status.projects), 'project')}."
    if not status.projects:
        return Verdict("Empty", "There is no project yet", "It appears here after its first run.", "")
    if not status.waiting:
        return Verdict("Clear", "Nothing waits for a person", in_use, "good")
    waiting: list[Waiting] = [each for project in status.projects for each in project.waiting]
    where = listed([short(project.name, 40) for project in status.projects if project.waiting])
    tone = "bad" if any(KINDS[each.kind][1] == "bad" for each in waiting) else "warn"
    return Verdict(f"{len(waiting)} open", f"A person is needed in {where}", in_use, tone)


def _chart(project: ProjectStatus) -> tuple[list[CheckMark], float]:
    """The checks, and the height of the champion's tested figure."""
    model = project.model
    assert model is not None
    values = [check.value if check.metric == model.metric else None for check in project.checks]
    tested = model.holdout or 0.0
    # A tenth each way at least, so that noise does not fill the chart.
    reach = max([abs(tested) / 10, *(abs(value - tested) for value in values if value is not None)]) or 1.0

    def marks() -> Iterator[CheckMark]:
        for place, (check, value) in enumerate(zip(project.checks, values, strict=True)):
            title = f"{short(check.batch, 40)}: {HEALTH[check.status][0].lower()}"
            if value is not None:
                kind = "measured" if check.measured else "expected"
                title += f", {metric_title(check.metric)} {format_figure(check.metric, value)} {kind}"
            height = 0.0 if value is None else TESTED_HEIGHT + (1 - TESTED_HEIGHT) * (value - tested) / reach
            yield CheckMark(check, (place + 0.5) / len(values), height, title)

    return list(marks()), TESTED_HEIGHT
