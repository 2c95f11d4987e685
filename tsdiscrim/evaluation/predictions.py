"""What a model predicted for the tested series, or for the labelled pieces of recordings."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tsdiscrim.evaluation.datasets import Dataset
from tsdiscrim.events.scores import Comparison
from tsdiscrim.support.arrays import run_starts


class Predictions(NamedTuple):
    """A row for each series, or for each piece of one. Classes index the dataset's labels."""

    rows: np.ndarray
    starts: np.ndarray
    sizes: np.ndarray
    """The time steps that each counts for; 1 for a whole series."""
    truth: np.ndarray
    predicted: np.ndarray
    proba: np.ndarray

    @classmethod
    def join(cls, parts: list["Predictions"]) -> "Predictions":
        """Put some predictions after each other."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def predict(model: Any, dataset: Dataset, rows: np.ndarray) -> tuple[Predictions, np.ndarray]:
    """Test a model on some rows. Also return the counts of events, if steps have labels."""
    n_labels, columns = len(dataset.labels), np.searchsorted(dataset.labels, model.classes_)
    events = np.zeros((n_labels, 3), np.int64)

    def widen(own: np.ndarray) -> np.ndarray:
        proba = np.zeros((len(own), n_labels))
        proba[:, columns] = own
        return proba

    if dataset.steps is None:
        truth = np.searchsorted(dataset.labels, dataset.y[rows])
        proba, ones = widen(model.predict_proba(dataset.series(rows))), np.ones_like(rows)
        return Predictions(rows, 0 * ones, ones, truth, proba.argmax(axis=1), proba), events
    parts = []
    for row in rows:
        timeline = model.decode(dataset.series(row[None]))
        own = Comparison.of(timeline, dataset.steps[row], columns)
        owners, proba = np.full(len(own.starts), row), widen(timeline.proba[own.stretches])
        parts.append(Predictions(owners, own.starts, own.sizes, own.truth, own.predicted, proba))
        events += own.count_events(n_labels)
    return Predictions.join(parts), events


def list_mistakes(dataset: Dataset, found: Predictions) -> pd.DataFrame:
    """Tabulate the series, or the stretches, that are predicted wrong, the surest first."""
    skipped = found.starts - (found.sizes.cumsum() - found.sizes)  # changes after unlabelled steps
    firsts = run_starts(found.rows, found.truth, found.predicted, skipped)
    proba = found.proba[np.arange(len(found.rows)), found.predicted]
    sizes = np.add.reduceat(found.sizes, firsts)
    rows = found.rows[firsts]
    starts = found.starts[firsts] + (0 if dataset.offsets is None else dataset.offsets[rows])
    if dataset.steps is None:
        stops = np.array([dataset.X[row].shape[1] for row in rows])
    else:
        stops = starts + sizes
    places = dataset.places(rows)
    table = pd.DataFrame(
        {
            "id": places if dataset.ids is None else [dataset.ids[row] for row in rows],
            "row": places,
            "start": starts,
            "stop": stops,
            "true": dataset.labels[found.truth[firsts]],
            "predicted": dataset.labels[found.predicted[firsts]],
            "probability": np.add.reduceat(proba * found.sizes, firsts) / sizes,
        }
    )
    wrong = table[found.truth[firsts] != found.predicted[firsts]]
    return wrong.sort_values("probability", ascending=False, kind="stable")
