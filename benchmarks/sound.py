"""Spoken digits from new speakers: bands beside the raw wave, and beside MiniRocket on the bands.

Needs the `peers` extra.
"""

import time

import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier
from common import save
from recordings import digit_splits, recordings_parser

from tsdiscrim import DiscriminativeVSM, SoundClassifier, WordRidge
from tsdiscrim.sound.mel import FLOOR, MelBands, log_shares

RATE = 8000


class MiniRocketOnBands:
    """It needs one length, so the bands are stretched to it, or padded with silence."""

    def __init__(self, seed, stretches):
        self._model, self._stretches = MiniRocketClassifier(random_state=seed), stretches

    def fit(self, X, y, groups):
        lengths = MelBands(RATE, 16).count_frames(np.array([x.shape[1] for x in X]))
        self._length = int(np.median(lengths) if self._stretches else np.quantile(lengths, 0.99))
        self._model.fit(self._bands(X), y)
        return self

    def score(self, X, y):
        return self._model.score(self._bands(X), y)

    def _bands(self, X):
        mel = MelBands(RATE, 16)
        return np.array([self._to_length(log_shares(mel.powers(wave))) for (wave,) in X])

    def _to_length(self, bands):
        if self._stretches:
            places = np.linspace(0, bands.shape[1] - 1, self._length)
            return [np.interp(places, np.arange(len(band)), band) for band in bands]
        padded = np.pad(bands, [(0, 0), (0, self._length)], constant_values=np.log(FLOOR))
        return padded[:, : self._length]


MODELS = {
    "WordRidge on bands": lambda seed: SoundClassifier(WordRidge(random_state=seed), RATE),
    "WordRidge on the raw wave": lambda seed: WordRidge(random_state=seed),
    "DiscriminativeVSM on bands": lambda seed: SoundClassifier(
        DiscriminativeVSM(random_state=seed), RATE
    ),
    "MiniRocket on bands, padded": lambda seed: MiniRocketOnBands(seed, stretches=False),
    "MiniRocket on bands, stretched": lambda seed: MiniRocketOnBands(seed, stretches=True),
}


def measure(splits):
    for name, make in MODELS.items():
        train, test = splits[0]
        make(0).fit(*train).score(*test)  # compiles
        for seed in range(3):
            started = time.perf_counter()
            accuracy = np.mean([make(seed).fit(*train).score(*test) for train, test in splits])
            seconds = time.perf_counter() - started
            yield {"model": name, "seed": seed, "accuracy": accuracy, "seconds": seconds}


if __name__ == "__main__":
    folder = recordings_parser(__doc__).parse_args().recordings
    print(save(measure(list(digit_splits(folder))), "sound"))
