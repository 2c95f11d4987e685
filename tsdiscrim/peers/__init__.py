"""Estimators of scikit-learn, sktime and aeon, made to look like ours, to be judged."""
