"""WAV files, and the sizes in their headers, which a recorder that is cut off leaves wrong."""

import io
import re
from pathlib import Path

import numpy as np
import soundfile

from tsdiscrim.reading.formats import reading_as
from tsdiscrim.support.checks import MAX_FILE_BYTES, check_size
from tsdiscrim.support.warning import ReadingWarning, warn

_LEAST_PLACEHOLDER = 2**30
_CHUNK_HEADER_BYTES = 8
_TAG = re.compile(rb"\0?(ID3|TAG|APETAGEX)")


def read_wav(path: Path, as_mono: bool) -> tuple[np.ndarray, int]:
    """Return (channel, time) samples on a scale from -1 to 1 whatever their bits, and the rate.

    `as_mono` averages the channels, in 32 bits, so that long sound takes little memory.
    """
    check_size("its size in bytes", path.stat().st_size, MAX_FILE_BYTES)
    dtype = "float32" if as_mono else "float64"
    with reading_as(".wav"), path.open("rb") as file, soundfile.SoundFile(file) as sound:
        samples = sound.read(sound.frames, dtype, always_2d=True)
        rate = sound.samplerate
        _refuse_cut_short(sound)
        # libsndfile has stopped where the header says that the samples end.
        rest = file.read()
        if not len(samples):
            samples = _read_raw(rest, sound, dtype)
            warn("Its header gives no size, as if it was cut off; all is read.", ReadingWarning)
        elif _holds_samples(rest):
            raise ValueError(
                f"its header tells of {len(samples)} samples, but {len(rest)} more bytes follow, "
                "as if the recorder was cut off; repair it in a sound editor"
            )
    is_mixed = as_mono and samples.shape[1] > 1
    return (samples.mean(axis=1)[None] if is_mixed else samples.T), rate


def _refuse_cut_short(sound: soundfile.SoundFile) -> None:
    # libsndfile takes the file's size where the header's is larger, be that a placeholder.
    sizes = re.search(r"^data : (\d+) \(should be (\d+)", sound.extra_info, re.MULTILINE)
    if sizes and int(sizes[2]) + _CHUNK_HEADER_BYTES < int(sizes[1]) < _LEAST_PLACEHOLDER:
        raise ValueError(f"it is cut short, at {sizes[2]} of its {sizes[1]} bytes of samples")


def _read_raw(content: bytes, like: soundfile.SoundFile, dtype: str) -> np.ndarray:
    if not content or (any(content) and not _holds_samples(content)):
        raise ValueError("it holds no samples")
    samples, _ = soundfile.read(
        io.BytesIO(content),
        dtype=dtype,
        always_2d=True,
        format="RAW",
        samplerate=like.samplerate,
        channels=like.channels,
        subtype=like.subtype,
        endian="BIG" if like.endian == "BIG" else "LITTLE",
    )
    return samples


def _holds_samples(rest: bytes) -> bool:
    """Return whether the bytes after the stated samples are neither a chunk, a tag nor padding."""
    chunk = re.match(rb"(?s)\0?[\w ]{4}(.{4})", rest)
    if chunk and min(int.from_bytes(chunk[1], "little"), int.from_bytes(chunk[1])) <= len(rest):
        return False
    return len(rest) > _CHUNK_HEADER_BYTES and any(rest) and not _TAG.match(rest)
