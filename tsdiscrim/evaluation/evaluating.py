"""The public `evaluate`."""

from typing import Any

from tsdiscrim.evaluation.planning import plan_splits
from tsdiscrim.peers.peers import Peer, as_model
from tsdiscrim.tasks.table import task_of


def evaluate(
    model: Any, X: Any, y: Any, *, groups: Any = None, test: Any = None, cv: Any = None
) -> Any:
    """Measure a model on series that it has not seen, as `tsdiscrim evaluate --train` does.

    Parameters
    ----------
    model : estimator
        One of tsdiscrim, or any classifier or regressor of scikit-learn, sktime or aeon.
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
    judged = as_model(model)
    splits = plan_splits(judged, X, y, groups, test, cv)
    name = type(model if isinstance(judged, Peer) else judged._core).__name__
    return task_of(judged).judge(judged, splits, name, 0)
