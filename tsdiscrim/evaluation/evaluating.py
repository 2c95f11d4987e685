"""The public `evaluate`."""

from typing import Any

from tsdiscrim.estimators.base import Estimator
from tsdiscrim.evaluation.planning import plan_splits
from tsdiscrim.judging.classification import judge_classifier
from tsdiscrim.judging.detection import judge_detector
from tsdiscrim.judging.regression import judge_regressor
from tsdiscrim.judging.splits import Splits

_JUDGES: dict[str, Any] = {
    "classes": judge_classifier,
    "alarms": judge_detector,
    "numbers": judge_regressor,
}


def evaluate(
    model: Any, X: Any, y: Any, *, groups: Any = None, test: Any = None, cv: Any = None
) -> Any:
    """Measure a model on series that it has not seen, as `tsdiscrim evaluate --train` does.

    Parameters
    ----------
    model : estimator of tsdiscrim
        Its clones are fitted; it stays as it is.
    X, y
        Series and their targets, as `fit` takes them.
    groups : sequence, optional
        The subject or machine of each series; by default those of X. Folds hold out whole groups.
    test : (X_test, y_test), optional
        Series to test on, in place of folds.
    cv : int or splitter, optional
        The number of folds, or a splitter of scikit-learn. By default five folds.

    Returns
    -------
    Evaluation
        For a regressor, a `RegressionEvaluation`. For a detector, an `AlarmEvaluation`;
        its `y` may be None if it has `test` data.

    Examples
    --------
    >>> from tsdiscrim import WordRidge, evaluate, load_ucr
    >>> X_train, y_train, X_test, y_test = load_ucr("GunPoint")
    >>> result = evaluate(WordRidge(random_state=0), X_train, y_train, test=(X_test, y_test))
    >>> result.interval[0] > 0.95
    True
    """
    if not isinstance(model, Estimator):
        raise ValueError(f"model must be an estimator of tsdiscrim, not {model!r}.")
    model = model.clone()
    return judge(model, plan_splits(model, X, y, groups, test, cv), type(model._core).__name__)


def judge(model: Any, splits: Splits, name: str, resample: int = 0) -> Any:
    """Fit and test a model on each split."""
    return _JUDGES[model.task](model, splits, name, resample)
