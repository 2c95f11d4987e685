"""Windows that slide along whole recordings, for any task."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from tsdiscrim.data.labels import encode_groups
from tsdiscrim.data.source import Source
from tsdiscrim.data.targets import Targets
from tsdiscrim.data.windows import Windowing, WindowSource, group_windows
from tsdiscrim.estimators.assessment import Assessment
from tsdiscrim.estimators.drift import DriftMonitor
from tsdiscrim.streaming.buffer import WindowBuffer
from tsdiscrim.support.warning import FitWarning, warn
from tsdiscrim.wrappers.wrapper import Inner, Wrapper

Assess = Callable[[WindowSource], Assessment]


class Sliding(Wrapper[Inner]):
    """Fits its estimator on windows, and holds those of one recording or group out together."""

    _unit = "windows"

    def __init__(self, estimator: Inner, window: int, step: int | None = None) -> None:
        self.estimator = estimator
        self.window = window
        self.step = step
        super().__init__()

    @property
    def _windowing(self) -> Windowing:
        return Windowing.checked(self.window, self.step)

    def _has_several_targets(self, y: Any) -> bool:
        # Otherwise, a row of targets is those of a recording's time steps.
        return isinstance(y, pd.DataFrame) and 1 < y.shape[1] < self.window

    def _train(self, source: Source, targets: Targets, groups: Any) -> None:
        windows, of_windows = self._label(source, targets)
        if source.lengths.max() < self.window:
            warn(
                f"The window of {self.window} points is longer than every recording: they are read "
                f"as {source.n_series} of up to {source.lengths.max()} points.",
                FitWarning,
            )
        groups = source.groups if groups is None else groups
        by_recording = None if groups is None else encode_groups(groups, source.n_series)
        classes = of_windows.values if targets.are_classes else np.zeros(len(of_windows), int)
        groups = group_windows(windows.owners, classes, by_recording)
        self._wrap(self.estimator.clone().fit(windows, of_windows, groups))

    def _label(self, source: Source, targets: Targets) -> tuple[WindowSource, Targets]:
        """Return the windows to learn from, and their targets."""
        windows = Windowing.checked(self.window, self.step).cut(source, self._workers())
        return targets.of_windows(windows)

    def _windows(self, X: Any) -> WindowSource:
        """Return the windows by which some recordings are predicted."""
        return self._windowing.cut(self._open(X), self._workers())

    def _windows_between(self, x: Any, start: Any, stop: Any) -> WindowSource:
        return self._windowing.cut_between(self._open_one(x), self._workers(), start, stop)

    def _assess_windows(self, windows: WindowSource) -> Assessment:
        return self.estimator_._assess(windows)

    def _assess_whole(self, windows: WindowSource) -> Assessment:
        """Assess the windows of a whole recording, with one warning for all that is wrong."""
        return self._assess_windows(windows).warn()

    def _start_live(self, patience: int) -> tuple[WindowBuffer, Assess]:
        """Return what cuts a stream into windows, and what assesses them."""
        buffer = WindowBuffer(self._fitted_schema(), self._windowing, patience, self._workers())
        rank = getattr(self.estimator_, "novelty", None)
        return buffer, DriftMonitor(self._assess_windows, self._core._get_novelty(), rank)
