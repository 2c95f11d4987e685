"""What each weighting is worth on the `quick` list: with one view of fixed sizes, and with many."""

import warnings
from contextlib import nullcontext
from functools import partial
from unittest.mock import patch

import numpy as np
from common import archive_parser, dataset_list, save
from joblib import Parallel, delayed

from tsdiscrim import SAXVSM, DiscriminativeVSM, load_ucr
from tsdiscrim.tables import cosines
from tsdiscrim.weighting import WEIGHTINGS

SEEDS = range(2)
FIXED_SIZES = [(share, *sizes) for share in (0.15, 0.4) for sizes in ((4, 4), (8, 4), (8, 8))]


def centroids(_, counts, series_counts, sizes, dtype):
    """Weigh a word by the share of the class's series that hold it: no idf at all."""
    return (counts / sizes.clip(min=1)[..., None]).astype(dtype)


def variants(length):
    """Yield (family, variant, models, context); a variant's accuracy is its models' mean."""

    def seeded(classifier, **parameters):
        return [classifier(random_state=seed, **parameters) for seed in SEEDS]

    for weighting in WEIGHTINGS:
        fixed = [
            SAXVSM(max(round(share * length), letters), letters, alphabet, weighting=weighting)
            for share, letters, alphabet in FIXED_SIZES
        ]
        yield "one view, fixed sizes", weighting, fixed, nullcontext
        yield "many views", weighting, seeded(DiscriminativeVSM, weighting=weighting), nullcontext
    plain = partial(patch.object, cosines, "weigh", centroids)
    yield "many views", "centroids", seeded(DiscriminativeVSM), plain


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
