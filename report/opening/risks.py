"""What could go wrong, the gravest first."""

from collections import Counter
from collections.abc import Iterator

from ...measures.metrics import METRICS
from ...schemas.findings import Code
from ...schemas.results import RunResult
from ..blocks import Text
from ..figures import count, decimal, listed, metric_in_text, model_title, number, percent, quoted, short
from ..findings import finding_text, gravest_first, title_of
from ..report_data import ReportData
from ..sections.weak_spots import weak_slices, weakness
from .worth import way_of

MUCH_GIVEN_UP = 0.03
MUCH_LOST_OVER_TIME = 0.05
WEAK_RECALL = 0.5
LEAST_CLASS_ROWS = 10
MOST_SUSPICIOUS = 3
INPUTS_ASKED_ABOUT = 3
MOST_WARNINGS = 3  # one of a kind each; the rest are counted here, and told with the data


def cautions(report: ReportData) -> Iterator[Text]:
    """What must be read with the decision itself, even on a phone."""
    result = report.result
    yield from _suspicious(result)
    yield from no_gain(report)
    if (given_up := result.choice.given_up) > MUCH_GIVEN_UP:
        name = metric_in_text(result.metric)
        lead = (
            f"{percent(given_up, 1)} of the baseline's {name}"
            if METRICS[result.metric].is_loss
            else f"{decimal(given_up)} in {name}"
        )
        text = f"{model_title(result.choice.most_accurate)} did better by {lead}, but lost on the brief's terms."
        yield Text(text, "Accuracy was given up.", "warn")


def risks(report: ReportData) -> Iterator[Text]:
    result = report.result
    yield from _limits(report)
    if result.decision == "go":
        yield from _mistakes(report)
    yield from _warnings(result)
    if strongest := [short(driver.column, 40) for driver in report.strongest[:INPUTS_ASKED_ABOUT]]:
        question = f"Are {listed(strongest)}" if len(strongest) > 1 else f"Is {strongest[0]}"
        yield Text(f"{question} known before the outcome? If not, these figures will not hold.", "Check the inputs.")
    if result.decision == "go":
        yield Text("New cases may not stay like these, so monitor them.", "Things change.")


def _suspicious(result: RunResult) -> Iterator[Text]:
    found = [finding for finding in result.findings if finding.code == Code.SUSPICIOUS]
    # The one about the model itself has no column, and must not be crowded out.
    found.sort(key=lambda finding: finding.column is not None)
    yield from map(finding_text, found[:MOST_SUSPICIOUS])
    if rest := [short(finding.column or "the model", 40) for finding in found[MOST_SUSPICIOUS:]]:
        yield Text(f"{listed(rest)}.", "Also suspiciously good:", "warn")


def no_gain(report: ReportData) -> Iterator[Text]:
    """A go says that the model has skill. It may still not pay, or not beat what is done today."""
    result = report.result
    for policy in report.rivals:
        if (policy.saving.low or 0) <= 0:
            verdict = "costs less" if (policy.saving.high or 0) < 0 else "may cost no more"
            yield Text(f"To {way_of(policy)} {verdict} than the model.", "It may not pay.", "warn")
    if result.incumbent and not result.money and (result.incumbent.lead.low or 0) <= 0:
        verdict = "worse than" if (result.incumbent.lead.high or 0) < 0 else "not clearly better than"
        yield Text(f"The model is {verdict} {short(result.incumbent.column)}.", "No gain on today.", "warn")


def _limits(report: ReportData) -> Iterator[Text]:
    result, capacity = report.result, report.brief.evaluation.capacity
    if (time := result.time) and time.in_time is not None and time.holdout is not None:
        figures = f"{decimal(time.in_time)} in the period that it learned from, and {decimal(time.holdout)} later"
        if time.in_time - time.holdout > MUCH_LOST_OVER_TIME and result.decision == "go":
            yield Text(f"It scores {figures}. Monitor it and retrain often.", "It ages.", "warn")
    flagged = next((cut.flagged for cut in report.evidence.cut_offs if cut.chosen), 0.0)
    if capacity is not None and flagged > capacity:
        text = f"It flagged {percent(flagged, 1)} of the cases, and the capacity is {percent(capacity, 1)}."
        yield Text(text, "Over capacity.", "warn")


def _mistakes(report: ReportData) -> Iterator[Text]:
    result, evidence = report.result, report.evidence
    if result.task == "binary" and result.confusion:
        (_, alarms), (missed, _) = ([1000 * rows / result.rows.holdout for rows in line] for line in result.confusion)
        no, yes = (quoted(short(label, 30)) for label in result.labels)
        if alarms or missed:
            text = f"In 1,000 cases it misses {_about(missed)} that are {yes} and flags {_about(alarms)} that are {no}."
            yield Text(text, "It makes mistakes.")
    elif evidence.residuals:
        yield Text(
            f"One prediction in ten is off by over {number(evidence.residuals.most_within)}.", "It makes mistakes."
        )
    elif wrong := result.holdout["misclassification"].value:
        yield Text(f"In 1,000 cases it gets {_about(1000 * wrong)} wrong.", "It makes mistakes.")
    weak = [kind for kind in evidence.classes if kind.rows >= LEAST_CLASS_ROWS and (kind.recall or 0) < WEAK_RECALL]
    if weak:
        names = listed([quoted(short(kind.label, 30)) for kind in weak], 3)
        yield Text(f"It finds under half of the cases of {names}.", "Some classes escape it.", "warn")
    for breakdown, part in weak_slices(evidence)[:1]:
        yield Text(weakness(evidence, breakdown, part), "It has weak spots.", "warn")


def _about(cases: float) -> str:
    return f"about {number(cases, 1)}" if cases else "none"


def _warnings(result: RunResult) -> Iterator[Text]:
    grave = [
        finding
        for finding in gravest_first(result.findings)
        if finding.severity != "info" and finding.code != Code.SUSPICIOUS
    ]
    told, rest = set(), Counter[Code]()
    for finding in grave:
        if finding.code not in told and len(told) < MOST_WARNINGS:
            told.add(finding.code)
            yield finding_text(finding)
        else:
            rest[finding.code] += 1
    if rest:
        kinds = listed([f"{title_of(code).lower()} ({times:,})" for code, times in rest.items()], 4)
        yield Text(f"{kinds}. See the findings in part 2.", f"{count(rest.total(), 'other warning')}:")
