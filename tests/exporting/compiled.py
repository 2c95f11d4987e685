"""Building and calling exported models."""

import ctypes
import os
import shutil
import subprocess

import numpy as np
import pytest

STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
SANITIZERS = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]


def need(*programs):
    """Return the first of some programs. Without one a test is skipped, but in CI it fails."""
    for program in programs:
        if not shutil.which(program):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")
    return programs[0]


def build(*command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    return done.stdout


class Library:
    """An exported model, named "model", loaded into this process."""

    def __init__(self, export, n_classes):
        folder = export.source.parent
        build(need("gcc"), "-O1", "-shared", "-fPIC", "model.c", "-o", "m.so", folder=folder)
        self.c = ctypes.CDLL(str(folder / "m.so"))
        self.state = ctypes.create_string_buffer(b"\xff" * round(1000 * export.ram))
        self._n_classes = n_classes

    def call(self, function, series, *length):
        """Return the result and the probabilities, for (channel, time) samples."""
        samples = np.ascontiguousarray(np.transpose(series), np.float32)
        probabilities = np.zeros(self._n_classes, np.float32)
        result = function(self.state, samples.ctypes, *length, probabilities.ctypes)
        return result, probabilities

    def predict(self, series):
        return self.call(self.c.model_predict, series, np.shape(series)[-1])

    def push(self, sample):
        return self.call(self.c.model_push, sample)

    def texts(self, name, count):
        return [text.decode() for text in (ctypes.c_char_p * count).in_dll(self.c, name)]
