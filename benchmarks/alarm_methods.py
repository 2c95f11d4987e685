"""The detectors that the benchmark of alarms compares. Each has `score_steps` and `alarms`."""

import numpy as np
import pandas as pd

from tsdiscrim import SoundDetector, WordDetector
from tsdiscrim.alarms.findings import CALM_STEPS
from tsdiscrim.alarms.loudness import measure_loudness
from tsdiscrim.sound.mel import MelBands

N_BANDS = 16


def as_channels(x):
    return np.atleast_2d(x.to_numpy().T if isinstance(x, pd.DataFrame) else x)


class Peer:
    """Scores each step alone. For sound, a step is a frame of the same bands as ours."""

    def __init__(self, rate=None):
        self.mel = rate and MelBands(rate, N_BANDS)

    def read(self, x):
        return measure_loudness(self.mel, np.ravel(x)) if self.mel else as_channels(x)

    def fit(self, recordings):
        self.learn(np.hstack([self.read(x) for x in recordings]))
        return self

    def score_steps(self, x):
        return np.nan_to_num(self.score(self.read(x)))

    def alarms(self, x):
        """Join the steps over 1 as our alarms are joined."""
        steps = np.flatnonzero(self.score_steps(x) > 1)
        is_first = np.diff(steps, prepend=-np.inf) > CALM_STEPS
        return pd.DataFrame({"start": steps[is_first], "stop": steps[np.roll(is_first, -1)] + 1})


class PlainLimit(Peer):
    """Each channel's least and greatest value in training, widened by a tenth of their distance."""

    def learn(self, values):
        low, high = np.nanmin(values, axis=1), np.nanmax(values, axis=1)
        self.middles, self.reaches = (low + high) / 2, (0.6 * (high - low)).clip(min=1e-12)

    def score(self, values):
        return np.fmax.reduce(np.abs(values.T - self.middles) / self.reaches, axis=1)


class Mahalanobis(Peer):
    """The distance of a step's channels from training's mean, with its greatest widened alike."""

    def learn(self, values):
        self.means, self.scales = np.nanmean(values, axis=1), np.nanstd(values, axis=1)
        self.scales[self.scales == 0] = 1e-12
        scaled = np.nan_to_num((values.T - self.means) / self.scales)
        covariance = scaled.T @ scaled / len(scaled)
        self.precision = np.linalg.inv(covariance + 0.01 * np.eye(len(values)))
        self.threshold = max(1.2 * self.distances(values).max(), 1)

    def distances(self, values):
        scaled = np.nan_to_num((values.T - self.means) / self.scales)
        return np.sqrt(np.sum(scaled @ self.precision * scaled, axis=1))

    def score(self, values):
        return self.distances(values) / self.threshold


def ours(seed):
    def make(rate=None):
        detector = WordDetector(random_state=seed)
        return SoundDetector(detector, rate=rate) if rate else detector

    return make
