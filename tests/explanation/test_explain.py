import io
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from numpy.testing import assert_array_equal

from tests.problems import MOTIFS, awkward_series, planted, waves
from tsdiscrim import SAXVSM, DiscriminativeVSM, WordRidge
from tsdiscrim.fitting import selection
from tsdiscrim.views.sampler import SPECTRAL

X, y = planted()


@cache
def two_channel_model(make, n_classes):
    series, labels = planted(n_classes=n_classes)
    return make().fit(np.stack([series, series.cumsum(axis=1)], axis=1), labels)


@pytest.mark.filterwarnings("ignore:.*no usable word")
@settings(max_examples=30)
@given(seed=st.integers(0, 999), n_classes=st.integers(2, 3), label=st.integers(0, 1))
def test_the_parts_add_up_to_the_decision_score(make, seed, n_classes, label):
    model, (x,) = two_channel_model(make, n_classes), awkward_series(seed, 2, n_series=1)
    explanation, (decision,) = model.explain(x, label), model.decision_function([x])
    expected = decision[label] if n_classes > 2 else decision * (2 * label - 1)
    assert explanation.score == pytest.approx(expected, abs=1e-9)
    parts = explanation.time.sum() + explanation.frequency.sum() + explanation.bias
    assert parts == pytest.approx(expected, abs=1e-6)
    assert explanation.time.shape == x.shape
    assert_array_equal(explanation.time[np.isnan(x)], 0)


def test_evidence_lies_on_the_motif_even_after_a_gap_and_before_padding(fitted):
    x = np.random.default_rng(5).normal(scale=0.3, size=80)
    x[10:14] = x[64:] = np.nan
    x[36:52] += MOTIFS[1]
    explanation = fitted.explain(x)
    assert explanation.label == 1
    assert explanation.time.shape == (1, 80)
    assert 36 <= explanation.time.argmax() < 52
    best = explanation.top_spans()[0]
    assert best.start < 52
    assert best.stop > 36


def test_words_have_their_true_spans_despite_numerosity_reduction():
    model = SAXVSM(4, 2, 2).fit([np.arange(8), -np.arange(8)], ["up", "down"])
    explanation = model.explain([9, 8, 7, 6, 5, np.nan, 1, 2, 3, 4, 5], "up")
    assert [(word.word, word.spans) for word in explanation.words] == [("ab", [(6, 10)])]
    assert explanation.frequency.size == 0


def test_a_series_without_words_is_all_prior(make):
    model = make().fit(X, [0] * 20 + [1] * 10)
    with pytest.warns(UserWarning, match="no usable word"):
        explanation = model.explain(np.full(9, np.nan))
    assert explanation.bias == explanation.score == pytest.approx(np.log(2))
    assert not explanation.time.any()
    assert explanation.words == explanation.top_spans() == []


def test_top_words_favour_their_class(fitted):
    table = fitted.top_words(1, k=5)
    assert len(table) == 5
    assert table.weight.is_monotonic_decreasing
    assert table.word.str.fullmatch(r"[a-d-]+(@\d+/\d+)?").all()
    if not isinstance(fitted, WordRidge):
        assert table.series_inside.sum() > table.series_outside.sum()


def test_an_unknown_label_is_named(fitted):
    with pytest.raises(ValueError, match="'walk' is none of"):
        fitted.explain(X[0], "walk")


def test_plots_use_the_given_axes_and_keep_labels_as_text(make):
    labels = np.array(["plain", r"$\broken{$"])[y]
    model, figure = make().fit(X, labels), Figure()
    first, *others = figure.subplots(3)
    explanation = model.explain(X[1])
    assert explanation.plot(first) is first
    assert_array_equal(first.collections[0].get_array(), explanation.time[0])
    assert model.plot_top_words(labels[1], X, labels, k=2, axes=others) == others
    assert all(labels[1] in ax.get_title("left") for ax in others)
    figure.savefig(io.BytesIO())


def test_versus_explains_the_margin_between_two_classes(make):
    model, (x,) = two_channel_model(make, 3), awkward_series(3, 2, n_series=1)
    explanation, (scores,) = model.explain(x, 2, versus=0), model.decision_function([x])
    parts = explanation.time.sum() + explanation.frequency.sum() + explanation.bias
    assert [explanation.score, parts] == pytest.approx([scores[2] - scores[0]] * 2, abs=1e-5)
    with pytest.raises(ValueError, match="another class"):
        model.explain(x, 2, versus=2)


def test_a_long_series_is_traced_a_few_views_at_a_time(monkeypatch):
    model = WordRidge(20, random_state=0).fit(X, y)
    whole = model.explain(X[0])
    monkeypatch.setattr("tsdiscrim.views.views._LOCATED_POSITIONS", 200)
    parts = model.explain(X[0])
    assert parts.time == pytest.approx(whole.time)
    assert parts.words == whole.words


@pytest.mark.parametrize("classifier", [DiscriminativeVSM, WordRidge])
def test_on_steady_vibration_the_evidence_speaks_for_a_right_answer(classifier):
    labels = np.arange(45) % 3
    model = classifier(64, random_state=0).fit(waves(labels, 1000, noise=1), labels)
    for x, label in zip(waves(labels[:9], 1000, noise=1, seed=1), labels, strict=False):
        explanation = model.explain(x)
        assert explanation.label == label
        assert explanation.time.sum() + explanation.frequency.sum() > abs(explanation.bias)


@pytest.mark.parametrize("classifier", [DiscriminativeVSM, WordRidge])
def test_the_classes_share_no_bias(classifier):
    series, labels = planted(60, n_classes=3)
    scores = classifier(48, random_state=0).fit(series, labels).decision_function(series)
    assert scores.mean(axis=1) == pytest.approx(0, abs=0.01)


def test_plots_show_names_units_and_the_spectrum(monkeypatch):
    monkeypatch.setattr(selection, "RECIPE", replace(selection.RECIPE, kinds=(SPECTRAL,)))
    frames = [pd.DataFrame({"ax": x, "$a{$": x[::-1]}) for x in waves(y)]
    model = WordRidge(16, random_state=0).fit(frames, y)
    figure = model.explain(frames[0]).plot(rate=50).figure
    assert [ax.get_ylabel() for ax in figure.axes[:4]] == [
        "ax",
        "log amplitude",
        "$a{$",
        "log amplitude",
    ]
    assert [ax.get_xlabel() for ax in figure.axes[2:4]] == ["time (s)", "frequency (Hz)"]
    assert [ax.dataLim.x1 for ax in figure.axes[:2]] == pytest.approx([99 / 50, 25])
    figure.savefig(io.BytesIO())

    bands = model.top_words(1, k=3).band
    for ax, (low, high) in zip(model.plot_top_words(1, frames, y, rate=50), bands, strict=True):
        drawn = np.concatenate([line.get_xdata() for line in ax.lines[1:]])
        assert ax.get_xlabel() == "frequency (Hz)"
        assert 50 * low - 1e-9 <= drawn.min() <= drawn.max() <= 50 * high + 1e-9
