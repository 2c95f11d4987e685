"""What each weighting and each design choice is worth, on the `quick` list.

The weightings are compared with one view, at the same fixed sizes, and with many. Design choices
are undone one at a time by patching the package's constants.
"""

import warnings
from contextlib import nullcontext
from functools import partial
from unittest.mock import patch

import numpy as np
from common import archive_parser, dataset_list, save
from joblib import Parallel, delayed

from tsdiscrim import SAXVSM, DiscriminativeVSM, WordRidge, load_ucr
from tsdiscrim.views import drawing, signals
from tsdiscrim.weighting import WEIGHTINGS

FIXED_SIZES = [(share, *sizes) for share in (0.15, 0.4) for sizes in ((4, 4), (8, 4), (8, 8))]


def without(*kinds):
    turns = tuple(kind for kind in drawing.SIGNAL_TURNS if kind not in kinds)
    return partial(patch.object, drawing, "SIGNAL_TURNS", turns)


CHANGES = {
    "no spectrum views": without(signals.SPECTRUM),
    "no difference views": without(signals.DIFFERENCE),
    "no jitter in the cuts": partial(patch.object, drawing, "CUT_JITTER", 0),
    "no padding": partial(patch.object, drawing, "PADDED_SHARE", 0),
}


def variants(length):
    """Yield (family, variant, models, context); a variant's accuracy is its models' mean."""
    for weighting in WEIGHTINGS:
        fixed = [
            SAXVSM(max(round(share * length), letters), letters, alphabet, weighting=weighting)
            for share, letters, alphabet in FIXED_SIZES
        ]
        yield "one view, fixed sizes", weighting, fixed, nullcontext
        many = [DiscriminativeVSM(weighting=weighting, random_state=0)]
        yield "many views", weighting, many, nullcontext
    for classifier in (DiscriminativeVSM, WordRidge):
        yield classifier.__name__, "default", [classifier(random_state=0)], nullcontext
        yield classifier.__name__, "64 views", [classifier(64, random_state=0)], nullcontext
        for name, change in CHANGES.items():
            yield classifier.__name__, name, [classifier(random_state=0)], change


def measure(name, data_dir):
    X_train, y_train, X_test, y_test = load_ucr(name, data_dir)
    rows = []
    for family, variant, models, context in variants(X_train.shape[2]):
        with context(), warnings.catch_warnings(action="ignore"):
            accuracy = np.mean([m.fit(X_train, y_train).score(X_test, y_test) for m in models])
        rows.append({"dataset": name, "family": family, "variant": variant, "accuracy": accuracy})
    return rows


def main():
    parser = archive_parser(__doc__)
    parser.add_argument("--jobs", type=int, default=1, help="datasets at a time")
    args = parser.parse_args()
    jobs = (delayed(measure)(name, args.data_dir) for name in dataset_list("quick"))
    frame = save([row for rows in Parallel(args.jobs)(jobs) for row in rows], "ablation")
    print(frame.groupby(["family", "variant"], sort=False).accuracy.mean().round(4).to_string())


if __name__ == "__main__":
    main()
