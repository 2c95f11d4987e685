"""A picture of a recording with its scores and its alarms."""

from typing import Any

import numpy as np
import pandas as pd

from tsdiscrim.data.recording import Recording
from tsdiscrim.support.figures import (
    MAX_PANELS,
    Axes,
    Scale,
    channel_name,
    draw_line,
    draw_runs,
    pyplot,
    set_text,
)

_ALARM = {True: {"facecolor": "#D55E00", "linewidth": 0}}
_MOST_NAMED = 6


def plot_alarms(x: Recording, scores: np.ndarray, alarms: pd.DataFrame, rate: float | None) -> Axes:
    """Draw the score above the channels; of many, those with alarms. Return the score's axes."""
    scale = Scale.of(rate, x.clock.stamped_times)
    n_channels = len(x.values)
    names: list[Any] = x.channels or [*range(n_channels)]
    # An alarm may also be for a band of sound, or for no channel.
    blamed = [names.index(name) if name in names else 0 for name in alarms["channel"]]
    shown = sorted(list(dict.fromkeys([*blamed, *range(n_channels)]))[:MAX_PANELS])
    _, (top, *panels) = pyplot.subplots(
        len(shown) + 1, figsize=(12, 2.5 + len(shown)), layout="constrained", sharex=True
    )
    draw_line(top, scores, scale)
    top.axhline(1, color="#D55E00", linewidth=0.8)
    top.set_ylim(0, 1.3 * scores.max(initial=1))
    top.set_ylabel("score", rotation=0, ha="right", va="center")
    starts, stops = (scale.time(alarms[side].to_numpy()) for side in ("start", "stop"))
    draw_runs(top, starts, stops, [True] * len(alarms), _ALARM, 0.3)
    for row in alarms.nlargest(_MOST_NAMED, "score").index:
        top.text(starts[row], alarms["score"][row], alarms["reason"][row], size=8, va="bottom")
    for channel, ax in zip(shown, panels, strict=True):
        draw_line(ax, x.values[channel], scale)
        draw_runs(ax, starts, stops, [other == channel for other in blamed], _ALARM, 0.3)
        name = channel_name(x.channels, channel, n_channels)
        set_text(ax.set_ylabel, name, rotation=0, ha="right", va="center")
    scale.label_time(panels[-1])
    return top
