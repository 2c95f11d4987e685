"""Waves as mel bands, for any task."""

from dataclasses import replace
from typing import Any

import numpy as np

from tsdiscrim.data.names import Names
from tsdiscrim.data.panel import check_values
from tsdiscrim.data.rates import Rate
from tsdiscrim.data.source import Source
from tsdiscrim.data.targets import Targets
from tsdiscrim.data.windows import WindowSource
from tsdiscrim.estimators.assessment import Assessment
from tsdiscrim.explanation.sound import SoundExplanation
from tsdiscrim.sound.bands import BandSource, BandWindows
from tsdiscrim.sound.mel import DEFAULT_BANDS, MelBands, find_sound, log_shares
from tsdiscrim.sound.waves import as_waves
from tsdiscrim.support.threads import Workers
from tsdiscrim.wrappers.wrapper import Inner, Wrapper


class Sound(Wrapper[Inner]):
    """Brings waves to one channel and one rate, and gives its estimator their bands."""

    _is_for_sound = True
    _n_other_channels = 0
    """Of the estimator inside, beside the bands."""
    _wrapping_advice = "To slide, put the model for sound inside the sliding one."

    def __init__(
        self, estimator: Inner, rate: float | None = None, n_bands: int = DEFAULT_BANDS
    ) -> None:
        self.estimator = estimator
        self.rate = rate
        self.n_bands = n_bands
        super().__init__()

    def _prepare(self, X: Any) -> Any:
        return as_waves(X, self.rate_ if self.is_fitted else self.rate)

    def _read_targets(self, y: Any, source: Source) -> Targets:
        return self._core._read_targets(y, source)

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
        self._wrap(self._fit_bands(source, mel, targets, groups), rate)

    def _fit_bands(self, waves: Source, mel: MelBands, targets: Targets, groups: Any) -> Inner:
        return self.estimator.clone().fit(BandSource(waves, mel, self._workers()), targets, groups)

    def _wrap(self, fitted: Inner, rate: float | None = None) -> None:
        self._mel = MelBands.checked(rate or self.rate, self.n_bands)
        if fitted.n_channels_ != self._mel.n_bands + self._n_other_channels:
            raise ValueError(f"it has {fitted.n_channels_} channels for {self.n_bands} bands")
        super()._wrap(fitted)
        of_waves = Rate(1 / self._mel.rate)
        self._set_schema(replace(self._schema, n_channels=1, names=Names(), rate=of_waves))

    def _bands(self, X: Any) -> BandSource:
        """Return the bands of some waves or windows, each relative to its peak."""
        return BandSource(self._open(X), self._mel, self._workers())

    def _assess(self, source: Source) -> Assessment:
        return self.estimator_._assess(self._bands(source))

    def _explain_clip(self, x: Any, *options: Any) -> SoundExplanation:
        """Explain one wave without its quiet ends, on the spectrogram of all of it."""
        whole, mel = WindowSource.whole(self._open_one(x)), self._mel
        check_values(whole.recordings[0], 0)
        powers = mel.powers(whole.recordings[0][0])
        sound = find_sound(powers)
        start = sound.start * mel.hop
        stop = min((sound.stop - 1) * mel.hop + mel.frame, whole.lengths[0])
        window = WindowSource(
            whole.recordings, whole.owners, np.array([start]), np.array([stop - start]), Workers()
        )
        found = self._explain_windows(window, *options)
        return replace(found, series=log_shares(powers), stretch=(0, powers.shape[1]))

    def _explain_windows(self, windows: WindowSource, *options: Any) -> SoundExplanation:
        """Explain some windows of one wave, at their places in that wave's spectrogram."""
        found = self.estimator_._explain_windows(BandWindows(windows, self._mel), *options)
        return SoundExplanation._of_bands(found, self._mel)
