"""The first screen: whether to use the model, what it is worth, and what could go wrong."""

from collections.abc import Iterator

from ..blocks import FIRST_FEW, Block, Bullets, Card, Grid, Heading, Text, Tiles, Verdict
from ..figures import LONGEST_TEXT, count, listed, number, quoted, short
from ..findings import list_questions
from ..report_data import ReportData
from ..sections.building import outcome_in_words
from ..sections.choice import check_list, describe_questions
from ..sections.shelf_life import period_tested, retraining
from .risks import NOTABLE, cautions, given_up, no_gain, risks
from .worth import worth

TERMS = (
    "The holdout is the cases kept back for the final test. Cross-validation is the trial runs before it. "
    "The baseline gives every case the same answer."
)


def first_screen(report: ReportData) -> Iterator[Block]:
    result, model, tiles = report.result, _model(report), Tiles(worth(report))
    period = f", {period_tested(result.life)}," if result.life else ""
    tested = f"on {count(result.rows.holdout, 'case')} that it had never seen"
    if (aim := report.aim) and (top := report.evidence.top):
        tested = f"on {'about ' * (top.lists > 1)}{top.rows:,} {aim.whos} as of {count(top.lists, 'later date')}"
    shelf_life = [Text(retraining(result.life), "Shelf life.")] if result.life and result.decision != "no-go" else []
    urgent, dangers = list(cautions(report)), list(risks(report))
    if result.decision == "go":
        yield from (_go(report, tested + period, bool(urgent)), Bullets(urgent), model, *shelf_life)
        yield from (Heading("What it is worth"), *_weighting(report), tiles)
        checks = Card("Why it is a go", [check_list(result.checks)], TERMS)
        yield Grid([Card("What could go wrong", [Bullets(dangers)]), checks])
        return
    if result.decision == "review":
        text = f"It passed all {len(result.checks)} checks, but its figures may not hold, so it was not put into use."
        yield Verdict("Review", f"Answer {count(len(result.questions), 'question')} before you use it", text, "warn")
        yield from list_questions(result.questions)
    else:
        failed = [check for check in result.checks if not check.passed]
        outcome = f"It failed {len(failed)} of its {len(result.checks)} checks, so it was not put into use."
        yield Verdict("No-go", "Do not use this model", outcome, "bad")
        yield from (Heading("Why not, and what to try next"), check_list(failed), Text(TERMS, tone="quiet"))
        yield from describe_questions(result.questions)
    yield from (Heading(f"How it did {tested}{period.rstrip(',')}"), model, *shelf_life, *_weighting(report), tiles)
    if urgent or dangers:
        yield from (Heading("What else to know"), Bullets([*urgent, *dangers]))


def _model(report: ReportData) -> Text:
    result = report.result
    aim = f"whether {short(result.target)} is {quoted(result.positive)}" if result.positive else short(result.target)
    if report.outcome:
        aim = outcome_in_words(report.outcome)
    strongest = [short(driver.column) for driver in report.strongest[:FIRST_FEW]]
    inputs = count(len(result.inputs), "input")
    if strongest:
        inputs = listed(strongest) if len(strongest) >= len(result.inputs) else f"{inputs}, chiefly {listed(strongest)}"
    description = short(result.description.rstrip("."), LONGEST_TEXT)
    text = f"predicts {aim}, from {inputs}. It is {description[:1].lower()}{description[1:]}."
    if result.life and result.life.form:
        text += f" {result.life.form}"
    if round(result.choice.given_up, 3) > 0 and result.choice.given_up <= NOTABLE:  # more than that is a caution
        text += f" {given_up(result)}"
    return Text(text, "The model")


def _weighting(report: ReportData) -> Iterator[Text]:
    data, ways = report.brief.data, []
    if data.weight:
        ways.append(f"each row counts by its {short(data.weight, 40)}")
    if data.population_rate is not None:
        ways.append(f"{number(100 * data.population_rate)}% of cases are taken to be {report.yes}")
    if ways:
        yield Text(
            f"They describe the population and not the rows: {', and '.join(ways)}.", "The figures are weighted."
        )


def _go(report: ReportData, tested: str, with_caution: bool) -> Verdict:
    result, use = report.result, "It became the version in use."
    if not result.promoted:
        use = f"It was stored, but not put into use. {result.promotion.reason}"
    text = f"It was tested {tested} and passed all {len(result.checks)} checks. {use}"
    if any(no_gain(report)):
        return Verdict("Go", "This model works, but may gain you nothing", text, "warn")
    if with_caution:
        return Verdict("Go", "This model is fit for use, with a caution", text, "warn")
    return Verdict("Go", "This model is fit for use", text, "good")
