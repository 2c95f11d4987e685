"""From waves to mel bands, which the classifiers read as channels."""
