"""The likeliest path of classes through a recording (Viterbi, 1967)."""

import numpy as np

from tsdiscrim.support.compiling import bare_kernel

_PRIOR_COUNT = 0.5
_LEAST_LEAVING = 1e-6
PRIOR_DISCOUNT = 1 / 3
_LEAST_PROBABILITY = np.finfo(float).tiny


def learn_transitions(codes: list[np.ndarray], n_classes: int, step: int) -> np.ndarray:
    """Return the (from, to) probabilities of a class being followed by one a `step` later.

    `codes` has each recording's classes by time step, which are negative where it has none.
    """
    counts = np.full((n_classes, n_classes), _PRIOR_COUNT)
    for recording_codes in codes:
        classes = recording_codes[::step]
        classes = classes[classes >= 0]
        np.add.at(counts, (classes[:-1], classes[1:]), 1)
        if len(classes) and classes.min() == classes.max():
            # It shows no switch, so its end stands for one to any class.
            counts[classes[-1]] += 1 / n_classes
    # However short events are, no switch is likelier than staying.
    np.fill_diagonal(counts, counts.max(axis=1))
    return counts / counts.sum(axis=1, keepdims=True)


def extend_transitions(transitions: np.ndarray, places: np.ndarray, n_classes: int) -> np.ndarray:
    """Return the transitions with new classes between the `places` of the old ones.

    A new class lasts as a usual one does, and is as likely to come next as an average other.
    """
    leaving = np.maximum(1 - transitions.diagonal(), _LEAST_LEAVING)
    extended = np.full((n_classes, n_classes), np.median(leaving) / max(n_classes - 1, 1))
    np.fill_diagonal(extended, 1 - np.median(leaving))
    extended[places] = leaving[:, None] / max(len(transitions) - 1, 1)
    extended[np.ix_(places, places)] = transitions
    return extended / extended.sum(axis=1, keepdims=True)


def log_likelihoods(
    proba: np.ndarray, priors: np.ndarray, sizes: np.ndarray, window: int, step: int
) -> np.ndarray:
    """Return what each class scores in stretches of some sizes, given their probabilities.

    Each probability holds its class's prior, and so do the transitions. Counted at every step, the
    priors would let the commonest class swallow weak events, so a part of them is taken out.
    A stretch counts by its size in steps, and for less the more that windows overlap.
    """
    weights = sizes / step * np.sqrt(step / window)
    scores = np.log(np.maximum(proba, _LEAST_PROBABILITY)) - PRIOR_DISCOUNT * np.log(priors)
    return scores * weights[:, None]


def advance(
    totals: np.ndarray | None, scores: np.ndarray, log_transitions: np.ndarray
) -> tuple[np.ndarray | None, np.ndarray]:
    """Extend the best path to each class over some (stretch, class) scores.

    `totals` are those paths' scores so far, or None at the start. Return the new ones, and for
    each stretch and class the class before it on its best path.
    """
    before = np.zeros(scores.shape, np.int32)
    if not len(scores):
        return totals, before
    first = int(totals is None)
    totals = (scores[0] if totals is None else totals).copy()
    _advance(totals, np.empty_like(totals), scores[first:], log_transitions, before[first:])
    return totals, before


def trace_back(totals: np.ndarray, before: np.ndarray) -> np.ndarray:
    """Return each stretch's class on the path that ends best."""
    path = np.empty(len(before), np.int64)
    _trace_back(int(totals.argmax()), before, path)
    return path


@bare_kernel
def _advance(
    totals: np.ndarray,
    best: np.ndarray,
    scores: np.ndarray,
    log_transitions: np.ndarray,
    before: np.ndarray,
) -> None:
    for stretch in range(len(scores)):
        for now in range(len(totals)):
            best[now] = -np.inf
        for earlier in range(len(totals)):
            for now in range(len(totals)):
                total = totals[earlier] + log_transitions[earlier, now]
                if total > best[now]:
                    best[now] = total
                    before[stretch, now] = earlier
        # Only differences count, and a stream's totals would grow for ever.
        shift = best[0]
        for now in range(len(totals)):
            totals[now] = best[now] - shift + scores[stretch, now]


@bare_kernel
def _trace_back(last: int, before: np.ndarray, path: np.ndarray) -> None:
    for stretch in range(len(path) - 1, -1, -1):
        path[stretch] = last
        last = before[stretch, last]
