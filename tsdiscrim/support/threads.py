"""Spreading work over threads.

Work is cut the same way whatever `n_jobs` is, and BLAS is held to one thread, so that results do
not depend on the number of threads.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from numbers import Integral
from typing import TypeVar

import joblib
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Workers:
    """A number of threads, and whether their work shows a progress bar."""

    n_threads: int = 1
    verbose: bool = False

    @classmethod
    def from_n_jobs(cls, n_jobs: int | None, verbose: bool = False) -> "Workers":
        """Read `n_jobs` as scikit-learn does: None is 1, -1 is every core, -2 all but one."""
        if n_jobs is None:
            n_jobs = 1
        if not isinstance(n_jobs, Integral) or n_jobs == 0:
            raise ValueError(f"n_jobs must be a whole number other than 0, not {n_jobs!r}.")
        return cls(n_jobs if n_jobs > 0 else max(joblib.cpu_count() + 1 + n_jobs, 1), verbose)

    def map(
        self, function: Callable[[Item], Result], items: Sequence[Item], task: str
    ) -> Iterable[Result]:
        """Yield the result for each item, in order."""
        serial = self.n_threads == 1 or len(items) == 1
        results = map(function, items) if serial else self._threaded(function, items)
        return tqdm(results, task, len(items), leave=False) if self.verbose else results

    def _threaded(
        self, function: Callable[[Item], Result], items: Sequence[Item]
    ) -> Iterator[Result]:
        # The calling thread is one of the workers. If it only waited, it would compete with them
        # for a core whenever it woke, and two new threads would often start on the same one.
        pool = ThreadPoolExecutor(self.n_threads - 1)
        pending: deque[tuple[Item, Future[Result]]] = deque()
        try:
            for item in items:
                pending.append((item, pool.submit(function, item)))
                if len(pending) > 2 * self.n_threads:  # so that results cannot pile up in memory
                    yield _oldest_result(function, pending)
            while pending:
                yield _oldest_result(function, pending)
        finally:
            pool.shutdown(cancel_futures=True)


def _oldest_result(
    function: Callable[[Item], Result], pending: deque[tuple[Item, Future[Result]]]
) -> Result:
    """Remove the oldest task and return its result. Until then, take over those not yet begun."""
    for place in range(len(pending)):
        if pending[0][1].done():
            break
        item, future = pending[place]
        if future.cancel():
            pending[place] = item, _run_here(function, item)
    return pending.popleft()[1].result()


def _run_here(function: Callable[[Item], Result], item: Item) -> Future[Result]:
    """Keep an error until its turn, so that the first bad series is the one to be named."""
    future: Future[Result] = Future()
    try:
        future.set_result(function(item))
    except Exception as error:
        future.set_exception(error)
    return future


_blas_lock = threading.Lock()
_blas_limit = ExitStack()
_blas_users = 0
_blas_controller = cache(ThreadpoolController)


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread. The setting is global, so the last caller to leave restores it."""
    global _blas_users
    with _blas_lock:
        if _blas_users == 0:
            _blas_limit.enter_context(_blas_controller().limit(limits=1, user_api="blas"))
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if _blas_users == 0:
                _blas_limit.close()
