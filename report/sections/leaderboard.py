"""Every candidate in training and in validation."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...measures.metrics import METRICS
from ...schemas.results import Candidate, StepBack
from ..blocks import Block, Bullets, Card, Chart, Details, Grid, Heading, TableBlock, TableCell, Text
from ..charts import BLUE, GREY, ORANGE, Axis, Dots, Line, Mark, plot
from ..figures import LONGEST_TEXT, decimal, listed, metric_in_text, metric_title, model_title, number, percent, short
from ..report_data import ReportData
from . import Phase, section

ROW_HEIGHT = 24
LOWEST_DRAWN = -0.5  # one wild figure must not squeeze the others together
FITS = {
    "over-fitting": "learned its training rows by heart, and did clearly worse on others",
    "under-fitting": "found little of a pattern, even in the training rows",
}


@section(Phase.MODELLING, 10)
def leaderboard(report: ReportData) -> Iterator[Block]:
    result = report.result
    sampled = f" Training rows were sampled down to {result.split.tuning_rows:,}." if result.split.tuning_rows else ""
    later = "later rows" if result.split.kind == "time" else "the rest"
    repeated = f", {result.split.folds} times over" if result.split.folds > 1 else ""
    yield Text(
        f"Each candidate learned from part of the development rows (training) and was tested on {later} "
        f"(validation){repeated}.{sampled}"
    )
    yield from describe_leaderboard(result.candidates, result.metric, result.choice.left_out, result.step_back)
    if result.rivals:
        figures = [f"{short(rule.name)}, {decimal(rule.validation)}" for rule in result.rivals]
        yield Text(f"{'; '.join(figures)}.", "Plain rules, in validation:")


def describe_leaderboard(
    candidates: Sequence[Candidate], metric: str, left_out: Mapping[str, str], step_back: StepBack | None
) -> Iterator[Block]:
    by_fit = {fit: [model_title(candidate.model) for candidate in candidates if candidate.fit == fit] for fit in FITS}
    fits = [
        Text(f"{listed(names, len(names))} {FITS[fit]}.", f"{fit.capitalize()}.", "warn")
        for fit, names in by_fit.items()
        if names
    ]
    reading = Text(f"{scale_of(metric)} A good model lies far to the right, with its two marks close together.")
    verdicts = Bullets(fits or [Text("No candidate over-fits or under-fits.", tone="good")])
    yield Grid(
        [Card("Training against validation", [_gaps(candidates, metric)]), Card("How to read it", [reading, verdicts])]
    )
    yield _figures(candidates)
    settings = [
        [name_cell(candidate), f"{candidate.settings_tried:,}", _settings(candidate.settings)]
        for candidate in candidates
        if candidate.settings
    ]
    if settings:
        yield Details(
            "The settings that tuning chose",
            [TableBlock(["Candidate", "Tried", "Best"], settings, "lrp", style="stack")],
        )
    if left_out:
        yield Heading("Families left out")
        by_reason: dict[str, list[str]] = {}
        for name, why in left_out.items():
            by_reason.setdefault(why, []).append(model_title(name))
        yield Bullets([Text(why, f"{listed(names, len(names))}:") for why, names in by_reason.items()])
    if step_back:
        yield from _step_back(step_back)


def scale_of(metric: str) -> str:
    if METRICS[metric].is_loss:
        return f"The figures are the share of the baseline's {metric_in_text(metric)} that is saved: 1 is perfect."
    return f"The figures are {metric_in_text(metric)}, where 1 is perfect."


def name_cell(candidate: Candidate) -> TableCell:
    title = model_title(candidate.model)
    return TableCell(title if title.lower() == candidate.model else f"{title} ({candidate.model})")


def _gaps(candidates: Sequence[Candidate], metric: str) -> Chart:
    measured = [
        (model_title(candidate.model), max(LOWEST_DRAWN, candidate.training), max(LOWEST_DRAWN, candidate.validation))
        for candidate in reversed(candidates)
        if candidate.training is not None and candidate.validation is not None
    ]
    training = [(figure, place) for place, (_, figure, _) in enumerate(measured)]
    validation = [(figure, place) for place, (_, _, figure) in enumerate(measured)]
    marks: list[Mark] = [Line(pair, GREY) for pair in zip(training, validation, strict=True)]
    marks += [Dots(training, ORANGE, "Training", "ring", 5), Dots(validation, BLUE, "Validation", radius=4)]
    across = Axis.over(
        "Share of the loss saved" if METRICS[metric].is_loss else metric_title(metric),
        (x for x, _ in training + validation),
    )
    up = Axis.of_levels("", [name for name, *_ in measured])
    return plot(
        "Training against validation for each candidate", across, up, marks, (390, ROW_HEIGHT * max(1, len(measured)))
    )


def _figures(candidates: Sequence[Candidate]) -> TableBlock:
    rows = [
        [name_cell(candidate), decimal(candidate.training), decimal(candidate.validation), _remark(candidate)]
        for candidate in candidates
    ]
    return TableBlock(["Candidate", "Training", "Validation", "Remarks"], rows, "lrrp", style="stack")


def _remark(candidate: Candidate) -> TableCell:
    if candidate.error:
        return TableCell("Failed.", short(candidate.error, LONGEST_TEXT), "bad")
    fit = f"{candidate.fit.capitalize()}. " if candidate.fit else ""
    return TableCell(fit + (" ".join(candidate.objections) or "Eligible."))


def _settings(settings: Mapping[str, Any]) -> str:
    if members := settings.get("members"):
        return listed([f"{model_title(member['model'])} ({percent(member['weight'])})" for member in members], 12)
    return short(", ".join(f"{name} = {_setting(value)}" for name, value in settings.items()), LONGEST_TEXT)


def _setting(value: Any) -> str:
    if isinstance(value, Mapping):
        return "; ".join(f"{name}: {_setting(inner)}" for name, inner in value.items()) or "none"
    if isinstance(value, list | tuple):
        return " / ".join(map(_setting, value)) or "none"
    return number(value) if isinstance(value, float) else "none" if value is None else str(value)


def _step_back(step_back: StepBack) -> Iterator[Block]:
    kept = "did better, and the figures above are its" if step_back.kept else "did no better, so the first one stands"
    yield Heading("A step back to preparation")
    yield Text(f"{step_back.cause} {step_back.change} The second pass {kept}.")
    if step_back.kept:
        yield Details("The first pass", [_figures(step_back.first_pass)])
