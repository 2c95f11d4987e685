"""From a regressor's prediction back to time steps and frequencies."""

import math

import numpy as np

from tsdiscrim.data.schema import Schema
from tsdiscrim.data.windows import WindowSource
from tsdiscrim.explanation.attribution import attribute, strongest_words
from tsdiscrim.explanation.explanation import Explanation
from tsdiscrim.fitting.curves import summarise_panel
from tsdiscrim.fitting.intervals import UNCLIPPED
from tsdiscrim.fitting.numbers import NumberFit
from tsdiscrim.views.places import ENERGY, N_PLACES, N_RELATIONS, pair_channels
from tsdiscrim.views.summaries import N_SUMMARIES, STRETCHES, count_summaries


def explain_number(
    fit: NumberFit, window: WindowSource, number: float, is_answered: bool, schema: Schema
) -> Explanation:
    """Add to the words' evidence that of each summary, spread evenly over its points."""
    words = attribute(fit.scorer, window, np.array([float(is_answered)]))
    frequencies = np.fft.rfftfreq(fit.views.preparation.frame)
    time = words.time
    frequency = np.zeros((window.n_channels, len(frequencies)))
    frequency[:, : words.frequency.shape[1]] = words.frequency

    panel = window.take(np.zeros(1, np.int64))
    start = int(window.starts[0])
    length = int(panel.lengths[0])
    x = window.recordings[0][:, start : start + length]
    within = time[:, start : start + length]
    if is_answered and fit.linear is not None:
        within += fit.linear.terms(x)[:, :length]
    elif is_answered:
        summaries = summarise_panel(fit.views.preparation, fit.curves.columns, panel)
        amounts = fit.curves.terms(summaries)[0].sum(axis=1)
        for place in np.flatnonzero(amounts):
            column, value = int(fit.curves.columns[place]), summaries[0, place]
            _spread(amounts[place], column, value, ~np.isnan(x), within, frequency)

    unbounded = fit.predict(panel)[0, UNCLIPPED] if is_answered else number
    if is_answered and fit.linear is not None:  # what missing last points add has no place
        unbounded = fit.intercept + within.sum()
    usual = fit.intercept + words.usual if is_answered else number
    return Explanation(
        label=None,
        score=number,
        time=time,
        frequency=frequency,
        frequencies=frequencies,
        bias=float(usual + number - unbounded),
        words=strongest_words(fit.scorer, window, words.totals),
        series=window.recordings[0].astype(np.float64),
        versus=None,
        channel_names=schema.names.channel_list,
        spectrum=fit.scorer.spectra(panel) if len(fit.scorer.frequencies) else None,
        stretch=(start, start + int(window.lengths[0])),
        times=window.first_clock.stamped_times,
        rate=window.first_clock.hertz or (schema.rate.hertz if schema.rate else None),
    )


def _spread(
    amount: float,
    column: int,
    value: float,
    is_present: np.ndarray,
    time: np.ndarray,
    frequency: np.ndarray,
) -> None:
    """Share what a summary adds among the points that it reads, or give it to its frequency."""
    first_place, first_relation, _ = count_summaries(len(time))
    is_read = np.zeros_like(is_present)
    if column >= first_relation:
        is_read[pair_channels(len(time))[(column - first_relation) // N_RELATIONS]] = True
    elif column >= first_place:
        channel, place = divmod(column - first_place, N_PLACES)
        is_read[channel, slice(None) if place == ENERGY else int(value)] = True
    else:
        channel, summary = divmod(column, N_SUMMARIES)
        if summary >= len(STRETCHES):
            frequency[channel, int(value)] += amount
            return
        first, stop = STRETCHES[summary] * time.shape[1]
        if first == stop:
            is_read[channel, np.flatnonzero(is_present[channel])[0 if first == 0 else -1]] = True
        else:
            is_read[channel, int(first) : math.ceil(stop)] = True
    is_read &= is_present
    time[is_read] += amount / np.count_nonzero(is_read)
