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
        # Executor.map would submit everything at once, and results could pile up in memory.
        pool = ThreadPoolExecutor(self.n_threads)
        pending: deque[Future[Result]] = deque()
        try:
            for item in items:
                pending.append(pool.submit(function, item))
                if len(pending) > 2 * self.n_threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)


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
