"""Each metric explained in the table's own labels."""

import re

from ..schemas.results import RunResult
from .figures import metric_in_text, number, percent, quoted, short

# A name in quotes or brackets is the user's, whatever it looks like.
METRIC_NAME = re.compile(r"(?<![\w'(])(roc_auc|balanced_accuracy|average_precision|log_loss|r2|rmse|mae)(?![\w')])")
COMMAND = re.compile(r"`(crispflow [^`]*)`")
EVERY_TASK = {
    "accuracy": "{share} of all cases got the right class.",
    "misclassification": "{share} of all cases got the wrong class.",
    "brier": "The mean squared error of the probabilities. Lower is better, and 0 is perfect.",
    "log_loss": "The penalty for being sure and wrong. Lower is better, and 0 is perfect.",
    "cost": "What a case costs on average, at the brief's costs. Lower is better.",
    "r2": "The model accounts for {share} of the variation in {target}.",
    "rmse": "The typical error in {target}, with large errors counting more. Lower is better.",
    "mae": "On average a prediction of {target} is off by {amount}.",
}
TWO_CLASSES = {
    "roc_auc": "It ranks {yes} cases above {no} ones {share} of the time.",
    "balanced_accuracy": "The mean of the shares of {yes} and of {no} cases that it got right.",
    "precision": "{share} of the cases that it called {yes} were {yes}.",
    "recall": "It caught {share} of the {yes} cases. Also called sensitivity.",
    "specificity": "It cleared {share} of the {no} cases.",
    "npv": "{share} of the cases that it called {no} were {no}.",
    "f1": "Precision and recall for {yes} in one figure, from 0 to 1.",
    "average_precision": "The precision for {yes}, averaged over all thresholds.",
    "ks": "At the best threshold, the share of {yes} cases flagged less the share of {no} cases flagged.",
}
MANY_CLASSES = {
    "roc_auc": "It ranks a case of a class above a case of another {share} of the time.",
    "balanced_accuracy": "It got {share} of a class's cases right, on average over the classes.",
    "precision": "When it named a class it was right {share} of the time, on average over the classes.",
    "recall": "It found {share} of a class's cases, on average over the classes.",
    "specificity": "It kept {share} of the other cases out of a class, on average over the classes.",
    "npv": "When it ruled a class out it was right {share} of the time, on average over the classes.",
    "f1": "Precision and recall in one figure from 0 to 1, on average over the classes.",
}


def meaning(name: str, result: RunResult) -> str:
    value = result.holdout[name].value
    if value is None:
        return "It cannot be measured on these cases."
    if name == "r2" and value <= 0:
        return f"The model accounts for none of the variation in {short(result.target)}."
    sentences = EVERY_TASK | (TWO_CLASSES if result.task == "binary" else MANY_CLASSES)
    no, yes = map(quoted, result.labels if result.task == "binary" else ("", ""))
    words = {"share": percent(value), "amount": number(value), "target": short(result.target), "yes": yes, "no": no}
    return sentences.get(name, "").format(**words)


def baseline_meaning(result: RunResult) -> str:
    if result.confusion is None:
        return f"The baseline ignores the inputs and predicts the mean of {short(result.target)} for every case."
    same = "The baseline ignores the inputs and gives every case the same answer"
    if result.money is None:
        return f"{same}."
    # The cheapest answer is often the rare class, against which any accuracy looks good.
    commonest = percent(max(map(sum, result.confusion)) / result.rows.holdout, 1)
    return f"{same}, the cheapest allowed. Always naming the commonest class would be right {commonest} of the time."


def with_titles(sentence: str) -> str:
    """A sentence of the lifecycle, with metrics and commands as the rest of the report writes them."""
    return COMMAND.sub(r"“\1”", METRIC_NAME.sub(lambda match: metric_in_text(match[0]), sentence))
