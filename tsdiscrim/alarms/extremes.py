"""How far a channel goes in normal running, measured so that one event does not decide it."""

import numpy as np

SIDES = (-1.0, 1.0)
"""A reading times its side is large where the reading is low, or high. So one rule serves both."""
N_PARTS = 12
RUN_ROOM = 1.5


def part_maxima(values: np.ndarray) -> np.ndarray:
    """Return the greatest value in each twelfth of some values, the greatest first."""
    firsts = np.arange(N_PARTS) * len(values) // N_PARTS
    return np.sort(np.maximum.reduceat(values, firsts))[::-1]


def least_in_a_row(values: np.ndarray, count: int) -> np.ndarray:
    """Return the least of each `count` neighbours: the level that all of them reach."""
    covered = 1
    while covered < count and len(values) > count:
        shift = min(covered, count - covered)
        values = np.minimum(values[:-shift], values[shift:])
        covered += shift
    return values


def quantiles(values: np.ndarray, shares: list[float], most: int = 4096) -> np.ndarray:
    """Return the values at some shares of the ascending order, from a sample of them."""
    # An even spacing would meet a rhythm at one phase only. Multiples of the golden ratio do not.
    places = (np.arange(most) * 0.6180339887498949 % 1 * len(values)).astype(np.int64)
    ordered = np.sort(values if len(values) <= most else values[places])
    return ordered[(np.array(shares) * (len(ordered) - 1)).round().astype(np.int64)]


def longest_allowed(lengths: np.ndarray) -> float:
    """Return from what length a run is a fault, given the lengths of those in normal running.

    Runs that vary much in length get more room than runs that are all alike, or than one that
    stands alone, as an outage does.
    """
    longest, second, *_, sixth = np.sort(np.append(lengths, np.zeros(6)))[:-7:-1]
    return float(max(RUN_ROOM * longest, min(3 * second, second + 8 * (second - sixth))))
