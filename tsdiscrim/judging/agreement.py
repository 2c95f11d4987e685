"""How far a classifier's answers for a file agree with the labels that the file has too."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tsdiscrim.classifiers.classifier import Classifier
from tsdiscrim.data.steps import StepLabels, count_steps
from tsdiscrim.events.scores import count_right
from tsdiscrim.reading.reading import Reading
from tsdiscrim.reading.spellings import match_classes
from tsdiscrim.support.warning import PredictionWarning, warn


def describe_agreement(model: Classifier, reading: Reading, tables: Sequence[pd.DataFrame]) -> str:
    """Compare a labelled file with each series' timeline, or with one table of predictions."""
    if "prediction" not in tables[0]:
        y = reading.targets(model.classes_)
        steps = y if reading.first_change else StepLabels.of_series(y, reading.X.lengths)
        n_right = sum(count_right(runs, steps.runs(row)) for row, runs in enumerate(tables))
        n_labelled = sum(count_steps(codes).sum() for codes in steps.codes)
        return f"{n_right} of {n_labelled} labelled time steps match the file's labels."
    if reading.first_change:
        advice = "--timeline, for a model fitted with --window"
        warn(
            f"{reading.first_change}, but each series gets one label; see {advice}.",
            PredictionWarning,
        )
        return ""
    truth = match_classes(reading.spellings, model.classes_)
    is_known = truth >= 0
    n_right = np.sum(is_known & (tables[0]["prediction"] == model.classes_[truth]))
    message = f"{n_right} of {len(truth)} predictions match the file's labels."
    if is_known.all():
        return message
    example = reading.spellings[truth.argmin()]
    return f"{message} {np.sum(~is_known)} labels, such as {example!r}, are unknown to the model."
