"""Bringing sound files to one rate."""

from collections import Counter
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from tsdiscrim.reading.layout import Expected, Rate
from tsdiscrim.reading.options import FileOptions
from tsdiscrim.reading.recordings import Recordings
from tsdiscrim.support.text import listed
from tsdiscrim.support.warning import ReadingWarning, warn

_FINEST_RATIO = 2000  # a filter grows with a ratio's terms; beyond these, no ear hears the error


def is_wav(path: Path | str) -> bool:
    """Tell a sound file by its name."""
    return Path(path).suffix.lower() == ".wav"


def at_one_rate(
    paths: list[Path], found: list[Recordings], options: FileOptions, expected: Expected
) -> list[Recordings]:
    """Resample WAV files to the rate of a model, or the stated one, or else their commonest."""
    rates = {
        path: own.rate for path, own in zip(paths, found, strict=True) if own.rate and is_wav(path)
    }
    if not expected.sound or not rates:
        return found
    counts = Counter(rates.values())
    commonest = min(counts, key=lambda rate: (-counts[rate], rate))
    in_training = expected.layout.rate and expected.layout.rate.hertz
    target = in_training or options.rate or commonest
    others = [path for path, rate in rates.items() if rate != target]
    if not others:
        return found
    if lower := [path for path in others if rates[path] < target]:
        lowest = min(rates[path] for path in lower)
        warn(
            f"Sound at {lowest:g} samples a second has nothing above {lowest / 2:g} Hz, but the "
            f"model's bands reach {target / 2:g} Hz, so it may be misjudged: "
            f"{listed([path.name for path in lower], 3)}. A model fitted with --rate {lowest:g} "
            "needs no more.",
            ReadingWarning,
        )
    spelt = ", ".join(f"{rate:g}" for rate in sorted(counts.keys() - {target}))
    what = others[0].name if len(others) == 1 else f"{len(others)} files"
    message = f"Resampled {what} from {spelt} to {target:g} samples a second"
    return [
        _resample(own, rates.get(path, target), target, message)
        for path, own in zip(paths, found, strict=True)
    ]


def _resample(found: Recordings, rate: float, target: float, message: str) -> Recordings:
    from scipy.signal import resample_poly  # slow to import, and seldom needed

    found = replace(found, origins=found.origins | {"resampling": message})
    if rate == target:
        return found
    ratio = Fraction(target / rate).limit_denominator(_FINEST_RATIO)
    # Padding by the mean keeps an offset from clicking at the ends.
    waves = resample_poly(found.rows, ratio.numerator, ratio.denominator, axis=2, padtype="mean")
    return replace(found, rows=waves, layout=replace(found.layout, rate=Rate(1 / target)))
