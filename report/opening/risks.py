"""What could go wrong, the gravest first."""

from collections import Counter
from collections.abc import Iterator, Set

from ...measures.metrics import METRICS
from ...measures.slices import LEAST_ROWS
from ...schemas.findings import Code, Finding
from ...schemas.results import RunResult
from ..blocks import FIRST_FEW, Text
from ..figures import class_name, count, decimal, listed, metric_in_text, model_title, number, percent, short
from ..findings import finding_text, gravest_first, title_of
from ..report_data import ReportData
from ..sections.fairness import fairness_risks
from ..sections.novelty import novelty_risks
from ..sections.shelf_life import unseen_months
from ..sections.weak_spots import weak_slices, weakness
from .worth import way_of, worth

NOTABLE = 0.03  # a difference in skill that is worth a warning
WEAK_RECALL = 0.5


def cautions(report: ReportData) -> Iterator[Text]:
    """What must be read with the decision itself, even on a phone."""
    yield from _suspicious(report.result, answered=False)
    yield from _about_the_model(report)


def caution_sentences(report: ReportData) -> tuple[str, ...]:
    """For those who do not open the report. The rest of its cautions are findings, which they see anyway."""
    return tuple(f"{caution.lead} {caution.text}" for caution in _about_the_model(report))


def _about_the_model(report: ReportData) -> Iterator[Text]:
    result = report.result
    if result.is_flattered:
        text = (
            f"{result.looks} versions have been tested on much the same holdout, so changes that were kept for "
            "raising its figure partly fit its rows. Expect less of new cases, and judge by newer rows."
        )
        yield Text(text, "The figure is flattered.", "warn")
    yield from no_gain(report)
    yield from _worse_than_none(report)
    yield from _bias(report)
    if (bounds := result.interval) and bounds.too_narrow:
        text = f"They held {percent(bounds.cover.share)} of the outcomes, and should hold {percent(bounds.level)}."
        yield Text(text, "Its bounds are too narrow.", "warn")
    if exceeded := [grade for grade in result.grades if grade.exceeded]:
        rates = [
            f"{short(grade.grade, 20)} had {percent(grade.actual, 1)}, for at most {percent(grade.up_to, 1)}"
            for grade in exceeded
        ]
        yield Text(f"On the holdout {'; '.join(rates[:3])}.", "A grade is riskier than it says.", "warn")
    if (chosen := result.candidates[0]).fit == "over-fitting" and not _gap_is_time(result):
        figures = f"{decimal(chosen.training)} on its training rows and {decimal(chosen.validation)} on others"
        text = f"{model_title(chosen.model)} scores {figures}. The figures here come from rows that it never saw."
        yield Text(text, "It is over-fitted.", "warn")
    if result.choice.given_up > NOTABLE:
        yield Text(given_up(result), "A stronger model was passed over.", "warn")


def _gap_is_time(result: RunResult) -> bool:
    """Whether most of the fall from training to validation comes only on later rows, which is no over-fitting."""
    chosen, in_time = result.candidates[0], result.time.in_time if result.time else None
    return in_time is not None and in_time - (chosen.validation or 0) > (chosen.training or 0) - in_time


def given_up(result: RunResult) -> str:
    choice, name = result.choice, metric_in_text(result.metric)
    lead = f"{decimal(choice.given_up)} in {name}"
    if METRICS[result.metric].is_loss:
        lead = f"{percent(choice.given_up, 1)} of the baseline's {name}"
    rival = "Another setting of it" if choice.most_accurate == result.chosen else model_title(choice.most_accurate)
    return f"{rival} did better by {lead}, but lost on the brief's terms."


def _worse_than_none(report: ReportData) -> Iterator[Text]:
    for tile in worth(report):
        if tile.tone == "warn":
            ours, theirs = tile.beside
            text = f"{tile.title} is {ours.text}, against {theirs.text} for giving every case the same answer."
            yield Text(text, "Worse than no model.", "warn")


def _bias(report: ReportData) -> Iterator[Text]:
    if (level := report.evidence.level) is None or not level.biased:
        return
    if report.kind.has_positive:
        said, happened = f"{percent(level.predicted, 1)} of cases to be {report.yes}", percent(level.actual, 1)
        if aim := report.aim:
            said = f"that the {aim.who} {short(aim.does)} {percent(level.predicted, 1)} of the time"
    else:
        said, happened = (
            f"a mean {short(report.result.target, 40)} of {number(level.predicted, 4)}",
            number(level.actual, 4),
        )
    way = "low" if level.predicted < level.actual else "high"
    share = f"{percent(abs(level.predicted / level.actual - 1))} " if min(level.predicted, level.actual) > 0 else ""
    outlook = "New cases may be off as much."
    if report.result.split.kind == "time":
        outlook = "The level moves over time, so later predictions may be off either way."
    text = f"On the holdout it predicted {said}, and it was {happened}. {outlook}"
    yield Text(text, f"It predicts {share}too {way}.", "warn")


def risks(report: ReportData) -> Iterator[Text]:
    result = report.result
    yield from fairness_risks(report)
    yield from _limits(report)
    yield from novelty_risks(report)
    yield from unseen_months(result.life) if result.life else ()
    if result.decision == "go":
        yield from _mistakes(report)
    yield from _suspicious(result, answered=True)
    yield from _warnings(result, report.unread)
    strongest = report.unproven[:FIRST_FEW]
    if strongest and not result.questions:
        question = f"Are {listed(strongest)}" if len(strongest) > 1 else f"Is {strongest[0]}"
        yield Text(f"{question} known before the outcome? If not, these figures will not hold.", "Check the inputs.")
    if result.decision == "go":
        yield Text(f"Later {report.wording.cases} may differ, so monitor them.", "Things change.")


def _unasked(result: RunResult) -> list[Finding]:
    """The findings that no question repeats."""
    asked = {(question.code, question.column) for question in result.questions}
    return [finding for finding in result.findings if (finding.code, finding.column) not in asked]


def _suspicious(result: RunResult, answered: bool) -> Iterator[Text]:
    found = [finding for finding in _unasked(result) if finding.code == Code.SUSPICIOUS]
    found = [finding for finding in found if (finding.severity == "info") == answered]
    # The one about the model itself has no column, and must not be crowded out.
    found.sort(key=lambda finding: finding.column is not None)
    yield from map(finding_text, found[:FIRST_FEW])
    if rest := [short(finding.column or "the model", 40) for finding in found[FIRST_FEW:]]:
        yield Text(f"{listed(rest)}.", "Also suspiciously good:", "" if answered else "warn")


def no_gain(report: ReportData) -> Iterator[Text]:
    """A go says that the model has skill. It may still not pay, or not beat what is done today."""
    result = report.result
    unbeaten = [
        policy
        for policy in (result.money.policies if result.money else ())
        if not policy.over_capacity and ((policy.saving_on_all_rows or policy.saving).low or 0) <= 0
    ]
    for kind in ("blanket", "incumbent"):
        if policy := next((policy for policy in unbeaten if policy.kind == kind), None):
            verdict = "costs less" if (policy.saving.high or 0) < 0 else "may cost no more"
            yield Text(f"To {way_of(policy)} {verdict} than the model.", "It may not pay.", "warn")
    if result.incumbent and not result.money and (result.incumbent.lead.low or 0) <= 0:
        verdict = "worse than" if (result.incumbent.lead.high or 0) < 0 else "not clearly better than"
        yield Text(f"The model is {verdict} {short(result.incumbent.column)}.", "It may be no gain on today.", "warn")


def _limits(report: ReportData) -> Iterator[Text]:
    result, capacity = report.result, report.brief.evaluation.capacity
    if (time := result.time) and time.in_time is not None and time.holdout is not None:
        figures = f"{decimal(time.in_time)} in the period that it learned from, and {decimal(time.holdout)} later"
        if time.in_time - time.holdout > NOTABLE and time.in_time > _at_best(result) and result.decision == "go":
            yield Text(f"It scores {figures}. Monitor it and retrain often.", "It ages.", "warn")
    if report.flagged_over_capacity and (cut := report.chosen_cut):
        text = f"It flagged {percent(cut.flagged, 1)} of the cases, and the capacity is {percent(capacity, 1)}."
        text += " Costs count only the flags that fit, the most urgent first." if result.money else ""
        yield Text(text, "Over capacity.", "warn")


def _at_best(result: RunResult) -> float:
    """The good end of the holdout's interval, on the scorecard's scale."""
    found, baseline = result.holdout[result.metric], result.baseline[result.metric]
    if not METRICS[result.metric].is_loss:
        return found.high or 0
    return 1 - (found.low or 0) / baseline if baseline else 1


def _mistakes(report: ReportData) -> Iterator[Text]:
    result, evidence, words = report.result, report.evidence, report.wording
    if cut := report.chosen_cut:
        alarms = 1000 * cut.flagged * (1 - (cut.precision or 0))
        missed = 1000 * (1 - cut.flagged) * (cut.rate_in_rest or 0)
        if alarms or missed:
            text = (
                f"In 1,000 {words.cases} it misses {_about(missed)} {words.that_are_yes} "
                f"and flags {_about(alarms)} {words.that_are_no}."
            )
            yield Text(text, "It makes mistakes.")
    elif evidence.residuals:
        yield Text(
            f"One prediction in ten is off by over {number(evidence.residuals.most_within)}.", "It makes mistakes."
        )
    elif wrong := result.holdout["misclassification"].value:
        yield Text(f"In 1,000 cases it gets {_about(1000 * wrong)} wrong.", "It makes mistakes.")
    weak = [kind for kind in evidence.classes if kind.rows >= LEAST_ROWS and (kind.recall or 0) < WEAK_RECALL]
    if weak:
        names = listed([class_name(result.target, kind.label) for kind in weak], 3)
        yield Text(f"It finds under half of the cases of {names}.", "Some classes escape it.", "warn")
    for breakdown, part in weak_slices(evidence)[:1]:
        yield Text(weakness(evidence, breakdown, part), "It has weak spots.", "warn")


def _about(cases: float) -> str:
    return f"about {number(cases, 1)}" if cases else "none"


def _warnings(result: RunResult, unread: Set[str]) -> Iterator[Text]:
    """The first of each of a few kinds. The rest are counted here, and told with the data.

    A flaw in a column that the model does not read cannot harm it. That a leak was stopped is worth knowing.
    """
    grave = [
        finding
        for finding in gravest_first(_unasked(result))
        if finding.severity != "info" and finding.code != Code.SUSPICIOUS
        if finding.column not in unread or finding.code == Code.LEAK
    ]
    told, rest = set(), Counter[Code]()
    for finding in grave:
        if finding.code not in told and len(told) < FIRST_FEW:
            told.add(finding.code)
            yield finding_text(finding)
        else:
            rest[finding.code] += 1
    if rest:
        kinds = listed([f"{title_of(code).lower()} ({times:,})" for code, times in rest.items()], 4)
        yield Text(f"{kinds}. See the findings in part 2.", f"{count(rest.total(), 'other warning')}:")
