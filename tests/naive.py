"""Slow, obvious versions of the kernels."""

import itertools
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


def view_values(signals, view):
    """Return, for each position, the values that a view cuts; NaN where it makes no word."""
    span = max(*view.places, *(place or 0 for place in view.against)) + view.width
    if span > len(signals[view.channels[0]]):
        return np.empty((0, view.letters))
    padding = span // 2 if view.padded else 0
    padded = {c: np.pad(signals[c].astype(float), padding, mode="edge") for c in view.channels}
    rows = []
    for start in range(len(padded[view.channels[0]]) - span + 1):
        letters = []
        for channel, place, against in zip(
            view.letter_channels, view.places, view.against, strict=True
        ):
            points = padded[channel][start:]
            less = 0 if against is None else points[against : against + view.width].mean()
            letters.append(points[place : place + view.width].mean() - less)
        rows.append(letters - view.centred * np.mean(letters))
    return np.array(rows)


def region_shares(position, n_positions, view):
    if view.soft:
        centres = (np.arange(view.regions) + 0.5) * n_positions / view.regions
        return np.array([np.interp(position + 0.5, centres, own) for own in np.eye(view.regions)])
    edges = np.arange(view.regions + 1) * n_positions // view.regions
    return (edges[:-1] <= position) & (position < edges[1:])


def view_words(signals, view, cuts):
    """Yield the position, the column and the share of each word."""
    values = view_values(signals, view)
    for position, row in enumerate(values):
        if not np.isnan(row).any():
            letters = (row > cuts[: view.alphabet - 1, : view.letters]).sum(axis=0)
            word = letters @ view.alphabet ** np.arange(view.letters)
            for region, share in enumerate(region_shares(position, len(values), view)):
                if share > 1e-9:
                    yield position, region * view.alphabet**view.letters + word, float(share)


def view_bag(signals, view, cuts):
    counts = np.zeros(256)
    for _, column, share in view_words(signals, view, cuts):
        counts[column] += share
    return np.sqrt(counts / max(counts.sum(), 1))


def dual_ascent(features, targets, means, penalty, order):
    """Return the last weights and intercepts after a step for each row in `order`."""
    rows = np.column_stack([features - means, np.full(len(features), np.sqrt(0.1))])
    duals, weights = np.zeros(targets.shape), np.zeros((targets.shape[1], rows.shape[1]))
    for row in order:
        error = targets[row] - targets.mean(axis=0) - weights @ rows[row] - penalty * duals[row]
        step = error / (rows[row] @ rows[row] + penalty)
        duals[row] += step
        weights += np.outer(step, rows[row])
    coef = weights[:, :-1]
    return coef, targets.mean(axis=0) + weights[:, -1] * np.sqrt(0.1) - coef @ means


def table(documents, classes, n_classes, vocabulary):
    counts, series_counts = np.zeros((2, n_classes, len(vocabulary)), dtype=int)
    for document, label in zip(documents, classes, strict=True):
        for word, count in Counter(document).items():
            counts[label, vocabulary.index(word)] += count
            series_counts[label, vocabulary.index(word)] += 1
    return counts, series_counts


def spread(amount, start, segments, n_tracks, length):
    evidence = np.zeros((n_tracks, length))
    points = [
        (track, start + offset + k) for track, offset, width in segments for k in range(width)
    ]
    inside = [point for point in points if 0 <= point[1] < length]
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


def best_path(scores, log_transitions):
    """The best of all paths through (stretch, class) scores."""

    def total(path):
        transitions = sum(log_transitions[a, b] for a, b in itertools.pairwise(path))
        return transitions + sum(scores[place, label] for place, label in enumerate(path))

    return max(itertools.product(range(scores.shape[1]), repeat=len(scores)), key=total)


def count_events(truth, predicted, label):
    """The true events of a label, the predicted ones, and the hits."""

    def events(steps):
        kept = [step for step, true in zip(steps, truth, strict=True) if true >= 0]
        runs = itertools.groupby(enumerate(kept), key=lambda pair: pair[1])
        return [{place for place, _ in run} for own, run in runs if own == label]

    true, found, used = events(truth), events(predicted), []
    for event in true:
        near = [f for f in found if 4 * len(f & event) >= len(f | event) and f not in used]
        used += near[:1]
    return [len(true), len(found), len(used)]


def mel_powers(wave, rate, n_bands, n_points):
    """Return the (band, frame) powers, by one sum for each bin of each frame."""
    frame, hop = round(0.025 * rate), round(0.01 * rate)
    mels = np.linspace(*(2595 * np.log10(1 + f / 700) for f in (50, rate / 2)), n_bands + 2)
    corners = 700 * (10 ** (mels / 2595) - 1)
    starts, steps = range(0, len(wave) - frame + 1, hop), np.arange(frame)
    powers = np.zeros((n_bands, len(starts)))
    for column, start in enumerate(starts):
        points = wave[start : start + frame]
        points = (points - points.mean()) * np.sin(np.pi * steps / frame) ** 2
        for cycles in range(n_points // 2 + 1):
            power = abs(points @ np.exp(-2j * np.pi * cycles * steps / n_points)) ** 2
            hertz = cycles * rate / n_points
            for band in range(n_bands):
                low, centre, high = corners[band : band + 3]
                weight = min((hertz - low) / (centre - low), (high - hertz) / (high - centre))
                powers[band, column] += max(weight, 0) * power
    return powers
