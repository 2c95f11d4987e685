"""The models' names on the command line and in result files. Quick to import."""

COMPARED_MODELS = ("sax-vsm", "sax-vsm-discriminative", "discriminative-vsm", "word-ridge")
CLASSIFIERS = (*COMPARED_MODELS, "vlwea")
MODELS = (*CLASSIFIERS, "word-detector", "word-regressor")
DEFAULT_MODEL = "word-ridge"
