"""Six sets of machines with faults. Each takes a maker of detectors, and yields figures."""

import numpy as np
import pandas as pd
from scipy.io import wavfile
from sklearn.metrics import average_precision_score, roc_auc_score

from tsdiscrim import read_series
from tsdiscrim.alarms.detector import mark_alarms
from tsdiscrim.support.arrays import true_runs

PUMP_TRAINING = 400
MOTOR_TRAINING = 4  # clips


def read_anomalies(folder):
    for path in sorted((folder / "anomalies").glob("*.npy")):
        yield np.load(path).astype(float), *map(int, path.stem.split("_")[-3:])


def is_hit(scores, n_normal, start, stop):
    slack = max(100, stop - start)
    return start - slack <= n_normal + np.argmax(scores) <= stop + slack


def anomalies(folder, make):
    rows = []
    for x, n_normal, start, stop in read_anomalies(folder):
        detector, rest = make().fit([x[:n_normal]]), x[n_normal:]
        in_alarm = mark_alarms(detector.alarms(rest), len(rest))
        steps = np.arange(n_normal, len(x))
        is_far = (steps < start - 300) | (steps > stop + 300)
        hit = is_hit(detector.score_steps(rest), n_normal, start, stop)
        rows.append((hit, in_alarm[~is_far].any(), in_alarm[is_far].mean()))
    names = "top-1", "with an alarm", "normal steps in alarm"
    yield from zip(names, np.mean(rows, axis=0), strict=True)


def pump(folder, make):
    X, y = read_series(folder / "pump", label_column="anomaly")
    truth, found = [], []
    for x, labels in zip(X, y, strict=True):
        if labels[0] is not None:
            alarms = make().fit([x[:, :PUMP_TRAINING]]).alarms(x[:, PUMP_TRAINING:])
            truth.append(labels[PUMP_TRAINING:] == 1)
            found.append(mark_alarms(alarms, len(truth[-1])) == 1)
    truth, found = np.concatenate(truth), np.concatenate(found)
    yield "F1", 2 * np.sum(found & truth) / (found.sum() + truth.sum())
    yield "normal steps in alarm", found[~truth].mean()


def servers(folder, make):
    rows = []
    for path in sorted((folder / "servers").glob("*.npz")):
        with np.load(path) as server:
            scores = make().fit([server["train"]]).score_steps(server["test"])
            is_fault = server["labels"] == 1
        rows.append((average_precision_score(is_fault, scores), np.mean(scores[~is_fault] > 1)))
    names = "average precision", "normal steps in alarm"
    yield from zip(names, np.mean(rows, axis=0), strict=True)


def read_metrics(folder):
    for path in sorted((folder / "metrics").glob("*.csv")):
        log = pd.read_csv(path, index_col="timestamp", parse_dates=True).sort_index(kind="stable")
        n_normal = int(path.stem.split("_")[-1])
        values, is_fault = log[["value"]], log["anomaly"].to_numpy() == 1
        yield path.stem, values[:n_normal], values[n_normal:], is_fault[n_normal:]


def metrics(folder, make):
    n_hits = n_false = n_days = 0
    normal = []
    for _, training, rest, is_fault in read_metrics(folder):
        alarms = make().fit([training]).alarms(rest)
        in_alarm = mark_alarms(alarms, len(rest))
        n_hits += sum(in_alarm[a:b].any() for a, b in zip(*true_runs(is_fault), strict=True))
        n_false += sum(not is_fault[row.start : row.stop].any() for row in alarms.itertuples())
        n_days += (rest.index[-1] - rest.index[0]) / pd.Timedelta(days=1)
        normal.append(in_alarm[~is_fault].mean())
    yield "faults hit, of 94", n_hits
    yield "false alarms a day", n_false / n_days
    yield "normal steps in alarm", np.mean(normal)


def read_wave(path):
    rate, wave = wavfile.read(path)
    return rate, wave / 2**15


def bearings(folder, make):
    """One detector for each speed learns the start of the normal run."""
    of_faulty, of_normal = [], []
    for path in sorted((folder / "bearings/normal").glob("*_1.wav")):
        rate, wave = read_wave(path)
        detector = make(rate).fit([wave])
        later = path.with_name(path.name.replace("_1.", "_5."))
        of_normal.append(len(detector.alarms(read_wave(later)[1])))
        for state in ("ball", "inner", "outer"):
            faulty = folder / "bearings" / state / path.name
            of_faulty.append(len(detector.alarms(read_wave(faulty)[1])))
    yield "faulty files with an alarm, of 12", np.count_nonzero(of_faulty)
    yield "most alarms in one of them", max(of_faulty)
    yield "later normal files with an alarm, of 4", np.count_nonzero(of_normal)


def motors(folder, make):
    """One detector for each motor with both kinds of clips learns its first healthy ones."""
    scores, is_faulty = [], []
    for motor in ("M1", "M2"):
        paths = (folder / "motors").glob(f"*/{motor}_*.wav")
        paths = sorted(paths, key=lambda path: int(path.stem.split("_")[1]))
        training = [path for path in paths if path.parent.name == "healthy"][:MOTOR_TRAINING]
        rates, waves = zip(*map(read_wave, training), strict=True)
        detector = make(rates[0]).fit(list(waves))
        for path in paths:
            if path not in training:
                scores.append(detector.score_steps(read_wave(path)[1]))
                is_faulty.append(path.parent.name != "healthy")
    has_alarm, is_faulty = np.array([clip.max() > 1 for clip in scores]), np.array(is_faulty)
    yield "AUC of a clip's mean score", roc_auc_score(is_faulty, list(map(np.mean, scores)))
    yield "faulty clips with an alarm, of 14", has_alarm[is_faulty].sum()
    yield "healthy clips with an alarm, of 8", has_alarm[~is_faulty].sum()


SETS = anomalies, pump, servers, metrics, bearings, motors
