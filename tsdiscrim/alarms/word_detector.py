"""Alarms from rare words and limits."""

from collections.abc import Mapping
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from tsdiscrim.alarms.baseline import Baseline
from tsdiscrim.alarms.detector import Detector
from tsdiscrim.alarms.faults import cut_normal_running, read_faults
from tsdiscrim.alarms.learning import fit_baseline, widen_baseline
from tsdiscrim.alarms.monitor import Monitor
from tsdiscrim.alarms.reasons import Wording, word_for_sensors
from tsdiscrim.alarms.summary import tabulate_limits
from tsdiscrim.alarms.user_limits import UserLimits
from tsdiscrim.data.sampling import make_generator
from tsdiscrim.data.schema import Schema
from tsdiscrim.data.source import Source
from tsdiscrim.data.targets import Targets
from tsdiscrim.support.checks import check_integer

_MOST_VIEWS = 256


class WordDetector(Detector):
    """Raises alarms where a recording departs from normal running, which is all that it learns.

    It watches each channel's level, whether it is dead or missing, how much it swings, whether it
    keeps in step with the others and with the week, and how rare its words are. There is no
    window, period or threshold to set.

    Parameters
    ----------
    sensitivity : float, default 1
        Above 1, fewer faults are missed and more alarms are false; below 1, the reverse.
    limits : dict, optional
        For some channels, by name or number, ``(low, high)`` in their units. One reading beyond
        them is an alarm. They replace the learnt limits; a side that is None keeps the learnt one.
    n_views : int, default 32
        The views for each span of steps. Many channels get more.
    background : label, optional
        The label of normal running, if `fit` gets labels. Unlabelled steps are normal too.
    random_state : int or RandomState, optional
        Seeds the views.

    Attributes
    ----------
    limits_ : DataFrame
        A row for each channel: the `low` and `high` limit on one reading, and a `note` on what
        was set aside or is not watched.
    delay_ : int
        The most time steps by which a stream's scores lag its samples.
    channel_names_ : list of str, or None
    rate_ : float, or None

    See Also
    --------
    SlidingClassifier : Names faults, given labelled examples of them.

    References
    ----------
    Keogh, Lin and Fu, "HOT SAX", ICDM 2005: rare words as the likeliest discords.

    Examples
    --------
    >>> import numpy as np
    >>> from tsdiscrim import WordDetector
    >>> x = np.sin(np.arange(6000) / 5) + np.random.default_rng(0).normal(0, 0.05, 6000)
    >>> detector = WordDetector(random_state=0).fit([x[:4000]])
    >>> x[5000:5100] = 0
    >>> detector.alarms(x[4000:]).reason.tolist()
    ['dead: flat at 0']
    """

    baseline_: Baseline

    def __init__(
        self,
        *,
        sensitivity: float = 1.0,
        limits: Mapping[Any, tuple[float | None, float | None]] | None = None,
        n_views: int = 32,
        background: Any = None,
        random_state: Any = None,
    ) -> None:
        self.sensitivity = sensitivity
        self.limits = limits
        self.n_views = n_views
        self.background = background
        self.random_state = random_state
        super().__init__()

    def _read_targets(self, y: Any, source: Source) -> Targets:
        return read_faults(y, source, self.background)

    def _train(self, source: Source, targets: Targets, groups: Any) -> None:
        self._check_sensitivity()
        n_views = check_integer("n_views", self.n_views, 1, _MOST_VIEWS)
        UserLimits.read(self.limits, source.names.channel_list or range(source.n_channels))
        schema, rng = Schema.of(source), make_generator(self.random_state)
        segments = cut_normal_running(source, targets, schema.zone)
        self._set_baseline(schema, fit_baseline(segments, n_views, rng))

    def _admit(self, source: Source, faults: Targets) -> None:
        segments = cut_normal_running(source, faults, self._schema.zone)
        self.baseline_ = widen_baseline(self.baseline_, segments)

    def _set_baseline(self, schema: Schema, baseline: Baseline) -> None:
        """Become the fitted detector, be it from training or from a file."""
        self.baseline_ = baseline
        self.delay_ = baseline.delay
        self._set_schema(schema)

    @property
    def _channels(self) -> Any:
        return self.channel_names_ or range(self.n_channels_)

    def _check_sensitivity(self) -> float:
        if not isinstance(self.sensitivity, Real) or not 0 < float(self.sensitivity) < np.inf:
            raise ValueError(f"sensitivity must be a number above 0, not {self.sensitivity!r}.")
        return float(self.sensitivity)

    @property
    def limits_(self) -> pd.DataFrame:
        """A row for each channel: the `low` and `high` limit on one reading, and a `note`."""
        self.check_is_fitted()
        given = UserLimits.read(self.limits, self._channels)
        return tabulate_limits(self.baseline_, given, self._check_sensitivity(), self._channels)

    def _tracker(self) -> Monitor:
        in_seconds = self._schema.rate is None or self._schema.rate.in_seconds
        return self._monitor(partial(word_for_sensors, self.baseline_.counters, in_seconds))

    def _monitor(self, wording: Wording, joins_all: bool = False) -> Monitor:
        limits, sensitivity = (
            UserLimits.read(self.limits, self._channels),
            self._check_sensitivity(),
        )
        return Monitor(self.baseline_, limits, sensitivity, self._channels, wording, joins_all)

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        """Return small settings for sktime's checks."""
        return [{"n_views": 4, "random_state": 0}, {"sensitivity": 2.0, "random_state": 1}]
