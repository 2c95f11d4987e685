"""Any of the classifiers, on the mel bands of sound."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.metaestimators import available_if

from tsdiscrim.classifiers.base import WordClassifier
from tsdiscrim.classifiers.classifier import Classifier
from tsdiscrim.classifiers.sax_vsm import SAXVSM
from tsdiscrim.classifiers.word_ridge import WordRidge
from tsdiscrim.data.source import Source
from tsdiscrim.data.targets import Targets
from tsdiscrim.explanation.sound import SoundExplanation
from tsdiscrim.wrappers.sound import Sound


class SoundClassifier(Sound[WordClassifier], Classifier):
    """Classifies waves by how their power moves through mel bands, as speech needs.

    A wave is cut into Hann frames of 25 ms, every 10 ms. Each band is a channel, with the values
    ln(power / the wave's peak power + 1e-6), so loudness plays no part. Waves may be integers or
    floats of any lengths, and several channels are averaged. A clip's quiet ends are left out.
    Silence, and a wave shorter than a frame, get the class priors. Inside a `SlidingClassifier`,
    window and step are in samples.

    Parameters
    ----------
    estimator : WordRidge, DiscriminativeVSM, SAXVSM or VLWEA
        What classifies the bands. It holds the seed, the threads and the class weights.
    rate : float, optional
        The sampling rate in Hz; by default the commonest of X. Waves that know another rate are
        resampled to it, and plain arrays are taken to have it.
    n_bands : int, default 16
        The number of bands, from 50 Hz to half the rate.

    Attributes
    ----------
    estimator_ : classifier
        The fitted clone of `estimator`. Its channels are named for the bands' centres.

    See Also
    --------
    SlidingClassifier : Finds sounds in a long recording, or live.

    References
    ----------
    Davis and Mermelstein, "Comparison of Parametric Representations for Monosyllabic Word
    Recognition in Continuously Spoken Sentences", IEEE Transactions on ASSP 28(4), 1980.

    Examples
    --------
    >>> import numpy as np
    >>> from tsdiscrim import SoundClassifier, WordRidge
    >>> seconds = np.arange(4000) / 8000
    >>> rising = [np.sin(pitch * seconds**2) for pitch in range(8000, 16000, 1000)]
    >>> falling = [wave[::-1] for wave in rising]
    >>> model = SoundClassifier(WordRidge(random_state=0), rate=8000)
    >>> model = model.fit(rising + falling, ["up"] * 8 + ["down"] * 8)
    >>> model.predict([0.01 * np.sin(12500 * seconds**2)]).tolist()
    ['up']
    """

    _wraps = (WordClassifier,)
    _wraps_in_words = "WordRidge, DiscriminativeVSM, SAXVSM or VLWEA"

    def _adapted(self, source: Source, targets: Targets) -> Self:
        adapted = self.clone()
        adapted._wrap(self.estimator_._adapted(self._bands(source), targets), self._mel.rate)
        return adapted

    @available_if(lambda self: hasattr(self.estimator, "novelty"))
    def novelty(self, X: Any) -> np.ndarray:
        """Return for each wave the share of held-out training waves that look more usual."""
        bands = self._bands(X)
        return self.estimator_.novelty(bands)

    def channel_importance(self, X: Any) -> pd.Series:
        """Return each band's share in the evidence for the predictions of X. They sum to 1."""
        bands = self._bands(X)
        return self.estimator_.channel_importance(bands)

    def explain(self, x: Any, label: Any = None, versus: Any = None) -> SoundExplanation:
        """Trace one class's score for one wave back to its bands and frames.

        `label` and `versus` are as for the other classifiers.
        """
        return self._explain_clip(x, label, versus)

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        """Return small settings for sktime's checks."""
        return [
            {"estimator": WordRidge(8, random_state=0), "rate": 200, "n_bands": 2},
            {"estimator": SAXVSM(3, 2, 3), "rate": 200, "n_bands": 3},
        ]
