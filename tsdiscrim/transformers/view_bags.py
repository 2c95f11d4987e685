"""The bags of many views as a scikit-learn transformer."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from tsdiscrim.data.frames import align
from tsdiscrim.data.labels import FitTargets, encode_labels
from tsdiscrim.data.panel import Panel
from tsdiscrim.data.sampling import draw_sample, make_generator
from tsdiscrim.data.schema import Schema, open_for_fit
from tsdiscrim.fitting.selection import sample_size, select_views
from tsdiscrim.support.checks import check_size, check_views
from tsdiscrim.support.threads import Workers, serial_blas
from tsdiscrim.views.features import join
from tsdiscrim.views.kernels import N_COLUMNS

MAX_OUTPUT_CELLS = 4_000_000_000
VARIANCE = 3.0  # puts the usual best penalties among scikit-learn's default ones, 0.1 to 10


class ViewBags(TransformerMixin, BaseEstimator):
    """Turn series into the features of `WordRidge`, for use before any scikit-learn model.

    A feature is √(a word's share of its view's words), scaled so that each view has its part of a
    total variance of 3. Do not scale the columns one by one afterwards: that blows up rare words.
    Given classes, half of the views are selected by evidence; given numbers to regress on, or
    no `y`, all are drawn at random.

    Parameters
    ----------
    n_views : int, default 256
        The number of views. Each has 256 columns of 4 bytes.
    random_state : int or RandomState, optional
        Seeds the views and the sample.
    n_jobs : int, default 1
        The number of threads; -1 uses every core.

    Attributes
    ----------
    views_ : sequence of View
        The views. View v owns columns 256v to 256v + 255.
    scales_ : (view,) array
        What each view's bags are multiplied by.
    n_features_in_ : int
        The length of the longest training series. New ones may have any.
    channel_names_ : list of str, or None
        The names of the channels at fit, by which new data are matched.

    See Also
    --------
    WordRidge : Ridge regression on these features, with probabilities and explanations.
    BagOfWords : The sparse counts of textbook SAX or SFA words.

    References
    ----------
    Dempster, Schmidt and Webb, "MiniRocket", KDD 2021: random dilations, and cuts at quantiles.

    Schäfer and Leser, "WEASEL 2.0", Machine Learning 112, 2023: many random views of 256 words.

    Dempster, Schmidt and Webb, "QUANT", Data Mining and Knowledge Discovery 38, 2024: differences
    and the spectrum as signals, read in regions.

    Examples
    --------
    >>> from tsdiscrim import ViewBags, load_ucr
    >>> X_train, y_train, X_test, y_test = load_ucr("GunPoint")
    >>> ViewBags(n_views=4, random_state=0).fit(X_train).transform(X_test).shape
    (150, 1024)
    """

    EXPECTED_FAILED_CHECKS: ClassVar[dict[str, str]] = dict.fromkeys(
        ("check_n_features_in_after_fitting", "check_transformer_general"),
        "A series may be shorter or longer than at fit, so another width of X is no error.",
    )
    """To be given to scikit-learn's `check_estimator` as `expected_failed_checks`."""

    def __init__(
        self, n_views: int = 256, random_state: Any = None, n_jobs: int | None = 1
    ) -> None:
        self.n_views = n_views
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Draw the views. X is anything that the classifiers take."""
        n_views = check_views(self.n_views, 1, N_COLUMNS)
        workers = Workers.from_n_jobs(self.n_jobs)
        source = open_for_fit(X, workers)
        rng = make_generator(self.random_state)
        classes = _as_classes(align(y, source.ids, "y"), source.n_series)
        n_candidates = None if classes.any() else n_views
        sample = draw_sample(FitTargets(classes), rng, sample_size(n_views))
        with serial_blas():
            selection = select_views(source, sample, n_views, n_candidates, rng, workers)
        self.views_ = selection.views
        self.scales_ = join(selection.features)[1] * np.sqrt(VARIANCE)
        self._schema = Schema.of(source)
        self.channel_names_ = source.names.channel_list
        self.n_features_in_ = int(source.lengths.max())
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return a dense (series, 256 · n_views) array of float32."""
        check_is_fitted(self)
        source = self._schema.open(X, Workers.from_n_jobs(self.n_jobs))
        shape = source.n_series, self.views_.n_columns
        advice = "Transform fewer series at a time, or use fewer views."
        check_size(
            "The number of cells in the result", shape[0] * shape[1], MAX_OUTPUT_CELLS, advice
        )
        features, first = np.empty(shape, np.float32), 0
        for part in source.map(self._features, "counting"):
            features[first : first + len(part)] = part
            first += len(part)
        return features

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name each column, as in "abba@2/4 in ax+ay (view 7: series, width 2, gap 5, ...)".

        Columns beyond a view's words are always 0, and are called "unused".
        """
        check_is_fitted(self)
        names, n_channels = [], len(self.views_.preparation.levels)
        channels = self.channel_names_ or [f"channel {number}" for number in range(n_channels)]
        for number, view in enumerate(self.views_):
            where = "+".join(channels[channel] for channel in view.channels)
            where = f" in {where}" if self.channel_names_ or n_channels > 1 else ""
            n_words = view.regions * view.alphabet**view.letters
            names += [f"{view.spell(w)}{where} (view {number}: {view})" for w in range(n_words)]
            names += [f"unused {w} (view {number})" for w in range(n_words, N_COLUMNS)]
        return np.array(names, dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def _features(self, panel: Panel) -> np.ndarray:
        pieces = self.views_.preparation.in_pieces(panel)
        bags = np.concatenate([self.views_.bags(signals) for _, signals in pieces])
        bags *= self.scales_[:, None].astype(np.float32)
        return bags.reshape(len(bags), -1)


def _as_classes(y: Any, n_series: int) -> np.ndarray:
    """Number the classes in y; if it is missing or holds measurements, all series are one class."""
    unlabelled = np.zeros(n_series, np.int64)
    if y is None:
        return unlabelled
    values = np.asarray(y)
    if values.ndim and len(values) != n_series:
        raise ValueError(f"X and y differ in length: {n_series} series, {len(values)} labels.")
    if values.size > n_series or (values.dtype.kind == "f" and (values % 1 != 0).any()):
        return unlabelled
    labels, classes = encode_labels(y, n_series)
    is_count = labels.dtype.kind in "iuf" and 2 * len(labels) > max(n_series, 4)  # such as an age
    return unlabelled if is_count else classes
