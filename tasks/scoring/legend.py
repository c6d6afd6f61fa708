"""How a workbook shows scores, and what it tells a colleague who has never seen crispflow."""

from collections.abc import Collection, Iterator, Sequence
from datetime import date

from ...report.figures import class_name, format_figure, metric_title, number, percent
from ...schemas.building import AS_OF, Measured
from ...store.model import MOST_REASONS, StoredModel
from ...tables.workbook_output import Presentation

SHEET = "Scores"


def presentation_of(model: StoredModel, titles: Sequence[str], numbers: Collection[str], batch: str) -> Presentation:
    target = model.target
    formats: dict[str, str] = {f"probability_{label}": "0.0%" for label in target.labels}
    if not target.kind.has_classes:
        # Digits that are far smaller than the model's error would only be noise.
        places = len(number(model.result.holdout["mae"].value or 1).partition(".")[2])
        formats = dict.fromkeys(("prediction", "low", "high"), f"#,##0.{'0' * places}".rstrip("."))
    meanings = _meanings(model)
    columns = [(title, meanings.get(title, "Copied from the batch.")) for title in titles]
    return Presentation(SHEET, numbers, formats, [*_about(model, batch), ("", ""), *columns])


def _about(model: StoredModel, batch: str) -> Iterator[tuple[str, str]]:
    result, metric = model.result, model.result.metric
    if model.brief.objective:
        yield "Objective", model.brief.objective
    if isinstance(outcome := model.contract.by_name()[model.target.name].built, Measured):
        coding = "" if outcome.aim.is_number else f" {model.target.name} = 1 means yes."
        yield "Predicts", f"{str(outcome.aim)[0].upper()}{str(outcome.aim)[1:]}.{coding}"
    yield "Scored", f"{batch}, on {date.today()}."
    yield "Model", f"{result.name}, version {result.version}: {result.description}. Its decision was {result.decision}."
    figure = f"{metric_title(metric)} {format_figure(metric, result.holdout[metric].value)}"
    yield "Tested", f"{figure} on {result.rows.holdout:,} cases that it had never seen. Single cases can be wrong."
    if result.life:
        yield "Retrain by", str(result.life.retrain_by)


def _meanings(model: StoredModel) -> dict[str, str]:
    target, result, settings = model.target, model.result, model.brief.evaluation
    prediction = f"The predicted {target.name}."
    if target.positive and result.threshold is not None and not settings.costs_by_row:
        prediction += f" It is {target.positive} from a chance of {percent(result.threshold, 1)}."
    bounds = f"The outcome should lie between low and high in {percent(settings.interval)} of cases."
    limits = ", ".join(f"{grade} up to {percent(limit, 1)}" for grade, limit in (settings.grades or {}).items())
    reason = "What moves this row's answer most. It describes the model, and not a cause."
    return {
        "rank": "The row's place in the list, with the highest score at 1.",
        "row": "The row's number in the batch, from 1.",
        AS_OF: "The date as of which the row was scored. Only earlier events count.",
        "prediction": prediction,
        **{f"probability_{label}": f"The chance of {class_name(target.name, label)}." for label in target.labels},
        "points": "The sum of the row's points on the card. More points mean less risk.",
        "grade": f"By the chance of {class_name(target.name, target.positive)}: {limits}.",
        "low": bounds,
        "high": bounds,
        **{f"reason_{place}": "The next reason." if place > 1 else reason for place in range(1, MOST_REASONS + 1)},
        "warnings": "What is odd about the row, such as a blank or a new value. Trust its score less.",
        "model_version": "The version of the model that scored it.",
    }
