"""From a regressor's prediction back to time steps and frequencies."""

import math

import numpy as np

from tsdiscrim.data.schema import Schema
from tsdiscrim.data.windows import WindowSource
from tsdiscrim.explanation.attribution import attribute, strongest_words
from tsdiscrim.explanation.explanation import Explanation
from tsdiscrim.fitting.curves import summarise_panel
from tsdiscrim.fitting.numbers import NumberFit
from tsdiscrim.views.summaries import N_SUMMARIES, STRETCHES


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
    summaries = summarise_panel(fit.views.preparation, panel)
    amounts = fit.curves.terms(summaries)[0].sum(axis=1) * is_answered
    for column, amount in zip(fit.curves.columns[amounts != 0], amounts[amounts != 0], strict=True):
        channel, summary = divmod(int(column), N_SUMMARIES)
        if summary >= len(STRETCHES):
            frequency[channel, int(summaries[0, column])] += amount
            continue
        present = np.flatnonzero(~np.isnan(window.recordings[0][channel, start : start + length]))
        first, stop = STRETCHES[summary] * length
        if first == stop:
            steps = present[[0 if first == 0 else -1]]
        else:
            steps = present[(int(first) <= present) & (present < math.ceil(stop))]
        time[channel, start + steps] += amount / len(steps)

    unbounded = fit.predict(panel)[0] if is_answered else number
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
