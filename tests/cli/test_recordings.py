"""The commands on sensor data: names, remembered options, groups, novelty and timelines."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import wavfile

from tests.problems import subjects, waves
from tests.reading.test_awkward import AWKWARD
from tests.storing.test_model_file import VERSION_1
from tsdiscrim import WordRidge, load_model, read_series

LONG = "--id-column id --time-column time --label-column label"
SMALL = "--model word-ridge --set n_views=24"
y = np.arange(40) % 2


def table(text):
    return pd.read_csv(io.StringIO(text))


def write_wide(name, X, **columns):
    pd.DataFrame(X).add_prefix("t").assign(**columns).to_csv(name, index=False)


def test_channels_are_matched_by_name_with_no_option_repeated(run):
    err = run(f"fit {AWKWARD}/channels_train.csv --out m.npz {LONG}").err
    assert re.search(
        r"6 series of length 16, 2 channels \('ax', 'ay'\); labels from column 'label', "
        "ids from column 'id'",
        err,
    )
    straight, swapped = (
        run(f"predict m.npz {AWKWARD}/channels_new{s}.csv --proba") for s in ("", "_swapped")
    )
    assert straight.out == swapped.out
    assert "4 of 4 predictions match" in swapped.err
    X, labels = read_series(AWKWARD / "channels_new_swapped.csv", time_column="time")
    assert load_model("m.npz").score(X, labels) == 1


def test_remembered_options_yield_to_a_file_that_lacks_their_columns(run):
    frame = (
        pd.DataFrame(waves(y))
        .add_prefix("t")
        .assign(kind=np.array(["ä", "ö"])[y], notes="ok", who=np.arange(40) // 4)
    )
    frame.to_csv("train.csv", sep=";", decimal=",", encoding="cp1252", index=False)
    run(
        f"fit train.csv --out m.npz {SMALL} --encoding cp1252 --label-column -3 "
        "--ignore-column notes --group-column who"
    )
    expected = run("predict m.npz train.csv --proba")
    assert "40 of 40" in expected.err
    frame.iloc[:, :100].sort_index(axis=1).to_csv("sorted.csv", index=False)
    frame.iloc[:, :100].to_csv("bare.csv", index=False, header=False)
    assert {run(f"predict m.npz {name} --proba").out for name in ("sorted.csv", "bare.csv")} == {
        expected.out
    }


def test_positions_are_remembered_with_and_without_labels(run):
    frame = pd.read_csv(AWKWARD / "channels_train.csv")[["id", "label", "time", "ax", "ay"]]
    frame.to_csv("train.csv", index=False, header=False)
    frame.drop(columns="label").to_csv("new.csv", index=False, header=False)
    run("fit train.csv --out m.npz --id-column 0 --label-column 1 --time-column 2")
    assert run("predict m.npz train.csv --proba").out == run("predict m.npz new.csv --proba").out


def test_a_header_of_wavelengths_is_remembered(run):
    run(f"fit {AWKWARD}/spectra.csv --out m.npz --header")
    assert "4 of 4" in run(f"predict m.npz {AWKWARD}/spectra.csv").err


def test_a_column_of_subjects_is_neither_labels_nor_samples(run):
    message = run(f"fit {AWKWARD}/subject_first.csv --out m.npz", 1).err
    assert re.search("--group-column subject.*--ignore-column subject", message)


def test_groups_reach_the_folds_and_the_fit(run):
    X, labels, groups = subjects()
    write_wide("a.csv", X, label=labels, who=groups)
    leaky, honest = (
        run(f"evaluate --train a.csv {SMALL} --{o}-column who") for o in ("ignore", "group")
    )
    assert float(honest.out.split()[12]) < 0.8 < 0.95 < float(leaky.out.split()[12])
    assert "stratified folds of whole series, without groups" in leaky.out
    assert "5 folds that hold out whole groups, of 20" in honest.out
    run(f"fit a.csv --out m.npz {SMALL} --group-column who")
    assert np.array_equal(load_model("m.npz").coef_, WordRidge(24, 0).fit(X, labels, groups).coef_)
    assert (
        "Too few groups"
        in run(
            "evaluate --train a.csv --ignore-column who --group-column label --label-column label",
            1,
        ).err
    )
    assert (
        "are on both sides"
        in run(f"evaluate --train a.csv --test a.csv {SMALL} --group-column who", 1).err
    )


def test_repeated_ids_group_by_themselves(run):
    out, err = run(f"evaluate --train {AWKWARD}/windows_share_an_id.csv {SMALL}")
    assert ("whose ids repeat" in err, "whole groups" in out) == (True, True)
    write_wide("a.csv", waves(y), label=y, id=y)
    assert "Too few groups" in run(f"fit a.csv --out m.npz {SMALL}").err


def test_class_weights_can_be_set(run):
    write_wide("a.csv", waves(y), label=np.array(["a", "b"])[y])
    run(f"fit a.csv --out m.npz {SMALL} --set class_weight=balanced")
    assert load_model("m.npz").class_weight == "balanced"
    out = run(f"evaluate --train a.csv {SMALL} --set class_weight={{'a':1e30}}").out
    assert re.search(r"\nb +20 +0 ", out)


def test_unusual_series_are_measured_and_warned_of(run):
    write_wide("train.csv", waves(y), label=y)
    run(f"fit train.csv --out m.npz {SMALL}")
    for scale in (1, 1000):
        write_wide("new.csv", scale * waves(y, seed=1))
        out, err = run("predict m.npz new.csv --novelty")
        assert (table(out).novelty.mean() > 0.95) == (scale > 1) == ("no answer" in err)
    write_wide("new.csv", np.random.default_rng(0).permuted(waves(y, seed=1), axis=1))
    run(f"fit train.csv --out m.npz {SMALL} --set check_range=False")
    assert "40 of 40 series are unusual" in run("predict m.npz new.csv").err
    assert "refitting" in run(f"predict {VERSION_1}/WordRidge.npz new.csv --novelty", 1).err
    assert "word-ridge or" in run(f"predict {VERSION_1}/SAXVSM.npz new.csv --novelty", 1).err


def log(seed):
    labels = np.array(["slow", "=fast"])[y[:8]].repeat(200)
    return pd.DataFrame(
        {"time": np.arange(1600) / 50, "ax": waves(y[:8], 200, 0.2, seed).ravel(), "label": labels}
    )


def test_from_one_log_to_its_timeline(run):
    log(0).to_csv("train.csv", index=False)
    log(1).to_csv("new.csv", index=False)
    assert "--window" in run("fit train.csv --out m.npz", 1).err
    out = run(f"evaluate --train train.csv {SMALL} --window 40").out
    assert float(out.split()[12]) > 0.9
    assert "one stretch of every recording, by time steps" in out

    run(f"fit train.csv --out m.npz {SMALL} --window 40 --step 10")
    out, err = run("predict m.npz new.csv --timeline --plot t.png --rate 50")
    runs = table(out)
    assert list(runs) == ["start", "stop", "label", "probability", "start_time", "end_time"]
    assert runs.label.tolist() == ["slow", "'=fast"] * 4
    assert np.abs(runs.start - np.arange(0, 1600, 200)).max() <= 20
    assert runs.start_time.tolist() == (runs.start / 50).tolist()
    assert re.search(r"1[56]\d\d of 1600 labelled time steps", err)
    assert Path("t.png").read_bytes().startswith(b"\x89PNG")

    out = run(
        "explain m.npz new.csv --start 200 --stop 400 --versus slow --rate 50 --out e.png"
    ).out
    assert re.search(r"class =fast against slow.*\n\n.*seconds.*\nax +[23]\d\d to", out)


def test_from_a_folder_to_a_label_for_each_recording(run):
    for number, x in enumerate(waves(y[:10], 300)):
        Path("data", "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
        np.savetxt(f"data/{'ab'[number % 2]}/{number}.txt", x)
    assert float(run(f"evaluate --train data {SMALL} --window 100").out.split()[12]) == 1
    run(f"fit data --out m.npz {SMALL} --window 100")
    assert table(run("predict m.npz data/b").out).to_numpy().tolist() == [
        [f"{n}.txt", "b"] for n in range(1, 10, 2)
    ]
    assert table(run("predict m.npz data/b/1.txt --timeline").out).iloc[
        :, :3
    ].to_numpy().tolist() == [[0, 300, "b"]]
    assert table(run("predict m.npz data --timeline").out).id.nunique() == 10


def test_a_label_that_changes_needs_a_window(run):
    err = run(f"fit {AWKWARD}/label_changes.csv --out m.npz {LONG}", 1).err
    assert re.search("line 6: series '1' is labelled both 'walk' and 'sit'.*--window", err)
    assert (
        "sit ("
        in run(f"fit {AWKWARD}/label_changes.csv --out m.npz {LONG} --window 4 --step 1").out
    )


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit a.csv --out m.npz --step 5", "--step needs --window"),
        ("predict m.npz a.csv --timeline", "fitted with --window"),
        ("predict m.npz a.csv --plot a.png", "need --timeline"),
        ("explain m.npz a.csv --start 5", "fitted with --window"),
    ],
)
def test_options_that_need_others_say_so(run, command, message):
    write_wide("a.csv", waves(y), label=y)
    run(f"fit a.csv --out m.npz {SMALL}")
    assert message in run(command, 1).err


def test_sounds_at_another_rate_than_in_training_are_refused(run):
    for folder, rate in (("train", 8000), ("same", 8000), ("other", 16000)):
        for number, x in enumerate(waves(y[:10])):
            Path(folder, str(y[number])).mkdir(parents=True, exist_ok=True)
            wavfile.write(Path(folder, str(y[number]), f"{number}.wav"), rate, x)
    run(f"fit train --out m.npz {SMALL}")
    assert "10 of 10" in run("predict m.npz same").err
    for command in ("predict m.npz other", f"evaluate --train train --test other {SMALL}"):
        assert "16000 samples a second, but the training data had 8000" in run(command, 1).err
