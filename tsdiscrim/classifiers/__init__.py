"""The classifiers."""

from tsdiscrim.classifiers.base import WordClassifier
from tsdiscrim.classifiers.discriminative_vsm import DiscriminativeVSM
from tsdiscrim.classifiers.sax_vsm import SAXVSM
from tsdiscrim.classifiers.sliding import SlidingClassifier
from tsdiscrim.classifiers.sound import SoundClassifier
from tsdiscrim.classifiers.vlwea import VLWEA
from tsdiscrim.classifiers.word_ridge import WordRidge

__all__ = [
    "SAXVSM",
    "VLWEA",
    "DiscriminativeVSM",
    "SlidingClassifier",
    "SoundClassifier",
    "WordClassifier",
    "WordRidge",
]
