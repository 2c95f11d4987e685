"""Any of the classifiers, on the mel bands of sound."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.utils.metaestimators import available_if

from tsdiscrim.classifiers.base import WordClassifier
from tsdiscrim.classifiers.classifier import Classifier
from tsdiscrim.classifiers.sax_vsm import SAXVSM
from tsdiscrim.classifiers.word_ridge import WordRidge
from tsdiscrim.data.names import Names
from tsdiscrim.data.panel import check_values
from tsdiscrim.data.rates import Rate
from tsdiscrim.data.source import Source
from tsdiscrim.data.targets import Targets
from tsdiscrim.data.windows import WindowSource
from tsdiscrim.estimators.assessment import Assessment
from tsdiscrim.explanation.sound import SoundExplanation
from tsdiscrim.sound.bands import BandSource, BandWindows
from tsdiscrim.sound.mel import MelBands, find_sound, log_shares
from tsdiscrim.sound.waves import as_waves
from tsdiscrim.support.threads import Workers


class SoundClassifier(Classifier):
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

    _tags: ClassVar[dict[str, Any]] = {
        "capability:multithreading": False,
        "capability:random_state": False,
        "property:randomness": "stochastic",
    }

    _is_for_sound = True

    def __init__(
        self, estimator: WordClassifier, rate: float | None = None, n_bands: int = 16
    ) -> None:
        self.estimator = estimator
        self.rate = rate
        self.n_bands = n_bands
        super().__init__()

    def _train(self, source: Source, targets: Targets, groups: Any) -> None:
        rate = self.rate or (source.rate and source.rate.hertz)
        if rate is None:
            raise ValueError("These waves do not know their rate, so rate must be given (--rate).")
        mel = MelBands.checked(rate, self.n_bands)
        if (longest := int(source.lengths.max())) < mel.frame:
            raise ValueError(
                f"The longest wave or window has {longest} samples, but a frame of sound takes "
                f"{mel.frame} at a rate of {rate:g}."
            )
        bands = BandSource(source, mel, self._workers())
        self._set_estimator(self.estimator.clone().fit(bands, targets, groups), rate)

    def _set_estimator(self, fitted: WordClassifier, rate: float) -> None:
        """Become the fitted classifier, be it from training or from a file."""
        self._mel = MelBands.checked(rate, self.n_bands)
        if fitted.n_channels_ != self._mel.n_bands:
            raise ValueError(f"it has {fitted.n_channels_} channels for {self.n_bands} bands")
        self.estimator_ = fitted
        self._set_classes(fitted.classes_, fitted.class_sizes_)
        schema = fitted._fitted_schema()
        self._set_schema(replace(schema, n_channels=1, names=Names(), rate=Rate(1 / rate)))

    def _prepare(self, X: Any) -> Any:
        return as_waves(X, self.rate_ if self.is_fitted else self.rate)

    def _assess(self, source: Source) -> Assessment:
        return self.estimator_.assess(self.bands(source))

    def _adapted(self, source: Source, targets: Targets) -> Self:
        adapted = self.clone()
        adapted._set_estimator(
            self.estimator_._adapted(self.bands(source), targets), self._mel.rate
        )
        return adapted

    def bands(self, X: Any) -> BandSource:
        """Return what `estimator_` reads of some waves.

        :meta private:
        """
        return BandSource(self._open(X), self._mel, self._workers())

    @available_if(lambda self: hasattr(self.estimator, "novelty"))
    def novelty(self, X: Any) -> np.ndarray:
        """Return for each wave the share of held-out training waves that look more usual."""
        bands = self.bands(X)
        return self.estimator_.novelty(bands)

    def channel_importance(self, X: Any) -> pd.Series:
        """Return each band's share in the evidence for the predictions of X. They sum to 1."""
        bands = self.bands(X)
        return self.estimator_.channel_importance(bands)

    def explain(self, x: Any, label: Any = None, versus: Any = None) -> SoundExplanation:
        """Trace one class's score for one wave back to its bands and frames.

        `label` and `versus` are as for the other classifiers.
        """
        whole, mel = WindowSource.whole(self._open_one(x)), self._mel
        check_values(whole.recordings[0], 0)
        powers = mel.powers(whole.recordings[0][0])
        sound = find_sound(powers)
        start = sound.start * mel.hop
        stop = min((sound.stop - 1) * mel.hop + mel.frame, whole.lengths[0])
        window = WindowSource(
            whole.recordings, whole.owners, np.array([start]), np.array([stop - start]), Workers()
        )
        found = self._explain_windows(window, label, versus)
        return replace(found, series=log_shares(powers), stretch=(0, powers.shape[1]))

    def _explain_windows(self, windows: WindowSource, label: Any, versus: Any) -> SoundExplanation:
        """Explain the mean score of some windows of one wave, on that wave's own spectrogram."""
        found = self.estimator_._explain_windows(BandWindows(windows, self._mel), label, versus)
        return SoundExplanation._of_bands(found, self._mel)

    def _workers(self) -> Workers:
        if not isinstance(self.estimator, WordClassifier):
            raise ValueError(
                "estimator must be WordRidge, DiscriminativeVSM, SAXVSM or VLWEA, not "
                f"{self.estimator!r}. To slide, put the SoundClassifier in the SlidingClassifier."
            )
        return super()._workers()

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        """Return small settings for sktime's checks."""
        return [
            {"estimator": WordRidge(8, random_state=0), "rate": 200, "n_bands": 2},
            {"estimator": SAXVSM(3, 2, 3), "rate": 200, "n_bands": 3},
        ]
