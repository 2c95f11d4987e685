"""What it takes to stand around another estimator."""

from typing import Any, ClassVar, Generic, TypeVar

from tsdiscrim.estimators.base import Estimator

Inner = TypeVar("Inner", bound=Estimator)


class Wrapper(Estimator, Generic[Inner]):
    """Prepares series for an `estimator`, which holds the seed and the threads."""

    _tags: ClassVar[dict[str, Any]] = {
        "capability:multithreading": False,
        "capability:random_state": False,
        "property:randomness": "stochastic",
    }
    _wraps: ClassVar[tuple[type, ...]]
    """The kinds that `estimator` may be."""
    _wraps_in_words: ClassVar[str]
    _wrapping_advice: ClassVar[str] = ""
    estimator: Inner
    estimator_: Inner

    def _layers(self) -> list[Estimator]:
        if not isinstance(self.estimator, self._wraps):
            problem = f"estimator must be {self._wraps_in_words}, not {self.estimator!r}."
            raise ValueError(f"{problem} {self._wrapping_advice}".strip())
        return [self, *vars(self).get("estimator_", self.estimator)._layers()]

    def _prepare(self, X: Any) -> Any:
        return self._layers()[1]._prepare(X)

    def _wrap(self, fitted: Inner) -> None:
        """Become the fitted wrapper, be it from training or from a file."""
        self.estimator_ = fitted
        self._answer_like(fitted)
        self._set_schema(fitted._fitted_schema())
