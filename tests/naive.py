"""Slow, obvious versions of the kernels."""

from collections import Counter
from statistics import NormalDist

import numpy as np


def windows(trace, window):
    for start in range(len(trace) - window + 1):
        points = trace[start : start + window]
        if not np.isnan(points).any():
            yield start, points


def flat_deviation(trace, tail=1):
    values = trace[~np.isnan(trace)]
    if len(values) == 0:
        return 0.0
    low, median, high = np.percentile(values, [tail, 50, 100 - tail])
    return 0.01 * values[np.abs(values - median) <= 100 * (high - low)].std()


def inverse_deviation(points, flat):
    return 0.0 if np.ptp(points) == 0 or points.std() < flat else 1 / points.std()


def paa(points, n_segments):
    return np.repeat(points, n_segments).reshape(n_segments, -1).mean(axis=1)


def sax(trace, window, word_length, alphabet_size, reduction):
    """Return (start, word) pairs."""
    cuts = [NormalDist().inv_cdf(k / alphabet_size) for k in range(1, alphabet_size)]
    flat, kept = flat_deviation(trace), []
    for start, points in windows(trace, window):
        means = paa((points - points.mean()) * inverse_deviation(points, flat), word_length)
        letters = np.searchsorted(cuts, means + 1e-9, side="right")
        if kept and reduction != "none":
            distance = np.abs(letters - kept[-1][1]).max()
            if distance <= {"exact": 0, "mindist": 1}[reduction]:
                continue
        kept.append((start, letters))
    return [(start, "".join(chr(97 + letter) for letter in letters)) for start, letters in kept]


def fourier_values(points, flat, level):
    coefficients = np.fft.rfft(points - level) / len(points) * inverse_deviation(points, flat)
    return np.column_stack([coefficients.real, coefficients.imag]).ravel()


def view_values(signal, view):
    """Return, for each position, the values that a view cuts; NaN where it makes no word."""
    span = (view.letters - 1) * view.gap + view.width
    if span > len(signal):
        return np.empty((0, view.letters))
    signal = np.pad(signal.astype(float), span // 2 if view.padded else 0, mode="edge")
    rows = []
    for start in range(len(signal) - span + 1):
        firsts = start + view.gap * np.arange(view.letters)
        means = np.array([signal[first : first + view.width].mean() for first in firsts])
        rows.append(means - view.centred * means.mean())
    return np.array(rows)


def view_bag(signal, view, cuts):
    values, counts = view_values(signal, view), np.zeros(256)
    for region in range(view.regions):
        start, stop = (edge * len(values) // view.regions for edge in (region, region + 1))
        for row in values[start:stop]:
            if not np.isnan(row).any():
                letters = (row > cuts[: view.alphabet - 1, : view.letters]).sum(axis=0)
                word = letters @ view.alphabet ** np.arange(view.letters)
                counts[region * view.alphabet**view.letters + word] += 1
    return np.sqrt(counts / max(counts.sum(), 1))


def table(documents, classes, n_classes, vocabulary):
    counts, series_counts = np.zeros((2, n_classes, len(vocabulary)), dtype=int)
    for document, label in zip(documents, classes, strict=True):
        for word, count in Counter(document).items():
            counts[label, vocabulary.index(word)] += count
            series_counts[label, vocabulary.index(word)] += 1
    return counts, series_counts


def spread(amount, start, n_segments, gap, width, length):
    evidence = np.zeros(length)
    points = [start + segment * gap + k for segment in range(n_segments) for k in range(width)]
    inside = [point for point in points if 0 <= point < length]
    for point in inside:
        evidence[point] += amount / len(inside)
    return evidence


def weights(name, counts, series_counts, class_sizes):
    found, n_classes = np.zeros(counts.shape), len(counts)
    for label, word in zip(*counts.nonzero(), strict=True):
        count, spread = counts[label, word], np.count_nonzero(counts[:, word])
        outsiders = np.delete(class_sizes, label).sum()
        holders_outside = np.delete(series_counts[:, word], label).sum()
        found[label, word] = {
            "discriminative": np.log1p(count / counts[label].max())
            * np.log((outsiders + 1) / (holders_outside + 1)),
            "classic": np.log1p(count) * np.log(n_classes / spread),
            "smooth": (1 + np.log(count)) * (1 + np.log(n_classes / spread)),
        }[name]
    return found


def spectrum(trace, frame):
    power = np.zeros(frame // 2 + 1)
    for start in range(0, len(trace), frame):
        points = trace[start : start + frame]
        if not np.isnan(points).all():
            power += np.abs(np.fft.rfft(np.nan_to_num(points - np.nanmean(points)), frame)) ** 2
    return np.log(np.sqrt(power * frame / np.count_nonzero(~np.isnan(trace))) + 0.01)
