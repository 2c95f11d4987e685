from pathlib import Path

import numpy as np
import pytest
from scipy.io import wavfile
from scipy.signal import resample_poly

from tests.problems import whistles
from tsdiscrim import load_model
from tsdiscrim.cli import main

PATTERN = ["--pattern", "{label}_{group}_*.wav"]
SMALL = ["--model", "word-ridge", "--set", "n_views=32"]


@pytest.fixture(autouse=True)
def words(tmp_path, monkeypatch):
    """A folder at 16 kHz, but for a stereo float file at 44.1."""
    monkeypatch.chdir(tmp_path)
    Path("words").mkdir()
    for number, (wave, label) in enumerate(zip(*whistles(rate=16000), strict=True)):
        rate, wave = 16000, (wave * 2**15).astype(np.int16)
        if number == 0:
            rate, wave = 44100, np.outer(resample_poly(wave / 2**15, 441, 160), [1, 0.1])
        wavfile.write(f"words/{label}_s{number // 6}_{number}.wav", rate, wave)


def test_a_folder_is_evaluated_as_it_lies(capsys):
    assert main(["evaluate", "--train", "words", *PATTERN, "--sound", *SMALL]) == 0
    out, err = capsys.readouterr()
    assert "word-ridge    1.0000" in out
    assert "Resampled up_s0_0.wav from 44100 to 16000" in err
    assert "warning" not in err


def test_without_the_option_there_is_a_hint(capsys):
    assert main(["fit", "words", *PATTERN, "--out", "m.npz"]) == 1
    assert "--sound" in capsys.readouterr().err
    Path("words/up_s0_0.wav").unlink()
    assert main(["fit", "words", *PATTERN, *SMALL, "--out", "m.npz"]) == 0
    assert "If this is speech, add --sound" in capsys.readouterr().err


def test_other_rates_are_resampled_for_a_model(capsys):
    fit = ["fit", "words", *PATTERN, "--sound", *SMALL, "--out", "m.npz"]
    assert main([*fit, "--rate", "12000", "--set", "n_bands=12"]) == 0
    assert (load_model("m.npz").rate, load_model("m.npz").n_bands) == (12000, 12)
    for rate in (96000, 8000):
        wavfile.write("new.wav", rate, (whistles(1, rate)[0][1] * 2**31).astype(np.int32))
        capsys.readouterr()
        assert main(["predict", "m.npz", "new.wav"]) == 0
        out, err = capsys.readouterr()
        assert f"from {rate} to 12000" in err
        assert ("has nothing above 4000 Hz" in err) if rate == 8000 else out.split()[-1] == "down"
    assert main(["explain", "m.npz", "new.wav", "--out", "why.png"]) == 0
    assert "hertz" in capsys.readouterr().out


def test_arrays_need_their_rate(capsys):
    waves, labels = whistles()
    np.savez("waves.npz", X=[wave[:2400] for wave in waves], y=labels)
    fit = ["fit", "waves.npz", "--sound", *SMALL, "--out", "m.npz"]
    assert main(fit) == 1
    assert "--sound needs --rate" in capsys.readouterr().err
    assert main([*fit, "--rate", "8000"]) == 0


def test_words_are_found_in_a_recording_with_a_label_track(capsys):
    waves, labels = whistles(rate=16000)
    wavfile.write("talk.wav", 16000, np.concatenate(waves))
    edges = np.cumsum([0, *map(len, waves)]) / 16000
    rows = zip(edges, edges[1:], labels, strict=False)
    Path("track.txt").write_text("".join(f"{a:.6f}\t{b:.6f}\t{label}\n" for a, b, label in rows))
    options = ["--label-file", "track.txt", "--sound", "--rate", "8000", "--window", "1600"]
    assert main(["fit", "talk.wav", *options, "--step", "400", *SMALL, "--out", "m.npz"]) == 0
    assert main(["predict", "m.npz", "talk.wav", "--timeline", "--out", "runs.csv"]) == 0
    runs = [line.split(",") for line in Path("runs.csv").read_text("utf-8-sig").split()[1:]]
    assert [run[2] for run in runs] == labels.tolist()
    assert float(runs[-1][-1]) == pytest.approx(edges[-1], abs=0.001)
