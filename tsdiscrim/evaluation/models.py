"""The models' names on the command line and in result files. Quick to import."""

CLASSIFIERS = ("sax-vsm", "sax-vsm-discriminative", "discriminative-vsm", "word-ridge", "vlwea")
DETECTOR = "word-detector"
MODELS = (*CLASSIFIERS, DETECTOR, "word-regressor")
DEFAULT_MODEL = "word-ridge"
COMPARED_MODELS = MODELS[:4]
