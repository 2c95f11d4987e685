"""The detector, on the mel bands of sound or vibration."""

from typing import Any

import numpy as np

from tsdiscrim.alarms.detector import Detector
from tsdiscrim.alarms.faults import cut_normal_running
from tsdiscrim.alarms.frame_tracker import FrameTracker
from tsdiscrim.alarms.word_detector import WordDetector
from tsdiscrim.data.names import Names
from tsdiscrim.data.recordings import Recordings
from tsdiscrim.data.source import Source
from tsdiscrim.data.targets import Targets
from tsdiscrim.sound.mel import MelBands, log_powers
from tsdiscrim.support.question import naming
from tsdiscrim.wrappers.sound import Sound


class SoundDetector(Sound[WordDetector], Detector):
    """Raises alarms where sound or vibration departs from normal running.

    The detector inside watches the log power in each mel band, every 10 ms. Loudness counts, so
    new waves need the gain and the units of the training. Steps count samples, and an alarm's
    channel is a band.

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
        The fitted clone of `estimator`. Its channels are named for the bands' centres.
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
        normal = cut_normal_running(waves, faults) or [np.empty((1, 0))]
        bands = [log_powers(mel.powers(wave)) for (wave,) in normal]
        X = Recordings._of(bands, names=Names(mel.names), reading=waves.reading)
        with naming("In frames of sound, which come every 10 ms"):
            return self.estimator.clone().fit(X)

    def _tracker(self) -> FrameTracker:
        return FrameTracker(self._mel, self.estimator_._tracker())

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        """Return small settings for sktime's checks."""
        estimator = WordDetector(n_views=4, random_state=0)
        return [{"estimator": estimator, "rate": 200, "n_bands": n_bands} for n_bands in (2, 3)]
