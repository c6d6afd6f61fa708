"""Each metric explained in the table's own labels."""

from ..measures.metrics import METRICS
from ..schemas.results import RunResult
from .figures import number, percent, quoted, short


def meaning(name: str, result: RunResult) -> str:
    value = result.holdout[name].value
    if value is None:
        return "It cannot be measured on these cases."
    if name == "r2" and value <= 0:
        return f"The model accounts for none of the variation in {short(result.target)}."
    sentence = (result.task == "multiclass" and METRICS[name].meaning_of_many) or METRICS[name].meaning
    no, yes = map(quoted, result.labels if result.task == "binary" else ("", ""))
    words = {"share": percent(value), "amount": number(value), "target": short(result.target), "yes": yes, "no": no}
    return sentence.format(**words)


def baseline_meaning(result: RunResult) -> str:
    if result.confusion is None:
        return f"The baseline ignores the inputs and predicts the mean of {short(result.target)} for every case."
    same = "The baseline ignores the inputs and gives every case the same answer"
    if result.money is None:
        return f"{same}."
    # The cheapest answer is often the rare class, against which any accuracy looks good.
    commonest = percent(max(map(sum, result.confusion)) / result.rows.holdout, 1)
    return f"{same}, the cheapest allowed. Always naming the commonest class would be right {commonest} of the time."
