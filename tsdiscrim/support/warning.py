"""The package's warnings, which point at the user's line."""

import inspect
import warnings

_LIBRARIES = {"tsdiscrim", "sklearn", "sktime", "skbase", "joblib", "contextlib", "functools"}


class TsdiscrimWarning(UserWarning):
    """Every warning of tsdiscrim.

    Examples
    --------
    >>> import warnings
    >>> from tsdiscrim import NamesWarning
    >>> warnings.simplefilter("error", NamesWarning)  # doctest: +SKIP
    """


class ReadingWarning(TsdiscrimWarning):
    """A file could have been read in another way, or a part of it was left out."""


class InputWarning(TsdiscrimWarning):
    """Series or labels may not be shaped, ordered or scaled as they are taken to be."""


class NamesWarning(InputWarning):
    """A model knows its channels or columns by name, and got series without names."""


class FitWarning(TsdiscrimWarning):
    """The training data allow a fit or an evaluation, but limit what it is worth."""


class PredictionWarning(TsdiscrimWarning):
    """Some predictions rest on no words, or on series unlike those in training."""


def warn(message: str, category: type[Warning]) -> None:
    """Warn at the nearest line outside this package, and outside the libraries that call it."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_back is not None:
        if frame.f_globals.get("__name__", "").partition(".")[0] not in _LIBRARIES:
            break
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
