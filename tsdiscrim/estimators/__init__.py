"""What classifiers, regressors and detectors share."""
