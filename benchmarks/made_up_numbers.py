"""WordRegressor on four made-up problems, beside a ridge on the raw points and MiniRocket."""

import warnings

import numpy as np
from common import save
from scipy.ndimage import gaussian_filter1d
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sktime.regression.kernel_based import RocketRegressor

from tsdiscrim import WordRegressor

SEEDS = (0, 1, 2)
N_TRAIN, N_TEST, LENGTH = 300, 300, 128
STEPS = np.arange(LENGTH)


def bumps(centres, width):
    return np.exp(-(((STEPS - np.asarray(centres)[:, None]) / width) ** 2) / 2)


def peak(rng, n):
    places = rng.uniform(10, LENGTH - 10, n)
    return (bumps(places, 3) + rng.normal(0, 0.05, (n, LENGTH)))[:, None], places


def delay(rng, n):
    lags, source = rng.integers(0, 20, n), gaussian_filter1d(rng.normal(size=(n, LENGTH + 20)), 2)
    X = np.array([[x[20:], x[20 - lag :][:LENGTH]] for x, lag in zip(source, lags, strict=True)])
    return X + rng.normal(0, 0.05, X.shape), lags


def mixture(rng, n):
    amounts = rng.uniform(0, 1, (n, 6)) * [1, 5, 5, 5, 5, 5]
    X = amounts @ bumps([60, 30, 52, 66, 75, 100], 9)
    return (X + rng.normal(0, 0.002, X.shape))[:, None], amounts[:, 0]


def one_point(rng, n):
    X = rng.normal(size=(n, 1, LENGTH))
    return X, X[:, 0, 37] + rng.normal(0, 0.02, n)


PROBLEMS = {
    "a peak's place": peak,
    "a delay between channels": delay,
    "one part of a mixture of spectra": mixture,
    "one point of noise": one_point,
}


def make_models(seed):
    flatten = FunctionTransformer(lambda X: X.reshape(len(X), -1))
    penalties = np.logspace(-6, 4, 21)
    return {
        "WordRegressor": WordRegressor(random_state=seed),
        "ridge on the points": make_pipeline(flatten, RidgeCV(penalties)),
        "MiniRocket": RocketRegressor(rocket_transform="minirocket", random_state=seed),
    }


def measure(problem):
    errors = {}
    for seed in SEEDS:
        X, y = problem(np.random.default_rng(seed), N_TRAIN + N_TEST)
        for name, model in make_models(seed).items():
            predicted = model.fit(X[:N_TRAIN], y[:N_TRAIN]).predict(X[N_TRAIN:])
            error = np.sqrt(np.mean((predicted - y[N_TRAIN:]) ** 2)) / y.std()
            errors[name] = errors.get(name, 0) + error / len(SEEDS)
    return errors


def main():
    warnings.simplefilter("ignore")
    rows = [{"problem": name} | measure(problem) for name, problem in PROBLEMS.items()]
    print(save(rows, "made_up_numbers").to_string())


if __name__ == "__main__":
    main()
