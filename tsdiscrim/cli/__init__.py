"""The command line: parsing and printing only."""

import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from tsdiscrim.cli.arguments import make_parser
from tsdiscrim.cli.signals import unwinding_on_sigterm
from tsdiscrim.support.text import describe_error


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # no label may fail in a terminal's encoding
            stream.reconfigure(errors="backslashreplace")
    args = make_parser().parse_args(argv)
    try:
        # Imported only now, so that `--help` answers at once.
        command = import_module(f"{__name__}.{args.command}")
        with warnings.catch_warnings(), unwinding_on_sigterm():
            warnings.showwarning = _show_warning
            status = command.run(args)
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("tsdiscrim: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        print(f"tsdiscrim: error: {describe_error(error)}", file=sys.stderr)
        return 1
    return status


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    print(f"tsdiscrim: warning: {describe_error(ValueError(message))}", file=sys.stderr)
