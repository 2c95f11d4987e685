"""The detector, on the mel bands of sound or vibration."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tsdiscrim.alarms.detector import Detector
from tsdiscrim.alarms.faults import cut_normal_running
from tsdiscrim.alarms.frame_tracker import FrameTracker
from tsdiscrim.alarms.loudness import OVERALL, SILENCE, measure_loudness, name_places
from tsdiscrim.alarms.reasons import DECIBELS, word_for_sound
from tsdiscrim.alarms.summary import describe_limits
from tsdiscrim.alarms.word_detector import WordDetector
from tsdiscrim.data.names import Names
from tsdiscrim.data.recordings import Recordings
from tsdiscrim.data.source import Source
from tsdiscrim.data.targets import Targets
from tsdiscrim.sound.mel import MelBands
from tsdiscrim.support.question import naming
from tsdiscrim.support.text import spell_duration
from tsdiscrim.wrappers.sound import Sound

_LEAST_ROOM = 6 / DECIBELS
"""A healthy machine knocks now and then. A smaller change counts once it has lasted a while."""


class SoundDetector(Sound[WordDetector], Detector):
    """Raises alarms where sound or vibration departs from normal running.

    The detector inside watches the log power in each mel band and overall, every 10 ms. Loudness
    counts, so new waves need the gain and the units of the training. Steps count samples. One fault
    is one alarm, whose channel is the band that shows it best.

    Parameters
    ----------
    estimator : WordDetector
        What watches the bands. It holds the seed, the sensitivity and the background.
    rate : float, optional
        The sampling rate in Hz; by default the commonest of X. Waves that know another rate are
        resampled to it, and plain arrays are taken to have it.
    n_bands : int, default 16
        The number of bands, from 50 Hz to half the rate.

    Attributes
    ----------
    estimator_ : WordDetector
        The fitted clone of `estimator`. Its channels are named for the bands' centres, and
        the last is "overall".
    delay_ : int
        The most samples by which a stream's scores lag.

    Examples
    --------
    >>> import numpy as np
    >>> from tsdiscrim import SoundDetector, WordDetector
    >>> hiss = np.random.default_rng(0).normal(size=120_000)
    >>> detector = SoundDetector(WordDetector(random_state=0), rate=8000).fit([hiss[:80_000]])
    >>> hiss[100_000:] += 3 * np.sin(np.arange(20_000))
    >>> len(detector.alarms(hiss[80_000:]))
    1
    """

    _wraps = (WordDetector,)
    _wraps_in_words = "a WordDetector"
    _wrapping_advice = ""
    _n_other_channels = 1

    def _wrap(self, fitted: WordDetector, rate: float | None = None) -> None:
        super()._wrap(fitted, rate)
        self.delay_ = fitted.delay_ * self._mel.hop + self._mel.frame

    def _prepare(self, X: Any) -> Any:
        if isinstance(X, np.ndarray) and X.ndim == 2 and X.shape[1] >= len(X) > 2:
            raise ValueError(
                f"X has the shape {X.shape}. If its rows are clips, pass list(X); if they are the "
                "channels of one sound, pass [X]."
            )
        return super()._prepare(Detector._prepare(self, X))

    def _fit_bands(self, waves: Source, mel: MelBands, faults: Targets, _: Any) -> WordDetector:
        if self.estimator.limits:
            raise ValueError(
                "limits are for the readings of sensors; the bands of sound learn theirs."
            )
        with naming("In frames of sound, which come every 10 ms"):
            fitted = self.estimator.clone().fit(_normal_bands(waves, mel, faults))
        levels = fitted.baseline_.levels
        # Silence is a dead sensor, and no level.
        is_new = np.isinf(levels.rests)
        roomy = replace(
            levels,
            rooms=levels.rooms.clip(min=_LEAST_ROOM),
            rests=np.where(is_new, SILENCE, levels.rests),
            hides_rest=levels.hides_rest | is_new,
        )
        fitted.baseline_ = replace(fitted.baseline_, levels=roomy)
        return fitted

    def _admit(self, source: Source, faults: Targets) -> None:
        self.estimator_ = self.estimator_.adapt(_normal_bands(source, self._mel, faults))

    @property
    def limits_(self) -> pd.DataFrame:
        """A row for each band: the `low` and `high` limit on one frame, in dB, and a `note`."""
        self.check_is_fitted()
        limits = self.estimator_.limits_
        return limits.assign(low=limits["low"] * DECIBELS, high=limits["high"] * DECIBELS)

    def _describe(self) -> list[str]:
        wait = spell_duration(self.delay_ / self._mel.rate)
        return [
            "Each band's limits are in dB, on a frame. A row in a note is a frame, 10 ms long.",
            *describe_limits(self.limits_),
            f"A band that is too loud or quiet is reported at once; other sounds within {wait}.",
        ]

    def _tracker(self) -> FrameTracker:
        # One fault shows in many bands, and in many ways.
        wording = partial(word_for_sound, name_places(self._mel))
        return FrameTracker(self._mel, self.estimator_._monitor(wording, joins_all=True))

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        """Return small settings for sktime's checks."""
        estimator = WordDetector(n_views=4, random_state=0)
        return [{"estimator": estimator, "rate": 200, "n_bands": n_bands} for n_bands in (2, 3)]


def _normal_bands(waves: Source, mel: MelBands, faults: Targets) -> Recordings:
    """Return the log powers of each unbroken stretch of normal running."""
    normal = [segment.samples[0] for segment in cut_normal_running(waves, faults)] or [np.empty(0)]
    bands = [measure_loudness(mel, wave) for wave in normal]
    return Recordings._of(bands, names=Names((*mel.names, OVERALL)), reading=waves.reading)
