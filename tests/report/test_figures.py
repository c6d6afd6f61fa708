import pytest

from crispflow.report import format_figure, metric_title


@pytest.mark.parametrize(
    ("name", "value", "text"),
    [
        ("roc_auc", 0.83456, "0.835"),
        ("r2", -0.0001, "0.000"),
        ("accuracy", 10 / 14, "71.4%"),
        ("recall", 0.9999, "99.99%"),
        ("misclassification", 0.0002, "0.02%"),
        ("precision", 1, "100.0%"),
        ("precision", None, "n/a"),
        ("rmse", 1234567.8, "1,234,568"),
        ("mae", 0.00012345, "0.000123"),
        ("cost", 100, "100"),
    ],
)
def test_figures_are_shown_in_their_metrics_own_form(name, value, text):
    assert format_figure(name, value) == text


def test_metrics_have_readable_titles():
    assert [metric_title(name) for name in ("roc_auc", "log_loss", "r2")] == ["ROC AUC", "Log loss", "R²"]
