"""What model files, evaluation and the commands may ask of any model.

sktime has no type annotations, so mypy would let any attribute of an estimator pass. It checks
these.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol, Self

import pandas as pd

from tsdiscrim.data.schema import Schema
from tsdiscrim.data.source import Source
from tsdiscrim.data.targets import Targets
from tsdiscrim.explanation.explanation import Explanation
from tsdiscrim.judging.report import Report
from tsdiscrim.streaming.stream import Stream

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Model(Protocol):
    """An estimator of any task, with any wrappers."""

    def clone(self) -> Self:
        """Return an unfitted model with the same parameters."""

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn from series and their targets."""

    def _layers(self) -> Sequence["Model"]:
        """Return the model and those within it."""

    def _prepare(self, X: Any) -> Any:
        """Return series as they are to be opened."""

    def _read_targets(self, y: Any, source: Source) -> Targets:
        """Read a user's y."""

    def _read_training_targets(self, y: Any, source: Source) -> Targets:
        """Read the y of a whole training set."""

    def _fitted_schema(self) -> Schema:
        """Return the form of the training data, or refuse a model that is not fitted."""

    def _fitted_arguments(self) -> dict[str, Any]:
        """Return the constructor's arguments, as the fit used them."""

    def _run_with(self, n_jobs: int, verbose: bool) -> None:
        """Set the threads and the progress bars."""

    def _describe(self) -> list[str]:
        """Return some lines on what has been learnt."""

    def _tabulate(self, X: Any) -> pd.DataFrame:
        """Return a row of answers for each series. Any further parameters are its options."""


class Explainer(Model, Protocol):
    """A model that can say why. Further parameters of its method are options."""

    def explain(self, x: Any) -> Explanation:
        """Trace the answer for one series back to its points."""


class Adapter(Model, Protocol):
    """A model that can learn a few more series, without the old ones."""

    def adapt(self, X: Any, y: Any) -> Self:
        """Return a new model that has learnt them too."""

    def _describe_adaptation(self) -> list[str]:
        """Return some lines on what `adapt` has changed."""


class Follower(Model, Protocol):
    """A model that answers along a recording. Further parameters of its methods are options."""

    @property
    def _prefers_timeline(self) -> bool:
        """Whether one answer for a whole recording would hide what the model is for."""

    def _timeline(self, x: Any) -> pd.DataFrame:
        """Return the rows of answers for one recording."""

    def _live(self) -> Stream:
        """Return a stream whose rows are fit for a log."""


class Judgement(Protocol):
    """The evaluation of a model of any task."""

    def details(self, background: Sequence[Any] = ()) -> str:
        """Return its tables as text. `background` are labels that are no events."""

    def plot(self) -> "Axes":
        """Draw its main picture."""

    def _report(self) -> Report:
        """Return what its page says."""
