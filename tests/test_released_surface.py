"""A user's program that touches all that the manual shows."""

import inspect
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import tsdiscrim
from tsdiscrim import (
    SAXVSM,
    VLWEA,
    BagOfWords,
    ClassWordTable,
    DiscriminativeVSM,
    Explanation,
    SlidingClassifier,
    SoundClassifier,
    ViewBags,
    WordRidge,
    export_c,
    load_model,
    load_ucr,
    read_series,
    save_model,
)
from tsdiscrim.classifiers import WordClassifier
from tsdiscrim.cli import main
from tsdiscrim.weighting import classic, discriminative, smooth

X, y, X_test, y_test = load_ucr(name="GunPoint", data_dir=None)
SIGNATURES = {
    SAXVSM: "window word_length alphabet_size numerosity_reduction weighting n_jobs verbose",
    DiscriminativeVSM: "n_views weighting random_state n_jobs verbose",
    WordRidge: "n_views random_state n_jobs verbose",
    VLWEA: "theta windows word_lengths bigrams random_state n_jobs verbose",
    BagOfWords: "window word_length alphabet_size numerosity_reduction symbolizer n_jobs",
    ClassWordTable: "counts series_counts class_sizes words",
    Explanation: "label score time frequency frequencies bias words series",
    save_model: "model path",
    load_model: "path",
    WordRidge.explain: "self x label",
    WordRidge.top_words: "self label k",
    WordRidge.plot_top_words: "self label X y k axes",
    WordRidge.fit_predict: "self X y cv change_state",
    Explanation.plot: "self ax",
    SlidingClassifier: "estimator window step",
    SlidingClassifier.fit: "self X y groups",
    SlidingClassifier.timeline: "self x smooth min_probability min_duration novelty",
    SlidingClassifier.stream: "self lag smooth novelty",
    SlidingClassifier.score_events: "self X y background",
    SlidingClassifier.explain: "self x label versus start stop",
    SoundClassifier: "estimator rate n_bands",
    ViewBags: "n_views random_state n_jobs",
    export_c: "model folder name length max_flash",
}
MODELS = [
    (
        SAXVSM(32, 6, 4, "exact", "classic", 1, False),
        "best_params_ table_ class_vectors_ temperature_ dictionary_",
    ),
    (
        DiscriminativeVSM(32, "discriminative", 0, 1, False),
        "views_ class_vectors_ view_weights_ table_",
    ),
    (WordRidge(32, 0, 1, False), "views_ mean_bag_ penalty_"),
    (
        VLWEA(0.3, (16, 32), (4, 6), False, 0, 1, False),
        "windows_ n_words_ n_kept_ table_ dictionaries_",
    ),
]


@pytest.mark.parametrize("function", SIGNATURES, ids=lambda function: function.__name__)
def test_parameters_keep_their_names_and_places(function):
    released = SIGNATURES[function].split()
    parameters = list(inspect.signature(function).parameters.values())
    assert [parameter.name for parameter in parameters[: len(released)]] == released
    assert all(later.default is not later.empty for later in parameters[len(released) :])


@pytest.mark.parametrize(("model", "attributes"), MODELS, ids=lambda m: type(m).__name__)
def test_a_classifier_from_fit_to_file(model, attributes, tmp_path):
    assert isinstance(model.fit(X=X, y=y), WordClassifier)
    for name in f"{attributes} classes_ n_classes_ class_sizes_ n_channels_ fit_time_".split():
        assert getattr(model, name) is not None
    assert (len(model.coef_), model.intercept_.shape) == (2, (2,))
    assert model.score(X_test, y_test) > 0.75
    assert model.predict_proba(X_test).shape == (150, 2)

    explanation = model.explain(x=X_test[0], label=1)
    parts = explanation.time.sum() + explanation.frequency.sum() + explanation.bias
    assert parts == pytest.approx(explanation.score, abs=1e-4)
    assert explanation.frequency.shape == (1, len(explanation.frequencies))
    word, view, channel, spectral, contribution, spans = explanation.words[0]
    assert (channel, type(word), type(view), type(spectral)) == (0, str, str, bool)
    assert contribution > 0 <= spans[0][0] < spans[0][1]
    channel, start, stop, evidence = explanation.top_spans(k=1)[0]
    assert evidence == pytest.approx(explanation.time[channel, start:stop].sum())
    assert explanation.summary().startswith("score ")
    assert explanation.plot(ax=(ax := Figure().subplots())) is ax
    assert list(model.top_words(1, k=2))[:4] == ["word", "view", "channel", "weight"]
    assert len(model.plot_top_words(1, X, y, k=2, axes=Figure().subplots(2))) == 2

    save_model(model, tmp_path / "model.npz")
    loaded = load_model(tmp_path / "model.npz")
    assert np.array_equal(loaded.decision_function(X_test), model.decision_function(X_test))


def test_views_can_be_read():
    model = DiscriminativeVSM(n_views=20, random_state=0).fit(X, y)
    assert len(model.views_) == len(list(model.views_)) == len(model.view_weights_) == 20
    assert (model.class_vectors_.shape, model.coef_.shape) == ((20, 2, 256), (2, 20 * 256))
    view = model.views_[0]
    assert view.spell(0).startswith("a" * view.letters)
    assert view.signal in str(view)
    assert view.letter_channels[0] == 0 < min(view.alphabet, view.gap, view.width, view.regions)
    assert {view.centred, view.padded} <= {False, True}


def test_bags_tables_and_weightings():
    words = BagOfWords(32, 4, 4, "exact", "sfa", 1).fit(X, y)
    assert words.transform(X).shape == (50, len(words.get_feature_names_out()))
    assert words.window_ == 32
    table = ClassWordTable([[3, 0], [1, 2]], [[2, 0], [1, 1]], [2, 2], [5, 9])
    assert table + table - table == table
    assert ClassWordTable.side_by_side([table, table]).take(slice(1, 3)).counts[0].tolist() == [
        0,
        3,
    ]
    assert all(weigh(table).shape == (2, 2) for weigh in (classic, discriminative, smooth))
    assert tsdiscrim.weighting.classic is classic
    assert tsdiscrim.__version__


def test_every_command_and_flag(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ids, times = np.divmod(np.arange(20 * 150), 150)
    frame = pd.DataFrame({"run": ids, "t": times, "kind": y[ids], "v": X[:20].ravel()})
    frame.to_csv("long.csv", index=False, sep=";", decimal=",", encoding="utf-16")
    columns = {"id_column": "run", "time_column": "t", "label_column": "kind"}
    form = {"labelled": True, "header": True, "decimal": ",", "encoding": "utf-16"}
    series, labels, ids = read_series("long.csv", **columns, **form, return_ids=True)
    assert (series.shape, labels.tolist(), len(ids)) == ((20, 1, 150), y[:20].tolist(), 20)

    reading = "--id-column run --time-column t --label-column kind --header --decimal , "
    reading += "--encoding utf-16"
    fitting = "--set n_views=16 --seed 1 --jobs 2"
    np.savetxt("bare.csv", X[:3, 0], delimiter=",")
    Path("names.txt").write_text("UnitTest\n")
    Path("archive/Mine").mkdir(parents=True)
    for split in ("TRAIN", "TEST"):
        np.savetxt(f"archive/Mine/Mine_{split}.tsv", np.c_[y, X[:, 0]], delimiter="\t")
    for command in (
        f"fit long.csv --out m.npz --model discriminative-vsm {fitting} {reading}",
        f"predict m.npz long.csv --out p.csv --proba --jobs 2 {reading}",
        f"explain m.npz long.csv --row 1 --label 1 --out e.png {reading}",
        "predict m.npz bare.csv --no-labels --no-header",
        f"evaluate --train long.csv --model word-ridge {fitting} {reading}",
        "evaluate --all --data-dir archive --model vlwea --set windows=2",
        "evaluate UnitTest --list names.txt --model sax-vsm --model sax-vsm-discriminative "
        "--resamples 2 --out r.csv --export tables",
    ):
        assert main(command.split()) == 0, command
    assert list(pd.read_csv("p.csv")) == ["id", "prediction", "proba_1", "proba_2"]
    assert len(pd.read_csv("r.csv")) == 4
    assert Path("tables/sax-vsm_accuracy.csv").exists()


READING_FLAGS = """array captures decimal encoding group-column header id-column ignore-column
    keep-column label-column label-file layout no-header no-labels pattern rate
    sheet time-column"""
FLAGS = {
    "inspect": """plot window""",
    "fit": """jobs model out seed set sound step window""",
    "predict": """jobs lag min-duration min-probability no-smooth novelty out plot proba row
        timeline""",
    "explain": """label out row start stop versus words""",
    "evaluate": """all background data-dir export jobs list mistakes model out resamples
        scheduler seed set sound step test test-label-file train window""",
    "export": """check length max-flash name out""",
}


@pytest.mark.parametrize("command", FLAGS)
def test_each_command_keeps_its_flags(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    offered = set(re.findall(r"--([a-z-]+)", capsys.readouterr().out))
    assert {*READING_FLAGS.split(), *FLAGS[command].split()} <= offered
