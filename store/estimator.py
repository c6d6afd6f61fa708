"""What scikit-learn's tools expect of a fitted estimator. scikit-learn itself is imported only when they ask."""

import warnings
from typing import TYPE_CHECKING, Any, NoReturn, Self

import numpy as np
import pandas as pd

from ..schemas.contract import Target
from ..schemas.results import RunResult


class Estimator:
    """For scorers, `permutation_importance` and the like. Rows go in as they would to `score`, unprepared."""

    if TYPE_CHECKING:
        result: RunResult

        @property
        def target(self) -> Target: ...
        def _scores_and_warning(self, frame: pd.DataFrame) -> tuple[pd.DataFrame, str]: ...

    @property
    def classes_(self) -> np.ndarray:
        """The labels, sorted as scikit-learn sorts them. The positive class may come first."""
        if not self.target.kind.has_classes:
            raise AttributeError(f"{self.target.name} is a number, and has no classes.")
        return pd.Series(self.target.typed_labels()).sort_values().to_numpy()

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        """Each row's label, at the model's threshold, or its number. A batch that `score` rejects gives a warning.

        Examples
        --------
        >>> model.predict(applications)
        array(['good', 'bad', ...], dtype=object)
        """
        return self._scores(frame)["prediction"].to_numpy()

    def predict_proba(self, frame: pd.DataFrame) -> np.ndarray:
        """Each row's calibrated probabilities, with a column for each of `classes_`.

        Examples
        --------
        >>> pd.DataFrame(model.predict_proba(applications), columns=model.classes_)
        """
        labels = dict(zip(self.target.typed_labels(), self.target.labels, strict=True))
        titles = [f"probability_{labels[label]}" for label in self.classes_]
        return self._scores(frame).loc[:, titles].to_numpy()

    def _scores(self, frame: pd.DataFrame) -> pd.DataFrame:
        if not isinstance(frame, pd.DataFrame):
            raise TypeError(f"The model finds its inputs by name, so give a DataFrame, not {type(frame).__name__}.")
        scores, warning = self._scores_and_warning(frame)
        if warning:
            warnings.warn(warning, UserWarning, stacklevel=3)  # the line that called `predict`
        return scores

    def default_score(self, frame: pd.DataFrame, actual: Any, sample_weight: Any = None) -> float:
        """What `score(X, y)` means to scikit-learn: accuracy, or R² for a number."""
        from sklearn.metrics import accuracy_score, r2_score

        measure = self.target.kind.choose(accuracy_score, r2_score)
        return float(measure(actual, self.predict(frame), sample_weight=sample_weight))

    def fit(self, *_: Any, **__: Any) -> NoReturn:
        """scikit-learn looks for this method. To ignore a call would pass rows it has seen for cross-validation."""
        raise TypeError("A stored model cannot be fitted again. Train a new version with crispflow.run.")

    def __repr__(self) -> str:
        return f"<{self.result.name} v{self.result.version}: {self.result.description}, for {self.target.name!r}>"

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_clone__(self) -> Self:
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, RegressorTags, Tags, TargetTags

        classes = self.target.kind.has_classes
        return Tags(
            estimator_type=self.target.kind.estimator_type,
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags() if classes else None,
            regressor_tags=None if classes else RegressorTags(),
            input_tags=InputTags(allow_nan=True, categorical=True, string=True),
        )
