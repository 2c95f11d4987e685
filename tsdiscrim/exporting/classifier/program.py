"""What the C runtime computes, as plain data: some views, and a linear model on their bags."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tsdiscrim.data.panel import Panel
from tsdiscrim.data.ranges import Ranges
from tsdiscrim.data.rates import Rate
from tsdiscrim.events.stretches import Decoder
from tsdiscrim.exporting.door import Door
from tsdiscrim.views.kernels import ALONE, N_COLUMNS
from tsdiscrim.views.signals import EXTRA_POINTS, SPECTRUM, SPECTRUM_FLOOR
from tsdiscrim.views.views import Views

_FAINT = 0.0025  # times the root of the frame: about what that noise does to a logarithm


@dataclass(frozen=True)
class Interface:
    """What firmware sees of a model."""

    labels: list[str]
    channels: list[str]
    max_length: int
    window: int
    step: int
    """Both are 0 unless the model slides."""
    rate: Rate | None

    @property
    def scored_length(self) -> int:
        """The most points that are scored at one time."""
        return self.window or self.max_length

    @property
    def n_recent(self) -> int:
        """The windows that reach into the latest one or the step before it, if the model slides."""
        return self.window and -(-self.window // self.step) + 1


@dataclass(frozen=True, eq=False)
class Program:
    """Scores are the sum of bags times `weights`, plus the `intercepts`."""

    interface: Interface
    views: Views
    door: Door
    weights: np.ndarray
    """(view, column, class)."""
    is_seen: np.ndarray
    """(view, column): the words that the fitted model has a weight for."""
    mean_bags: np.ndarray
    """(view, column): the average in training, or 0 if that is not known."""
    intercepts: np.ndarray
    log_priors: np.ndarray
    """The scores of a series that gets no answer."""
    ranges: Ranges | None = None
    decoder: Decoder | None = None
    """If the model slides."""

    def take(self, numbers: np.ndarray) -> "Program":
        """Return the program with some of its views, and the same intercepts."""
        return replace(
            self,
            views=self.views.take(numbers),
            weights=self.weights[numbers],
            is_seen=self.is_seen[numbers],
            mean_bags=self.mean_bags[numbers],
        )

    def with_mean_scores(self, scores: np.ndarray) -> "Program":
        """Return the program with the intercepts that give the average bag these scores."""
        return replace(self, intercepts=self.intercepts + scores - self.mean_scores)

    @cached_property
    def mean_scores(self) -> np.ndarray:
        """The scores of the average bag."""
        return self.intercepts + np.tensordot(self.mean_bags, self.weights, 2)

    @property
    def n_columns(self) -> np.ndarray:
        """The columns that each view uses."""
        return self.views.records["regions"] * self.views.records["n_words"]

    @property
    def frame(self) -> int:
        """The points in a frame of the spectrum; 0 if no view reads one."""
        return self.views.preparation.frame if len(self.views.frequencies) else 0

    @property
    def has_fine_spectrum(self) -> bool:
        """Whether some view tells amplitudes apart that the noise of 16 bits would drown."""
        slack = _FAINT * np.sqrt(self.frame)
        for view in self.views.records[self.views.records["signal"] == SPECTRUM]:
            cuts = view.cuts[: view.alphabet - 1, : view.letters]
            is_level = (view.against[: view.letters] == ALONE) & (not view.centred)
            # Amplitudes far under the floor have nearly its logarithm, and tiny contrasts.
            distances = np.abs(cuts - is_level * np.log(SPECTRUM_FLOOR)) * np.sqrt(view.width)
            if np.count_nonzero(distances < slack) > max(cuts.size / 2, 2):
                return True
        return False

    @property
    def root_bits(self) -> int:
        """The bits of the roots of unity, without their sign."""
        return 30 if self.has_fine_spectrum else 15

    def scores(self, panel: Panel) -> np.ndarray:
        """Return the (series, class) scores that the runtime should give."""
        return self.score_bags(self.views.bags(self.views.preparation.signals(panel)))

    def score_bags(self, bags: np.ndarray) -> np.ndarray:
        """Return the scores of some (series, view, column) bags."""
        has_word = ((bags > 0) & self.is_seen).any(axis=(1, 2))
        scores = self.intercepts + np.tensordot(bags, self.weights, 2)
        return np.where(has_word[:, None], scores, self.log_priors)


def make_program(
    interface: Interface,
    views: Views,
    door: Door,
    coef: np.ndarray,
    mean_bag: np.ndarray | None,
    intercepts: np.ndarray,
    log_priors: np.ndarray,
) -> Program:
    """Return a fitted model's program, without the views that can add nothing.

    Only differences between classes matter, so the first class's scores become 0.
    """
    weights = coef.T.reshape(len(views), N_COLUMNS, -1)
    mean_bags = np.zeros(views.n_columns) if mean_bag is None else mean_bag
    program = Program(
        interface,
        views,
        door,
        weights=weights - weights[..., :1],
        is_seen=np.count_nonzero(weights, axis=2) > 0,
        mean_bags=mean_bags.reshape(len(views), N_COLUMNS).astype(np.float32),
        intercepts=intercepts - intercepts[0],
        log_priors=log_priors - log_priors[0],
    )
    signals = views.records["signal"]
    in_time = interface.scored_length - EXTRA_POINTS[signals]
    lengths = np.where(signals == SPECTRUM, views.preparation.frame // 2 + 1, in_time)
    is_useful = program.is_seen.any(axis=1) & (views.records["span"] <= lengths)
    return program.take(np.flatnonzero(is_useful))
