"""The fairness audit: how the answers and the mistakes fall on each group, and which inputs stand in for one."""

from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import replace
from functools import partial

from ...schemas.contract import Target
from ...schemas.fairness import LEAST_GROUP_ROWS, Audit, GroupFigures
from ...schemas.record import Estimate
from ..blocks import MOST_ROWS, Block, Bullets, Card, Details, Heading, TableBlock, TableCell, Text, folded
from ..figures import class_name, decimal, listed, number, percent, short
from ..report_data import ReportData
from . import Phase, section

LOW_RATIO = 0.8  # the usual rule of thumb, which only decides what is marked
MISJUDGED = 0.1  # of a group's mean prediction


@section(Phase.EVALUATION, 70)
def fairness(report: ReportData) -> Iterator[Block]:
    if (audit := report.result.audit) is None:
        return
    yield Heading("Fairness")
    yield Text("These figures come from all rows: the holdout, and the other rows as cross-validation answered them.")
    yield from describe_groups(audit, report.result.fairness, report.target)
    if not audit.stand_ins:
        yield Text("No single input stands in for an audited column. Several together still may.")
        return
    rows = [
        [short(found.input), short(found.column), short(found.group, 40), decimal(found.roc_auc, 2)]
        for found in audit.stand_ins
    ]
    text = "A group can be told from these inputs, so through them a model can treat it differently."
    yield Text(f"{text} A ROC AUC of 0.5 is chance, and 1 is certainty.", "Stand-ins.")
    yield from folded(TableBlock(["Input", "Stands in for", "Group told best", "ROC AUC"], rows, "lll"), "stand-ins")


def describe_groups(audit: Audit, groups: Sequence[GroupFigures], target: Target) -> Iterator[Block]:
    if audit.favourable is not None:
        yield Text(
            f"The favourable answer is {class_name(target.name, audit.favourable)}. A group's impact ratio is how "
            f"often it gets that answer, over how often the best-placed group does. That group may be ahead by "
            "luck, so the pooled ratio compares with all the groups that chance cannot tell from it. A criterion is "
            f"judged on the pooled ratio, and one under {LOW_RATIO} is marked."
        )
    elif target.kind.has_classes:
        yield Text("For impact ratios, name the favourable class in data.favourable.")
    titles: set[str] = set()
    for column in audit.columns[:MOST_ROWS]:
        if ours := [group for group in groups if group.column == column]:
            use = "never an input" if column in audit.protected else "audited for its name"
            table = _table(ours, target)
            titles.update(table.header)
            yield Card(f"By {short(column)} ({use})", [table])
    yield _definitions(titles, target)
    yield Text(
        f"Small print gives the 95% interval. A group of under {LEAST_GROUP_ROWS} rows is too few to judge. These "
        "figures show differences, not their causes, and do not say whether the model complies with any law.",
        tone="quiet",
    )


def _definitions(titles: Set[str], target: Target) -> Details:
    no, yes = (class_name(target.name, label) for label in (target.labels if target.positive else ("", "")))
    about = f"chance of {yes}" if target.positive else "prediction"
    meanings = {
        "Flagged": f"the share of the group that the model calls {yes}.",
        "Favoured": "the share of the group that gets the favourable answer.",
        "Impact ratio": "how often the group gets the favourable answer, over how often the best-placed group does.",
        "Pooled ratio": "the same, against all the groups that chance cannot tell from the best-placed one.",
        "Wrong": "the share of the group that is given the wrong class.",
        "Mean error": "how far a prediction is from the outcome, on average.",
        "False alarm rate": f"the share of the group's {no} cases that are flagged.",
        "Miss rate": f"the share of the group's {yes} cases that are not flagged.",
        "Predicted": f"the group's mean {about}.",
        "Actual less predicted": (
            "above 0, the model puts the group too low. It is marked as misjudged when the whole interval is off by "
            f"over {percent(MISJUDGED)} of the prediction."
        ),
    }
    items = [Text(meaning, f"{title}:") for title, meaning in meanings.items() if title in titles]
    return Details("What the columns mean", [Bullets(items)])


def fairness_risks(report: ReportData) -> Iterator[Text]:
    """For the first screen."""
    if (audit := report.result.audit) is None:
        return
    if read := [short(name, 40) for name in audit.unasked if name in report.result.inputs]:
        text = "If it may not be used, name it in data.protected. Part 5 has the audit."
        yield Text(text, f"It reads {listed(read)}.", "warn")
    # A column that the brief did not ask about comes up only where its ratio is clearly low.
    noted = (
        group
        for group in report.result.fairness
        if group.column in audit.protected or (group.pooled_ratio.high or 1) < LOW_RATIO
    )
    if low := [group for group in noted if _is_low(group)]:
        group = min(low, key=lambda group: group.pooled_ratio.value or 0)
        ratio = _cell(group.pooled_ratio, partial(decimal, places=2))
        lead = f"Groups {'fare' if (group.impact_ratio_at_best or 1) < 1 else 'may fare'} differently."
        where = f"Where {short(group.column, 40)} is {short(group.group, 40)}"
        yield Text(f"{where}, the impact ratio is {ratio.text} (likely {ratio.note}).", lead, "warn")
    for group in [
        group for group in report.result.fairness if group.column in audit.protected and _is_misjudged(group)
    ][:1]:
        unit = _share if report.kind.has_classes else number
        where = f"Where {short(group.column, 40)} is {short(group.group, 40)}"
        text = f"{where}, it predicts {unit(group.predicted)} on average, and the outcome is {unit(group.actual)}."
        yield Text(text, "It misjudges a group.", "warn")
    if found := [found for found in audit.stand_ins if found.column in audit.protected]:
        pairs = [f"{short(stand_in.input, 40)} for {short(stand_in.column, 40)}" for stand_in in found]
        yield Text(f"{listed(pairs, 3)}.", "Inputs that stand in:", "warn")


def _is_misjudged(group: GroupFigures) -> bool:
    low, high = group.calibration.low or 0, group.calibration.high or 0
    return group.judged and max(low, -high) > MISJUDGED * abs(group.predicted or 0)


def _is_low(group: GroupFigures) -> bool:
    return group.pooled_ratio.value is not None and group.pooled_ratio.value < LOW_RATIO


def _table(groups: Sequence[GroupFigures], target: Target) -> TableBlock:
    unit, error = (_share, "Wrong") if target.kind.has_classes else (number, "Mean error")
    columns: list[tuple[str, list[Estimate], Callable[[float | None], str]]] = [
        ("Flagged", [group.flagged for group in groups], unit),
        ("Favoured", [group.favoured for group in groups], unit),
        ("Impact ratio", [group.impact_ratio for group in groups], partial(decimal, places=2)),
        ("Pooled ratio", [group.pooled_ratio for group in groups], partial(decimal, places=2)),
        (error, [group.error for group in groups], unit),
        ("False alarm rate", [group.false_positive_rate for group in groups], unit),
        ("Miss rate", [group.false_negative_rate for group in groups], unit),
        ("Predicted", [Estimate(value=group.predicted) for group in groups], unit),
        ("Actual less predicted", [group.calibration for group in groups], unit),
    ]
    if target.kind.has_positive:  # the other columns imply these
        del columns[4], columns[1]
    columns = [column for column in columns if any(found.value is not None for found in column[1])]
    rows = []
    for place, group in enumerate(groups):
        name = TableCell(
            short(group.group, 40), "" if group.judged else "too few to judge", "warn" if _is_low(group) else ""
        )
        cells = [_cell(figures[place], text) for _, figures, text in columns]
        if _is_misjudged(group):
            name, cells[-1] = replace(name, note="misjudged", tone="warn"), replace(cells[-1], tone="warn")
        rows.append([name, f"{group.rows:,}", *cells])
    return TableBlock(["Group", "Rows", *(title for title, *_ in columns)], rows, style="stack")


def _share(value: float | None) -> str:
    return percent(None if value is None else round(value, 3), 1)


def _cell(found: Estimate, text: Callable[[float | None], str]) -> TableCell:
    span = f"{text(found.low)} to {text(found.high)}" if found.low != found.high else ""
    return TableCell("" if found.value is None else text(found.value), span)
