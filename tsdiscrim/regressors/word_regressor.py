"""A number from a series' levels and words."""

from typing import Any

import numpy as np

from tsdiscrim.data.copies import group_copies
from tsdiscrim.data.labels import FitTargets, encode_groups, refuse_error_codes
from tsdiscrim.data.ranges import Ranges
from tsdiscrim.data.sampling import make_generator
from tsdiscrim.data.schema import Schema
from tsdiscrim.data.source import Source
from tsdiscrim.data.targets import Targets
from tsdiscrim.data.windows import WindowSource
from tsdiscrim.estimators.assessment import Assessment, complain, score_within
from tsdiscrim.explanation.explanation import Explanation
from tsdiscrim.explanation.numbers import explain_number
from tsdiscrim.fitting.guarding import fit_ranges
from tsdiscrim.fitting.intervals import UNCLIPPED
from tsdiscrim.fitting.numbers import NumberFit, fit_numbers
from tsdiscrim.regressors.regressor import Regressor
from tsdiscrim.support.checks import check_choice, check_views
from tsdiscrim.views.kernels import N_COLUMNS


class WordRegressor(Regressor):
    """Ridge regression on curves of each channel's levels, and then on the words of many views.

    A number often follows a level, which words hardly see. So the first stage draws a curve for
    each of some 40 summaries of a channel, such as its mean, its slope and its peak frequency.
    The second fits what is left, with the views, selection and solvers of `WordRidge`.
    Where a plain ridge on the points is far better, as for spectra, that is used instead.
    Predictions stay within the range of the training targets.

    Parameters
    ----------
    n_views : int, default 192
        The number of views.
    random_state : int or RandomState, optional
        Seeds the views, the sample and the order of the series.
    n_jobs : int, default 1
        The number of threads; -1 uses every core.
    verbose : bool, default False
        Whether to show progress bars.
    n_candidates : int, optional
        As for `WordRidge`.
    check_range : bool, default True
        Whether a series far outside the training data goes unanswered, as `unanswered` tells.

    Attributes
    ----------
    views_ : sequence of View
    channel_names_ : list of str, or None
    rate_ : float, or None

    See Also
    --------
    SlidingRegressor : For a number that changes along a recording.

    References
    ----------
    Lei, G'Sell, Rinaldo, Tibshirani and Wasserman, "Distribution-Free Predictive Inference for
    Regression", JASA 113, 2018: intervals from held-out errors.

    Examples
    --------
    >>> import numpy as np
    >>> from tsdiscrim import WordRegressor
    >>> sizes = np.linspace(1, 3, 40)
    >>> X = np.outer(sizes, np.sin(np.arange(60) / 3))
    >>> model = WordRegressor(random_state=0).fit(X[::2], sizes[::2])
    >>> bool(model.score(X[1::2], sizes[1::2]) > 0.99)
    True
    """

    def __init__(
        self,
        *,
        n_views: int = 192,
        random_state: Any = None,
        n_jobs: int | None = 1,
        verbose: bool = False,
        n_candidates: int | None = None,
        check_range: bool = True,
    ) -> None:
        self.n_views = n_views
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.n_candidates = n_candidates
        self.check_range = check_range
        super().__init__()

    def _train(self, source: Source, targets: Targets, groups: Any) -> None:
        n_views = check_views(self.n_views, 1, N_COLUMNS)
        check_choice("check_range", self.check_range, (False, True))
        numbers = targets.values
        if len(numbers) < 2:
            raise ValueError("A regressor needs two series or more, to hold one out.")
        refuse_error_codes(numbers)
        groups = source.groups if groups is None else groups
        groups = None if groups is None else encode_groups(groups, len(numbers))
        given = group_copies(source, FitTargets.of_numbers(numbers, groups))
        rng = make_generator(self.random_state)
        fit = fit_numbers(source, given, n_views, self.n_candidates, rng, self._workers())
        ranges = None
        if self.check_range:
            ranges = fit_ranges(source, given, lambda panel: fit.predict(panel)[:, [UNCLIPPED]])
        self._set_fit(Schema.of(source), fit, ranges)

    def _set_fit(self, schema: Schema, fit: NumberFit, ranges: Ranges | None) -> None:
        """Become the fitted regressor, be it from training or from a file."""
        self.fit_, self.ranges_, self.views_ = fit, ranges, fit.views
        self._set_schema(schema)

    def _assess(self, source: Source) -> Assessment:
        fit = self.fit_
        scores, is_outside = score_within(source, fit.predict, self.ranges_)
        is_empty = np.isnan(scores[:, UNCLIPPED])
        is_answered = ~(is_outside | is_empty)
        complaint = complain(source, self.ranges_, is_outside, is_empty, "the training mean")
        return Assessment(np.where(is_answered[:, None], scores, fit.mean), is_answered, complaint)

    def explain(self, x: Any) -> Explanation:
        """Trace the prediction for one series back to its channels, points and frequencies.

        Its `score` is the prediction, in the target's units, and its `label` is None.
        """
        return self._explain_windows(WindowSource.whole(self._open_one(x)))

    def _explain_windows(
        self, window: WindowSource, assessment: Assessment | None = None
    ) -> Explanation:
        """Explain one window of a series, at its place in that series."""
        assessment = assessment or self._assess(window).warn()
        number = float(assessment.scores[0, 0])
        is_answered = bool(assessment.is_answered[0])
        return explain_number(self.fit_, window, number, is_answered, self._fitted_schema())

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        """Return small settings for sktime's checks."""
        return [{"n_views": 8}, {"n_views": 20, "random_state": 1, "n_jobs": 2}]
