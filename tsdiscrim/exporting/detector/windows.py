"""The tables of the watches that judge windows of blocks: their spread, and their means."""

import numpy as np

from tsdiscrim.alarms import together
from tsdiscrim.alarms.moments import LASTING_ROUGHNESS, ROUGHNESS, block_size
from tsdiscrim.alarms.spread import WINDOW_BLOCKS
from tsdiscrim.exporting.arithmetic import LARGEST_INT32, as_integers, as_logarithms
from tsdiscrim.exporting.c_text import table
from tsdiscrim.exporting.detector.program import Program

_LARGEST_MEASURE = 2**30
_NO_MEMBER = 255
_ALARM_MEAN, _GAIN_ONE, _PRECISION_ONE = 2**10, 2**24, 2**14


def write_spreads(program: Program) -> list[str]:
    """Return a `spread_entry` for each (level, channel, length, measure)."""
    spreads = program.baseline.spreads
    if not spreads.n_levels:
        return []
    is_noisy = (np.arange(LASTING_ROUGHNESS + 1) == LASTING_ROUGHNESS)[:, None]
    is_watched = np.isfinite(spreads.bounds)
    rooms = (spreads.rooms / program.sensitivity).clip(max=20)
    usual = np.where(is_watched, np.abs(spreads.bounds), 0) + spreads.floors
    limits = usual * np.exp(np.where(is_noisy, rooms, -rooms)) - spreads.floors

    # The C keeps the norm of the bends, not their root mean square.
    sizes = np.array(list(map(block_size, range(spreads.n_levels))))[:, None]
    counts = np.ones(limits.shape[:3])
    counts[..., ROUGHNESS] = sizes * WINDOW_BLOCKS
    counts[..., LASTING_ROUGHNESS] = sizes
    gains = np.sqrt(counts)[..., None] / program.door.units
    limits = as_integers(limits * gains, _LARGEST_MEASURE).clip(min=0)
    fields = [
        np.where(is_watched, limits, np.where(is_noisy, LARGEST_INT32, 0)),
        as_integers(spreads.floors * gains, _LARGEST_MEASURE).clip(min=1),
        as_logarithms(rooms).clip(min=1),
    ]
    entries = np.moveaxis(np.stack(fields, axis=-1), 3, 1)
    return [table("spread_entry", "spreads", entries.reshape(-1, len(fields)))]


def find_widths(program: Program) -> list[int]:
    """Return which widths of windows the channels are compared over."""
    compared = program.baseline.together
    # The limits on levels watch the shortest mean of a lone channel.
    return list(range(compared.members.size == 1, len(compared.covariances)))


def write_together(program: Program) -> list[str]:
    """Return the groups of channels, and their precisions with a unit diagonal."""
    if not (widths := find_widths(program)):
        return []
    compared = program.baseline.together
    members = compared.members
    is_member = members != together.NO_MEMBER
    are_members = is_member[:, :, None] & is_member[:, None, :]
    covariances = np.where(are_members, compared.covariances[widths], np.eye(members.shape[1]))
    precisions = np.linalg.inv(covariances)
    roots = np.sqrt(np.diagonal(precisions, axis1=-2, axis2=-1))
    precisions /= roots[..., :, None] * roots[..., None, :]
    deviations = program.door.lengths(compared.scales)[members]
    gains = roots * program.sensitivity / deviations * _ALARM_MEAN * _GAIN_ONE
    return [
        table("uint8_t", "width_levels", [together.LEVELS[width] for width in widths]),
        table("uint8_t", "members", np.where(is_member, members, _NO_MEMBER).ravel()),
        table("int32_t", "member_gains", as_integers(gains.ravel())),
        table("int16_t", "precisions", as_integers(precisions.ravel() * _PRECISION_ONE)),
    ]
