"""The words as features for scikit-learn."""
