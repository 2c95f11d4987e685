"""Ending a command tidily, on Ctrl-C, SIGTERM or SIGHUP."""

import codecs
import io
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_BLOCK_BYTES = 2**14
_LONGEST_LINE = 50_000  # noise on a port may never end a line
_ENDINGS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]


class Terminated(BaseException):
    """The process was asked to end."""


@contextmanager
def unwinding_on_sigterm() -> Iterator[None]:
    """Raise `Terminated` on SIGTERM, so that drafts are removed; then die of it after all."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return

    def terminate(*_: object) -> None:
        raise Terminated

    signal.signal(signal.SIGTERM, terminate)
    try:
        yield
    except Terminated:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTERM)
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


class InterruptibleLines:
    """Blocks of lines, as they come. A signal or a lost port ends them, but never the work on one.

    As a context, it passes the signal or the error on when that work is done.
    """

    def __init__(self, file: Any, encoding: str) -> None:
        self._file = file
        decoder = codecs.getincrementaldecoder(encoding)("replace")
        self._decoder = io.IncrementalNewlineDecoder(decoder, translate=True)
        self._is_waiting = False
        self._received: int | None = None
        self._failure: OSError | None = None
        self._handlers: dict[int, Any] = {}

    def __enter__(self) -> Iterator[list[str]]:
        if threading.current_thread() is threading.main_thread():
            for number in _ENDINGS:
                if signal.getsignal(number) != signal.SIG_IGN:
                    self._handlers[number] = signal.signal(number, self._receive)
        return self._lines()

    def __exit__(self, *_: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)
        if self._received is not None:
            signal.raise_signal(self._received)
        if self._failure is not None:
            raise OSError(f"Standard input was lost: {self._failure.strerror}") from self._failure

    def _lines(self) -> Iterator[list[str]]:
        rest = ""
        while self._received is None:
            try:
                self._is_waiting = True
                content = self._file.read1(_BLOCK_BYTES)
                self._is_waiting = False
            except KeyboardInterrupt:
                return
            except OSError as error:
                self._is_waiting, self._failure = False, error
                return
            if not content:
                yield [rest]
                return
            *lines, rest = (rest + self._decoder.decode(content)).split("\n")
            yield lines
            rest = rest[-_LONGEST_LINE:]

    def _receive(self, number: int, _: object) -> None:
        is_repeated, self._received = self._received is not None, number
        if self._is_waiting or is_repeated:
            raise KeyboardInterrupt
