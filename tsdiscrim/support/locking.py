"""One writer to a file."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout


@contextmanager
def exclusive(path: Path | None) -> Iterator[None]:
    """Refuse a file that another command is writing. The system frees a dead one's lock."""
    if path is None or (path.exists() and not path.is_file()):
        yield
        return
    beside = path.resolve().with_name(f".{path.resolve().name}.lock")
    try:
        lock = FileLock(beside).acquire(blocking=False)
    except Timeout:
        raise ValueError(
            f"Another command is writing {path}; wait for it, or name another file."
        ) from None
    with lock:
        try:
            yield
        finally:
            with suppress(OSError):  # Windows removes it on release instead
                beside.unlink()
