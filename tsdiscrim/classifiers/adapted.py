"""A `WordRidge` that has learnt a few more series, and all that goes with its weights."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tsdiscrim.classifiers.base import Fit, WordClassifier
from tsdiscrim.data.labels import class_weights
from tsdiscrim.data.sampling import stratified_order
from tsdiscrim.data.source import Source
from tsdiscrim.data.targets import Targets
from tsdiscrim.fitting.adapting import LEAST_JUDGED, ClassMeans, fit_change, score_alone
from tsdiscrim.fitting.selection import sample_size
from tsdiscrim.support.checks import check_table_size
from tsdiscrim.support.text import listed
from tsdiscrim.support.threads import Workers
from tsdiscrim.views.kernels import N_COLUMNS
from tsdiscrim.views.novelty import Novelty
from tsdiscrim.views.sampled import SampledBags
from tsdiscrim.views.scorer import ViewScorer
from tsdiscrim.views.views import Views

_CLEAR_GAIN, _GOOD_ACCURACY = 0.1, 0.5


class Adaptation(NamedTuple):
    """What `adapt` changed. The accuracies are on its examples, or None if those are too few."""

    n_examples: int
    new_classes: list[Any]
    before: float | None
    after: float | None
    """With each example held out in turn."""
    alone: float | None
    """The same, by a fit to the examples alone; None unless they show every class, and the
    old model got some right."""
    absent_classes: list[Any]

    def describe(self, unit: str, classes: list[str]) -> list[str]:
        """Return some lines on the examples, which are of a `unit`, around those on the classes."""
        lines = [f"Adapted to {self.n_examples} {unit}.", *classes]
        lines.append(f"New classes: {listed(self.new_classes) or 'none'}")
        if self.new_classes and self.absent_classes:
            lines.append(
                "If these examples are of a new person or machine, adapt the old model again with "
                f"some of their {listed(self.absent_classes)} too. Otherwise those may be taken "
                "for a new class."
            )
        if self.after is None:
            return [*lines, "There are too few examples to tell the accuracy on them."]
        lines += [
            f"Accuracy on them: {self.before:.3f} before, {self.after:.3f} after.",
            "Each was held out in turn. That is optimistic if they come from one recording, and "
            "says nothing of other series if they were picked for being mistakes.",
        ]
        if self.alone is not None and self.alone >= max(self.after + _CLEAR_GAIN, _GOOD_ACCURACY):
            lines.append(
                f"A fit to these examples alone would get {self.alone:.3f}. If the model is only "
                "to serve series like them, run fit on them instead."
            )
        return lines


def adapt_words(
    model: WordClassifier, source: Source, targets: Targets, workers: Workers
) -> tuple[Any, Adaptation]:
    """Return a new fitted model. The views stay, and so old series' words mean what they did."""
    fit, class_means = model._learnt, _class_means_of(model)
    views, mean_bag = fit.attributes["views_"], fit.attributes["mean_bag_"]
    labels, places, classes = _join_labels(model.classes_, targets)
    check_table_size(len(labels), views.n_columns)
    sizes = np.bincount(classes, minlength=len(labels))
    sizes[places] += model.class_sizes_
    is_new = ~np.isin(np.arange(len(labels)), places)
    ranges = fit.ranges and fit.ranges.admitting(source, classes, sizes)

    # From series to features, as in training.
    rows = stratified_order(classes, np.random.default_rng(0))[: sample_size(len(views))]
    bags, classes = _count_bags(source, rows, views, workers), classes[rows]
    scales = class_means.scales.repeat(N_COLUMNS).astype(np.float32)
    features = (bags - mean_bag.astype(np.float32)) * scales

    # Back from calibrated scores to those of least squares, which add up to 1.
    coef = np.zeros((len(labels), len(scales)), np.float32)
    intercept = np.zeros(len(labels))
    coef[places] = (model.coef_ - model.coef_.mean(axis=0)) / class_means.factor
    intercept[places] = _centred(fit.intercept) / class_means.factor + 1 / len(places)
    scores = bags @ coef.T + intercept

    # The change, and calibration again.
    class_means = replace(class_means, classes=places[class_means.classes])
    change = fit_change(class_means, features, classes, scores, is_new)
    added = change.coef * scales
    coef = (coef + added) * np.float32(change.factor)
    intercept = change.factor * (intercept + change.bias - added @ mean_bag)
    intercept += _keep_class_weights(model, labels, sizes, is_new)

    novelty = fit.attributes["novelty_"].for_scores_times(change.factor / class_means.factor)
    class_means = replace(class_means.with_examples(features, classes), factor=change.factor)
    novelty = _admit(novelty, class_means, mean_bag)
    attributes = fit.attributes | {"class_means_": class_means, "novelty_": novelty}
    schema = model._fitted_schema()
    schema = replace(schema, longest=max(schema.longest or 1, int(source.lengths.max())))
    adapted = type(model)(**model._fitted_arguments())
    scorer = ViewScorer(views, coef, mean_bag)
    adapted._set_fit(
        schema, labels, sizes, Fit(scorer, _centred(intercept), attributes, ranges=ranges)
    )

    before = _accuracy(np.where(is_new, -np.inf, scores), classes, is_new)
    after = _accuracy(change.held_out, classes, is_new)
    is_shown = np.bincount(classes, minlength=len(labels)) > 0
    alone = None
    if is_shown.all() and before:  # mistakes alone would teach the opposite of the truth
        alone = _accuracy(score_alone(features, classes, len(labels)), classes, is_new)
    new, absent = labels[is_new].tolist(), labels[~is_shown].tolist()
    return adapted, Adaptation(source.n_series, new, before, after, alone, absent)


def _count_bags(source: Source, rows: np.ndarray, views: Views, workers: Workers) -> np.ndarray:
    sampled = SampledBags(source, rows, views.preparation, workers)
    groups = list(sampled.map(lambda _, bags: bags, views, "counting"))
    bags = np.concatenate(groups, axis=1).reshape(len(rows), -1)
    if not (has_words := bags.any(axis=1)).all():
        name = source.call(rows[has_words.argmin()])
        raise ValueError(f"To learn from, {name} is too short, or all missing.")
    return bags


def _keep_class_weights(
    model: WordClassifier, labels: np.ndarray, sizes: np.ndarray, is_new: np.ndarray
) -> np.ndarray:
    """Return what keeps the old classes weighted as they were, whatever their sizes are now.

    A new class has the weight that a dict gives it, but is not balanced up for its few examples.
    """
    given = model._fitted_arguments()["class_weight"]
    shifts = -np.log(class_weights(given, labels, sizes))
    shifts[~is_new] += _centred(model.intercept_ - model._learnt.intercept)
    return shifts if isinstance(given, str) else np.where(is_new, 0, shifts)


def _accuracy(scores: np.ndarray, classes: np.ndarray, is_new: np.ndarray) -> float | None:
    """Leave out the only example of a new class, which could not be right when held out."""
    is_judged = (np.bincount(classes)[classes] > 1) | ~is_new[classes]
    if is_judged.sum() < LEAST_JUDGED:
        return None
    return float(np.mean((scores.argmax(axis=1) == classes)[is_judged]))


def _class_means_of(model: WordClassifier) -> ClassMeans:
    if (class_means := model._learnt.attributes.get("class_means_")) is None:
        raise ValueError(
            "This model is from a file before version 4, which lacks what adapting needs. Fit it "
            "again with this release, and adapt that model."
        )
    return class_means


def _join_labels(known: np.ndarray, targets: Targets) -> tuple[np.ndarray, ...]:
    """Return all labels in order, and the places among them of the known ones and the examples'."""
    given, classes = targets.classes()
    if (known.dtype.kind in "biuf") != (given.dtype.kind in "biuf"):
        raise ValueError(
            f"The model's classes are {listed(known.tolist())}, so labels such as "
            f"{given.tolist()[0]!r} cannot join them; use all numbers or all text."
        )
    labels = known if np.isin(given, known).all() else np.union1d(known, given)
    return labels, np.searchsorted(labels, known), np.searchsorted(labels, given)[classes]


def _admit(novelty: Novelty, class_means: ClassMeans, mean_bag: np.ndarray) -> Novelty:
    """Add the adapted classes' means to the centres that a series may be near."""
    centres = novelty.centres
    scales = centres.scales.repeat(N_COLUMNS)
    more = (
        class_means.means[class_means.n_trained :, : len(scales)] + mean_bag[: len(scales)] * scales
    )
    means = np.vstack(
        [centres.means[: class_means.n_trained], more], dtype=np.float32, casting="same_kind"
    )
    return replace(novelty, centres=replace(centres, means=means))


def _centred(values: np.ndarray) -> np.ndarray:
    return values - values.mean()
