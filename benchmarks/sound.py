"""Spoken digits from new speakers: bands beside the raw wave, and beside MiniRocket on the bands.

Needs the `peers` extra.
"""

import time

import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier
from common import save
from recordings import digit_splits, recordings_parser

from tsdiscrim import DiscriminativeVSM, SoundClassifier, WordRidge
from tsdiscrim.sound.mel import FLOOR, MelBands, find_sound, log_shares

RATE = 8000


def bands_of(X):
    powers = map(MelBands.checked(RATE, 16).powers, (wave for (wave,) in X))
    return [log_shares(own[:, find_sound(own)]) for own in powers]


class MiniRocketOnBands:
    """It needs one length, so the bands are stretched to it, or padded with silence."""

    def __init__(self, seed, stretches):
        self._model = MiniRocketClassifier(random_state=seed)
        self._stretches = stretches

    def fit(self, X, y, groups):
        bands = bands_of(X)
        lengths = [own.shape[1] for own in bands]
        self._length = int(np.median(lengths) if self._stretches else np.quantile(lengths, 0.99))
        self._model.fit(np.array(list(map(self._to_length, bands))), y)
        return self

    def score(self, X, y):
        return self._model.score(np.array(list(map(self._to_length, bands_of(X)))), y)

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
