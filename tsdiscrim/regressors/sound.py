"""The regressor, on the mel bands of sound."""

from typing import Any

from tsdiscrim.explanation.sound import SoundExplanation
from tsdiscrim.regressors.regressor import Regressor
from tsdiscrim.regressors.word_regressor import WordRegressor
from tsdiscrim.wrappers.sound import Sound


class SoundRegressor(Sound[WordRegressor], Regressor):
    """Predicts a number, such as a motor's speed, from how a wave's power moves through mel bands.

    The waves and their bands are those of `SoundClassifier`, so loudness plays no part. Inside a
    `SlidingRegressor`, window and step are in samples.

    Parameters
    ----------
    estimator : WordRegressor
        What reads the bands. It holds the seed and the threads.
    rate : float, optional
        The sampling rate in Hz; by default the commonest of X. Waves that know another rate are
        resampled to it, and plain arrays are taken to have it.
    n_bands : int, default 16
        The number of bands, from 50 Hz to half the rate.

    Attributes
    ----------
    estimator_ : WordRegressor
        The fitted clone of `estimator`. Its channels are named for the bands' centres.

    Examples
    --------
    >>> import numpy as np
    >>> from tsdiscrim import SoundRegressor, WordRegressor
    >>> hertz = np.linspace(500, 2000, 60)
    >>> hums = np.sin(2 * np.pi * np.outer(hertz, np.arange(2000) / 8000))
    >>> model = SoundRegressor(WordRegressor(random_state=0), rate=8000).fit(hums[::2], hertz[::2])
    >>> bool(model.score(hums[1::2], hertz[1::2]) > 0.95)
    True
    """

    _wraps = (WordRegressor,)
    _wraps_in_words = "a WordRegressor"

    def explain(self, x: Any) -> SoundExplanation:
        """Trace the prediction for one wave back to its bands and frames."""
        return self._explain_clip(x)

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        """Return small settings for sktime's checks."""
        estimator = WordRegressor(n_views=8, random_state=0)
        return [{"estimator": estimator, "rate": 200, "n_bands": n_bands} for n_bands in (2, 3)]
