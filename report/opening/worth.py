"""The few figures that say what the model is worth, each beside what it would be without the model."""

from collections.abc import Iterator
from itertools import islice

from ...measures.metrics import METRICS
from ...schemas.evidence import Residuals, TopOfList
from ...schemas.results import Incumbent, Money, Policy, RunResult
from ..blocks import TableCell, Tile
from ..figures import count, format_figure, interval, metric_in_text, number, percent, short
from ..report_data import ReportData
from ..sections.holdout import meaning

MOST_TILES = 4


def worth(report: ReportData) -> list[Tile]:
    return list(islice(_tiles(report), MOST_TILES))


def _tiles(report: ReportData) -> Iterator[Tile]:
    result, money = report.result, report.result.money
    if money:
        yield from (_saving(money, rival, report) for rival in report.rivals)
    elif result.incumbent:
        yield _against_today(result.incumbent, result)
    if top := report.evidence.top:
        yield _top(top, report)
    yield from _catch(report, room_for_precision=not result.incumbent)
    # With costs or a moved threshold a model rightly gives up accuracy, which is then no measure of its worth.
    # Nor is a count's error in one case, which is mostly chance.
    moved = result.threshold not in (None, 0.5) and "accuracy" not in report.asked_metrics
    plain = [] if money or moved or report.evidence.expected else ["accuracy", "mae"]
    if report.evidence.expected and (level := report.evidence.level) and level.actual:
        text = f"It predicted a mean of {number(level.predicted)}, and it was {number(level.actual)}."
        yield Tile("Predicted total against actual", percent(level.predicted / level.actual), text)
    names = [result.metric, *plain] if report.kind.has_positive else [*plain, result.metric, "roc_auc"]
    names = [name for name in dict.fromkeys(names) if name in result.holdout and name != "cost"]
    yield from (_metric(name, report) for name in names)
    if bounds := result.interval:
        text = (
            f"Of the outcomes lay within their row's bounds, which are {number(bounds.cover.width)} apart on average."
        )
        yield Tile(f"{percent(bounds.level)} bounds held", percent(bounds.cover.share), text)
    elif errors := report.evidence.residuals:
        yield _usual_error(errors, short(result.target, 40))


def _usual_error(errors: Residuals, target: str) -> Tile:
    text = f"Nine predictions in ten are this close to the actual {target}."
    if errors.most_within_at_ends is None:
        text += f" Half are within {number(errors.half_within)}."
    else:
        low, high = map(number, errors.most_within_at_ends)
        text += f" It varies: ±{low} for the lowest fifth, and ±{high} for the highest."
    return Tile("Usually within", f"±{number(errors.most_within)}", text)


def _beside(name: str, ours: float | None, rival: str, theirs: float | None) -> list[TableCell]:
    top = max(ours or 0, theirs or 0, 0 if METRICS[name].unit == "amount" else 1) or 1
    return [
        TableCell(format_figure(name, value), who, bar=max(0, value or 0) / top)
        for who, value in (("Model", ours), (rival, theirs))
    ]


def _saving(money: Money, policy: Policy, report: ReportData) -> Tile:
    saving, is_today = policy.saving.value or 0.0, policy.kind == "incumbent"
    likely = f" (likely {interval('cost', policy.saving)})" if saving >= 0 else ""
    if report.flagged_over_capacity:
        likely += f", at the capacity of {number(100 * (report.brief.evaluation.capacity or 1))}%"
    if (wider := policy.saving_on_all_rows) and (wider.low or 0) > 0:
        likely += f". On all rows it saves {number(wider.value)} (likely {interval('cost', wider)})"
    rival = "Today" if is_today else "Best without it"
    return Tile(
        f"Cost {'saved' if saving >= 0 else 'added'}{' against today' if is_today else ''}",
        percent(abs(saving) / policy.cost) if policy.cost else number(abs(saving)),
        f"{number(abs(saving))} per 1,000 cases{likely}. {rival}: {way_of(policy)}.",
        _beside("cost", money.cost.value, "Today" if is_today else "No model", policy.cost),
    )


def way_of(policy: Policy) -> str:
    """Its name as it stands inside a sentence."""
    return short(policy.name[0].lower() + policy.name[1:], 60)


def _against_today(today: Incumbent, result: RunResult) -> Tile:
    lead, name = today.lead.value, today.metric
    return Tile(
        f"Lead over {short(today.column, 30)}",
        f"{'+' if lead and lead > 0 else ''}{format_figure(name, lead)}",
        f"In {metric_in_text(name)}, on the same cases (likely {interval(name, today.lead)}).",
        _beside(name, result.holdout[name].value, "Today", today.figure.value),
    )


def _top(top: TopOfList, report: ReportData) -> Tile:
    words, size = report.wording, f"{top.size:,}" if top.size else "tenth"
    among = f"on each of {top.lists} dates" if top.lists > 1 else f"of the {top.rows:,} {words.cases}"
    if not report.kind.has_positive:
        what = short(report.aim.does if report.aim else report.result.target)
        text = f"The mean {what} in the top {size} {among}."
        return Tile(f"The top {size}", number(top.mean), text, _beside("mae", top.mean, "At random", top.at_random))
    text = f"Of the top {size} {among}, {percent(top.mean)} {words.turned_out_yes}."
    if top.size and not report.evidence.weighted:
        found, by_chance = (f"{top.size * share:,.0f}" for share in (top.mean, top.at_random))
        text = f"Of the top {size} {among}, {found} {words.turned_out_yes}, against {by_chance} picked at random."
    elif aim := report.aim:
        text = f"In the top {size} {among}, the {aim.who} {short(aim.does)} {percent(top.mean)} of the time."
    return Tile(f"The top {size}", percent(top.mean), text, _beside("precision", top.mean, "At random", top.at_random))


def _catch(report: ReportData, room_for_precision: bool) -> Iterator[Tile]:
    chosen, confusion, words = report.chosen_cut, report.result.confusion, report.wording
    if chosen is None or chosen.caught is None or confusion is None:
        return
    (_, alarms), (missed, caught) = confusion
    found = f"{caught:,} of the {caught + missed:,}"
    right = f"Of the {count(caught + alarms, 'case')} that it flagged, {caught:,}"
    if report.evidence.weighted or report.aim:  # its counts are of no real cases, or count a key on every date
        found = f"{percent(chosen.caught)} of {f'those {words.that_are_yes}' if report.aim else 'them'}"
        right = f"Of the {words.cases} that it flagged, {percent(chosen.precision)}"
    yield Tile(
        f"{words.cases.capitalize()} caught" if report.aim else f"{words.yes} cases caught",
        percent(chosen.caught),
        f"It caught {found} by flagging {percent(chosen.flagged)} of all {words.cases}.",
        _beside("recall", chosen.caught, "At random", chosen.flagged),
    )
    if chosen.precision is not None and room_for_precision:
        rate = chosen.flagged * chosen.precision + (1 - chosen.flagged) * (chosen.rate_in_rest or 0)
        beside = _beside("precision", chosen.precision, "At random", rate)
        yield Tile("Flags that are right", percent(chosen.precision), f"{right} {words.turned_out_yes}.", beside)


def _metric(name: str, report: ReportData) -> Tile:
    result = report.result
    value, baseline, metric = result.holdout[name].value, result.baseline.get(name), METRICS[name]
    figure = percent(value) if metric.unit == "share" else format_figure(name, value)
    beside = _beside(name, value, "No model", baseline)
    differs = value is not None and baseline is not None and beside[0].text != beside[1].text
    # A model cannot be blamed for a figure that nobody asked it to aim at.
    worse = differs and name in report.asked_metrics and ((value or 0) > (baseline or 0)) == metric.is_loss
    return Tile(metric.title, figure, meaning(name, result, report.wording), beside, "warn" if worse else "")
