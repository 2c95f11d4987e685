"""Exported detectors: what they take on emulated boards, and their alarms beside Python's."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
from alarm_sets import PUMP_TRAINING, read_anomalies
from common import save
from emulating import M0, M4F, emulate, measure_flash
from recordings import recordings_parser

from tsdiscrim import WordDetector, export_c, read_series
from tsdiscrim.exporting.detector.comparing import ANSWER_WIDTH, compare_alarms
from tsdiscrim.exporting.export import plan
from tsdiscrim.exporting.host import find_compiler, run_on_host

PHONE_COUNT, PHONE_TRAINING, N_EMULATED = 0.001, 10_000, 4096
BUDGET = 24
FAR = 300  # steps from a fault, beyond which an alarm is false


def measure_costs(recordings, folder):
    """Watch a phone's accelerometer. Three channels get twice `n_views` in each span."""
    X, _ = read_series(recordings / "phone/recordings/user01_exp01.csv")
    x = X[0].to_numpy()[:3]
    counts = np.rint(x[:, PHONE_TRAINING:][:, :N_EMULATED] / PHONE_COUNT).astype(np.int16)
    for n_views in (4, 8, 32):
        detector = WordDetector(n_views=n_views, random_state=0).fit(x[:, :PHONE_TRAINING])
        export = export_c(detector, folder, count_size=PHONE_COUNT)
        answers = emulate(M0, folder, [counts])
        yield {
            "views a span": export.n_views,
            "flash, kB": measure_flash(M0, folder) / 1000,
            "RAM, kB": answers.ram / 1000,
            "thousand instructions a sample": answers.work.mean() / 1000,
            "at most": answers.work.max() / 1000,
            "flash on an M4F": measure_flash(M4F, folder) / 1000,
            "as printed": export.flash,
        }


def read_pump(recordings):
    X, y = read_series(recordings / "pump", label_column="anomaly")
    for x, labels in zip(X, y, strict=True):
        if labels[0] is not None:
            yield *np.split(x.to_numpy(), [PUMP_TRAINING], axis=1), labels[PUMP_TRAINING:] == 1


def read_archive(recordings):
    for x, n_normal, start, stop in read_anomalies(recordings):
        steps = np.arange(n_normal, len(x))
        yield x[None, :n_normal], x[None, n_normal:], (start <= steps) & (steps < stop)


def measure_alarms(logs, n_views, max_flash, folder):
    rows = []
    for normal, later, is_fault in logs:
        detector = WordDetector(n_views=n_views, random_state=0).fit([normal])
        source = export_c(detector, folder, max_flash=max_flash).source
        answers = run_on_host(source, [later], ANSWER_WIDTH, find_compiler())
        # Python has all the views, whatever the budget.
        whole = plan(detector, None, None, None)
        raised, late, missed, added = compare_alarms(whole, [later], answers)
        faults = np.flatnonzero(is_fault)
        is_near = np.zeros(len(is_fault), bool)
        is_near[max(faults[0] - FAR, 0) : faults[-1] + FAR] = True
        is_hit = answers[is_near, 0].any()
        rows.append(
            [not (late or missed or added), *map(len, (raised, late, missed, added)), is_hit]
        )
    names = "with the same alarms", "alarms raised", "late", "missed", "added", "faults found"
    return {"recordings": len(rows), **dict(zip(names, np.sum(rows, axis=0), strict=True))}


def main():
    recordings = recordings_parser(__doc__).parse_args().recordings
    warnings.simplefilter("ignore")
    settings = {  # the pump's eight channels get three times `n_views`
        "anomalies, 8 views a span": (read_archive, 8, None),
        "anomalies, 32": (read_archive, 32, None),
        f"anomalies, 32, in {BUDGET} kB": (read_archive, 32, BUDGET),
        "pump, 9 views a span": (read_pump, 3, None),
        "pump, 96": (read_pump, 32, None),
    }
    with tempfile.TemporaryDirectory() as name:
        print(save(measure_costs(recordings, Path(name)), "detector_costs").to_string())
        rows = [
            {"what": what, **measure_alarms(read(recordings), *options, Path(name))}
            for what, (read, *options) in settings.items()
        ]
    print(save(rows, "detector_agreement").to_string())


if __name__ == "__main__":
    main()
