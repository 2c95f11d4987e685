"""The range check: who goes unanswered, and whether C answers as Python does."""

import ctypes
import subprocess
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from common import dataset_list, save
from recordings import digit_splits, phone_splits, recordings_parser, wrist_splits

from tsdiscrim import Recordings, SlidingClassifier, SoundClassifier, WordRidge, export_c, load_ucr
from tsdiscrim.data.targets import Kind, Targets
from tsdiscrim.exporting.host import find_compiler, run_on_host
from tsdiscrim.judging.splits import Splits

BUDGETS = (12, 16, 32, 64)
ridge = partial(WordRidge, random_state=0)


def faults(X, is_hit, deviations):
    """Yield the name of each fault, and (series, channel, time) values that have it."""
    yield "dead", np.where(is_hit, 0, X)
    yield "stuck at 32767", np.where(is_hit, 32767, X)
    yield "20 deviations higher", X + is_hit * 20 * deviations.reshape(-1, 1)


def pick_weighty_channels(model, X):
    """Mark one channel of each series, among those with a twentieth of the evidence; or all."""
    weighty = np.flatnonzero(model.channel_importance(X).to_numpy() >= 0.05)
    if not len(weighty):
        return np.ones((*X.shape[:2], 1), bool)
    return (np.resize(weighty, len(X))[:, None] == np.arange(X.shape[1]))[..., None]


def resample(data, number):
    X, y = np.concatenate(data[::2]), np.concatenate(data[1::2])
    splits = Splits(
        Recordings(X), Targets(Kind.LABELS, np.unique(y, return_inverse=True)[1]), len(data[1])
    )
    ((train, test),) = splits.draw(number)
    return X[train], y[train], X[test]


def measure_clean(folder):
    found = []
    for name in dataset_list("quick"):
        data = load_ucr(name, folder)
        for X_train, y_train, X_test in (resample(data, number) for number in range(3)):
            found.append(ridge(32).fit(X_train, y_train).unanswered(X_test))
    yield (
        "unanswered: clean series, three resamples of the quick list",
        np.concatenate(found).mean(),
    )
    yield "the same, in the worst run", max(map(np.mean, found))


def measure_archive(folder):
    clean, caught = [], {}
    for name in dataset_list("quick") + dataset_list("multichannel"):
        X_train, y_train, X_test, _ = load_ucr(name, folder)
        X_train, X_test = (X.reshape(len(X), -1, X.shape[-1]) for X in (X_train, X_test))
        model = ridge().fit(X_train, y_train)
        if X_train.shape[1] > 1:
            clean.append(model.unanswered(X_test))
        is_hit = pick_weighty_channels(model, X_test[:100])
        for fault, series in faults(X_test[:100], is_hit, X_train.std(axis=(0, 2))):
            caught.setdefault(fault, []).append(model.unanswered(series).mean())
    yield "unanswered: clean series of the multichannel list", np.concatenate(clean).mean()
    for fault, shares in caught.items():
        yield f"unanswered: a channel with weight is {fault}", np.mean(shares)


def event_f1(model, test, background):
    true, predicted, hits = model.score_events(*test, background).iloc[:, :3].sum()
    return 2 * hits / (true + predicted)


def measure_recordings(folder):
    ((train, test),) = phone_splits(folder)
    checked, bare = (SlidingClassifier(ridge(check_range=c), 128, 32).fit(*train) for c in (1, 0))
    yield (
        "unanswered: windows of new users, phone",
        checked._core.unanswered(checked._windows(test[0])).mean(),
    )
    yield "change in event F1, phone", event_f1(checked, test, None) - event_f1(bare, test, None)
    yield "C's push as the stream's current, phone", agreement_of_push(checked, test[0])

    f1 = [
        [
            event_f1(SlidingClassifier(ridge(check_range=c), 50, 25).fit(*train), test, 0)
            for c in (1, 0)
        ]
        for train, test in wrist_splits(folder)
    ]
    yield "change in event F1, wrist", -np.diff(f1).mean()
    subjects, found = [train for train, _ in wrist_splits(folder)], []
    for new in subjects:
        X, y = ([one for own in subjects if own is not new for one in own[side]] for side in (0, 1))
        model = SlidingClassifier(ridge(32), 50, 25).fit(X, y)
        found.append(model._core.unanswered(model._windows(new[0])))
    yield "unanswered: windows of new subjects, wrist", np.concatenate(found).mean()
    found = [
        SoundClassifier(ridge(32)).fit(*train).unanswered(X)
        for train, (X, _) in digit_splits(folder)
    ]
    yield "unanswered: new speakers, digits", np.concatenate(found).mean()


def agreement_of_push(model, recordings):
    with tempfile.TemporaryDirectory() as folder:
        export = export_c(model, folder)
        build = [*find_compiler(), "-O2", "-shared", "-fPIC", "model.c", "-o", "model.so"]
        subprocess.run(build, cwd=folder, check=True)
        c = ctypes.CDLL(f"{folder}/model.so")
    state = ctypes.create_string_buffer(round(1000 * export.ram))
    proba, same = np.zeros(model.n_classes_, np.float32), []
    for x in recordings:
        stream = model.stream()
        c.model_reset(state)
        for sample in np.array(x.values.T, np.float32, order="C"):
            stream.push(sample)
            if (answer := c.model_push(state, sample.ctypes, proba.ctypes)) != -1:
                same.append(stream.current == (model.classes_[answer] if answer >= 0 else None))
    return np.mean(same)


def overconfidence(model, X, y, max_flash):
    with tempfile.TemporaryDirectory() as folder:
        source = export_c(model, folder, max_flash=max_flash).source
        proba = run_on_host(
            source, X.reshape(len(X), -1, X.shape[-1]), model.n_classes_, find_compiler()
        )
    is_answered = ~np.isnan(proba[:, 0])
    return np.mean((proba.max(axis=1) - (model.classes_[proba.argmax(axis=1)] == y))[is_answered])


def measure_budgets(folder):
    """Other datasets than those by which the budget's two constants were chosen."""
    excesses = []
    for name in ("EOGHorizontalSignal", "Fish", "OSULeaf", "Haptics", "Ham", "Lightning2"):
        X_train, y_train, X, y = load_ucr(name, folder)
        model, X, y = ridge().fit(X_train, y_train), X[::3][:200], y[::3][:200]
        allowed = max(overconfidence(model, X, y, None), 0)
        excesses += [overconfidence(model, X, y, kb) - allowed for kb in BUDGETS]
    yield "most that a budget adds to overconfidence", max(excesses)


def main():
    parser = recordings_parser(__doc__)
    parser.add_argument("--data-dir", type=Path, required=True, help="the archives' folder")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    rows = [
        *measure_recordings(args.recordings),
        *measure_budgets(args.data_dir),
        *measure_clean(args.data_dir),
        *measure_archive(args.data_dir),
    ]
    print(save([{"what": what, "value": value} for what, value in rows], "ranges").to_string())


if __name__ == "__main__":
    main()
