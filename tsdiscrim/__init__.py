"""Find classes, events, alarms or numbers in time series, by the words they contain."""

from typing import TYPE_CHECKING

import lazy_loader

from tsdiscrim._version import __version__

if TYPE_CHECKING:  # for editors and type checkers, which cannot see lazy names
    from tsdiscrim import weighting
    from tsdiscrim.alarms.sound_detector import SoundDetector
    from tsdiscrim.alarms.stream import AlarmStream
    from tsdiscrim.alarms.word_detector import WordDetector
    from tsdiscrim.classifiers import (
        SAXVSM,
        VLWEA,
        DiscriminativeVSM,
        SlidingClassifier,
        SoundClassifier,
        WordRidge,
    )
    from tsdiscrim.data.recording import Recording
    from tsdiscrim.data.recordings import Recordings
    from tsdiscrim.evaluation.benchmarking import benchmark
    from tsdiscrim.evaluation.comparing import Comparison, compare
    from tsdiscrim.evaluation.evaluating import evaluate
    from tsdiscrim.explanation.explanation import Explanation
    from tsdiscrim.explanation.sound import SoundExplanation
    from tsdiscrim.exporting.export import export_c
    from tsdiscrim.judging.classification import Evaluation
    from tsdiscrim.judging.detection import AlarmEvaluation
    from tsdiscrim.judging.regression import RegressionEvaluation
    from tsdiscrim.reading.series_file import read_series
    from tsdiscrim.reading.ucr import load_ucr
    from tsdiscrim.regressors.sliding import SlidingRegressor
    from tsdiscrim.regressors.sound import SoundRegressor
    from tsdiscrim.regressors.stream import NumberStream
    from tsdiscrim.regressors.word_regressor import WordRegressor
    from tsdiscrim.storing.model_file import load_model, save_model
    from tsdiscrim.streaming.stream import Stream
    from tsdiscrim.support.warning import (
        FitWarning,
        InputWarning,
        NamesWarning,
        PredictionWarning,
        ReadingWarning,
        TsdiscrimWarning,
    )
    from tsdiscrim.tables.table import ClassWordTable
    from tsdiscrim.transformers.bag_of_words import BagOfWords
    from tsdiscrim.transformers.view_bags import ViewBags

# Names load on first use: sktime and numba take seconds to import, and `--help` needs neither.
__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submodules=["weighting"],
    submod_attrs={
        "alarms.word_detector": ["WordDetector"],
        "alarms.sound_detector": ["SoundDetector"],
        "alarms.stream": ["AlarmStream"],
        "classifiers": [
            "SAXVSM",
            "VLWEA",
            "DiscriminativeVSM",
            "SlidingClassifier",
            "SoundClassifier",
            "WordRidge",
        ],
        "data.recording": ["Recording"],
        "data.recordings": ["Recordings"],
        "judging.classification": ["Evaluation"],
        "judging.detection": ["AlarmEvaluation"],
        "evaluation.benchmarking": ["benchmark"],
        "evaluation.comparing": ["Comparison", "compare"],
        "evaluation.evaluating": ["evaluate"],
        "judging.regression": ["RegressionEvaluation"],
        "streaming.stream": ["Stream"],
        "explanation.explanation": ["Explanation"],
        "explanation.sound": ["SoundExplanation"],
        "exporting.export": ["export_c"],
        "reading.series_file": ["read_series"],
        "reading.ucr": ["load_ucr"],
        "regressors.sliding": ["SlidingRegressor"],
        "regressors.sound": ["SoundRegressor"],
        "regressors.stream": ["NumberStream"],
        "regressors.word_regressor": ["WordRegressor"],
        "storing.model_file": ["load_model", "save_model"],
        "support.warning": [
            "FitWarning",
            "InputWarning",
            "NamesWarning",
            "PredictionWarning",
            "ReadingWarning",
            "TsdiscrimWarning",
        ],
        "tables.table": ["ClassWordTable"],
        "transformers.view_bags": ["ViewBags"],
        "transformers.bag_of_words": ["BagOfWords"],
    },
)
