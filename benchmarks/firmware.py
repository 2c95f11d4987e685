"""Exported models on an emulated Cortex-M4F: flash, RAM, instructions and accuracy.

Needs Debian's gcc-arm-none-eabi, libnewlib-arm-none-eabi and qemu-system-arm.
"""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from common import HERE, save
from recordings import recordings_parser, watch_split

from tsdiscrim import (
    DiscriminativeVSM,
    Recordings,
    SlidingClassifier,
    WordRidge,
    export_c,
    load_ucr,
)
from tsdiscrim.exporting.host import find_compiler, run_on_host

COMPILE = [
    *("arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"),
    *("-O2", "-I.", "--specs=rdimon.specs", "-Wl,--section-start=.vectors=0"),
    *(HERE / "cortex-m" / "startup.c", HERE / "cortex-m" / "main.c"),
]
EMULATE = [
    *("qemu-system-arm", "-M", "mps2-an386", "-nographic", "-semihosting"),
    *("-icount", "shift=0", "-kernel"),
]
INSTRUCTIONS_PER_TICK = 40  # an instruction takes a nanosecond, and the clock has 25 MHz
N_EMULATED = 20
SETTINGS = [
    *((WordRidge, n_views, None) for n_views in (8, 16, 32, 64, 224)),
    (WordRidge, 224, 32),
    (WordRidge, 224, 12),
    (DiscriminativeVSM, 32, None),
    (DiscriminativeVSM, 256, None),
]


def run(command, folder):
    options = {"cwd": folder, "stdin": subprocess.DEVNULL, "text": True, "timeout": 300}
    return subprocess.check_output(command, **options)


def link(folder, *more):
    """Build the firmware, and return its bytes of flash and of static RAM."""
    run([*COMPILE, *more, "-lm", "-o", "firmware.elf"], folder)
    sizes = run(["arm-none-eabi-size", "firmware.elf"], folder).splitlines()[1].split()
    text, data, bss = map(int, sizes[:3])
    return np.array([text + data, data + bss])


def emulate(folder, rows):
    """Return each row's class, and what the model adds to the firmware's size and time."""
    values = (", ".join(f"{value!s}f" for value in row.T.astype(np.float32).flat) for row in rows)
    (folder / "samples.inc").write_text("".join(f"{{{line}}},\n" for line in values))
    bare = link(folder)
    flash, static_ram = link(folder, "-DWITH_MODEL", "model.c") - bare
    lines = run([*EMULATE, "firmware.elf"], folder).splitlines()
    classes, ticks, stacks = np.loadtxt(lines, int, unpack=True)
    return classes, {
        "flash": flash / 1000,
        "ram": (static_ram + stacks.max()) / 1000,
        "stack": stacks.max() / 1000,
        "instructions": ticks.max() * INSTRUCTIONS_PER_TICK / 1e6,
    }


def measure(model, rows, labels, max_flash):
    """Export a model, and run all rows on the host and a few on the emulator."""
    in_python = model._core._assess(
        model._open(Recordings(rows, channels=model.channel_names_))
    ).probabilities()
    with tempfile.TemporaryDirectory() as folder:
        export = export_c(model, folder, max_flash=max_flash)
        in_c = run_on_host(export.source, rows, model.n_classes_, find_compiler())
        few = np.linspace(0, len(rows) - 1, N_EMULATED).astype(int)
        classes, costs = emulate(Path(folder), rows[few])
    if (classes != in_c[few].argmax(axis=1)).any():
        raise SystemExit("The emulator and the host disagree.")
    return {
        "kept_views": export.n_views,
        **costs,
        "printed_flash": export.flash,
        "printed_ram": export.ram,
        "accuracy": np.mean(model.classes_[in_c.argmax(axis=1)] == labels),
        "python_accuracy": np.mean(model.classes_[in_python.argmax(axis=1)] == labels),
        "agreement": np.mean(in_c.argmax(axis=1) == in_python.argmax(axis=1)),
        "largest_difference": np.nanmax(np.abs(in_c - in_python)),
    }


def on_watch(folder, estimator):
    """Return a sliding model, and the windows of new subjects with their labels."""
    train, (X, y) = watch_split(folder)
    model = SlidingClassifier(estimator, 200).fit(*train)
    windows = model._windows(X)
    return model, np.array(windows.rows(slice(None))), y[windows.owners]


def on_ecg(folder, estimator):
    X_train, y_train, X_test, y_test = load_ucr("ECG5000", folder)
    return estimator.fit(X_train, y_train), X_test.reshape(len(X_test), 1, -1), y_test


def main():
    parser = recordings_parser(__doc__)
    parser.add_argument("--data-dir", type=Path, required=True, help="the archives' folder")
    args = parser.parse_args()
    rows = []
    for data, fit, folder in (
        ("watch", on_watch, args.recordings),
        ("ECG5000", on_ecg, args.data_dir),
    ):
        for kind, n_views, max_flash in SETTINGS:
            setting = {"model": kind.__name__, "n_views": n_views, "max_flash": max_flash}
            tested = fit(folder, kind(n_views, random_state=0))
            rows.append({"data": data, **setting, **measure(*tested, max_flash)})
    print(save(rows, "firmware").to_string())


if __name__ == "__main__":
    main()
