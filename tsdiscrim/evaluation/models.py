"""The models' names on the command line and in result files. Quick to import."""

MODELS = ("sax-vsm", "sax-vsm-discriminative", "discriminative-vsm", "word-ridge", "vlwea")
DEFAULT_MODEL = "word-ridge"
COMPARED_MODELS = MODELS[:4]
