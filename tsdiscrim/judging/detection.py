"""How well a detector does on labelled logs."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tsdiscrim.alarms.detector import Detector
from tsdiscrim.judging.alarm_counts import COUNTS, PlainLimit, judge_log, summarise
from tsdiscrim.judging.folds import run_folds
from tsdiscrim.judging.intervals import wilson_interval
from tsdiscrim.judging.report import N_WORST, Report, Section, write_page
from tsdiscrim.judging.splits import Splits
from tsdiscrim.support.text import format_table, spell_duration

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PLAIN = "a plain limit"
_MOST_DRAWN = 20


@dataclass(frozen=True, repr=False)
class AlarmEvaluation:
    """A detector's results on logs that it did not see. It prints as the command does.

    Attributes
    ----------
    hits, misses : int
        The faults, each a run of steps, that some alarm overlaps, and the others.
    false_alarms : int
        The stretches of normal running that are in alarm, but for the short edges of a hit.
    f1 : float
        Over time steps.
    false_share : float
        The share of normal steps that are in an alarm.
    false_alarms_a_day : float
        For each day of normal running; NaN without a clock or a rate.
    delay : float
        The median steps from the start of a fault that was hit until a stream would report it.
        An alarm that was out well before its fault does not count here.
    baseline : Series
        The same figures for a plain limit: training's range, widened by a tenth on each side.
    mistakes : DataFrame
        The missed faults, and then the false alarms, each with the longest first.
    by_recording : DataFrame
        The counts behind these, for each tested recording.
    """

    model: str
    how: str
    hits: int
    misses: int
    false_alarms: int
    f1: float
    false_share: float
    false_alarms_a_day: float
    delay: float
    baseline: pd.Series
    mistakes: pd.DataFrame
    by_recording: pd.DataFrame
    rate: float | None
    drawn_logs: list[tuple[str, np.ndarray, np.ndarray]]

    def __repr__(self) -> str:
        return self.details()

    def details(self, background: Sequence[Any] = ()) -> str:
        """Return the figures beside those of a plain limit."""
        table = self._tabulate()
        rows = table.itertuples(index=False)
        return format_table(table.columns, rows, title=f"{self.model} on {self.how}")

    def plot(self) -> "Axes":
        """Draw the faults and the alarms of the first tested logs. Needs the `plot` extra."""
        from tsdiscrim.judging.plots import plot_coverage

        return plot_coverage(self.drawn_logs)

    def to_html(self, path: str | os.PathLike[str]) -> None:
        """Write a report as one page that needs no other file. Needs the `plot` extra."""
        write_page([self._report()], path)

    def _tabulate(self) -> pd.DataFrame:
        models: dict[str, Any] = {self.model: self, _PLAIN: self.baseline}
        rows = [
            {
                "": name,
                "faults": f"{figures.hits + figures.misses:.0f}",
                "hits": f"{figures.hits:.0f}",
                "misses": f"{figures.misses:.0f}",
                "false alarms": f"{figures.false_alarms:.0f}",
                "a day": f"{figures.false_alarms_a_day:.3g}" if self.rate else "-",
                "F1 of steps": f"{figures.f1:.3f}" if self.hits + self.misses else "-",
                "normal steps in alarm": f"{figures.false_share:.1%}",
                "delay": self._spell_delay(figures.delay),
            }
            for name, figures in models.items()
        ]
        return pd.DataFrame(rows)

    def _spell_delay(self, steps: float) -> str:
        if np.isnan(steps):
            return "-"
        return spell_duration(steps / self.rate) if self.rate and steps else f"{steps:g} steps"

    def _report(self) -> Report:
        found = "The tested logs have no faults."
        if n_faults := self.hits + self.misses:
            low, high = wilson_interval(self.hits / n_faults, n_faults)
            found = (
                f"It found {self.hits} of {n_faults} faults (95% interval {low:.0%} to {high:.0%})"
                f", and a plain limit {self.baseline.hits:.0f}."
            )
        headline = (
            f"{found} It raised {self.false_alarms} false alarms, and the plain limit "
            f"{self.baseline.false_alarms:.0f}. With the edges of hits, {self.false_share:.1%} of "
            f"the normal time was in alarm, and {self.baseline.false_share:.1%} for the limit."
        )
        how = (
            f"Tested on {self.how}. A fault is a hit if an alarm overlaps it. The delay is the "
            "median time from a fault's start to its report. The plain limit is each channel's "
            "range in training, widened by a tenth on each side; counters have none."
        )
        worst = self.mistakes.groupby("kind", sort=False).head(N_WORST)
        logs = self.by_recording.rename(columns=lambda name: name.replace("_", " "))
        sections = [
            Section("What was tested, and how", how, self._tabulate()),
            Section("Each log", table=logs, draw=self.plot),
            Section("The worst mistakes", "The longest of each kind, in time steps.", worst)
            if len(worst)
            else Section("The worst mistakes", "No fault was missed, and no alarm was false."),
        ]
        return Report(f"How well {self.model} raises alarms", headline, sections)


def judge_detector(
    model: Detector, splits: Splits, name: str, resample: int = 0
) -> AlarmEvaluation:
    """Fit a detector on the normal steps of each split's training part, and test it."""
    X, faults = splits.X, splits.y.values
    of_limit = []
    mistakes: list[tuple[Any, str, int, int]] = []
    drawn: list[tuple[str, np.ndarray, np.ndarray]] = []

    def call(row: int) -> Any:
        return splits.places(np.array(row)).item() if X.ids is None else X.ids[row]

    def test(fitted: Detector, rows: np.ndarray, train: np.ndarray) -> pd.DataFrame:
        limit, counts = PlainLimit.fit((X.values[row], faults[row] > 0) for row in train), []
        for row in rows:
            is_fault = faults[row] > 0
            log = judge_log(fitted._timed_alarms(X[row]), is_fault, fitted.delay_)
            counts.append(log.counts | {"row": row})
            of_limit.append(judge_log(limit.alarms(X.values[row]), is_fault, fitted.delay_).counts)
            first = 0 if splits.offsets is None else splits.offsets[row]
            mistakes.extend((call(row), kind, first + a, first + b) for kind, a, b in log.mistakes)
            if len(drawn) < _MOST_DRAWN:
                drawn.append(
                    (f"{call(row)}{f' from {first}' * bool(first)}", is_fault, log.in_alarm)
                )
        return pd.DataFrame(counts)

    table = run_folds(model, splits, resample, test).table
    wrong = pd.DataFrame(mistakes, columns=["id", "kind", "start", "stop"]).drop_duplicates()
    order = np.lexsort((wrong["start"] - wrong["stop"], wrong["kind"] != "missed fault"))
    by_recording = table[[*COUNTS, *table.columns.intersection(["group"])]]
    by_recording.insert(0, "id", list(map(call, table["row"])))
    return AlarmEvaluation(
        name,
        splits.how,
        **summarise(table, table["weight"], X.rate),
        baseline=pd.Series(summarise(pd.DataFrame(of_limit), table["weight"], X.rate)),
        mistakes=wrong.iloc[order].reset_index(drop=True),
        by_recording=by_recording,
        rate=X.rate,
        drawn_logs=drawn,
    )
