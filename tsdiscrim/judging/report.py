"""A report as one HTML page that needs no other file."""

import base64
import io
import os
from collections.abc import Callable, Sequence
from importlib import resources
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from tsdiscrim._version import __version__
from tsdiscrim.support.atomic import atomic_write
from tsdiscrim.support.text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

N_WORST = 10
"""How many mistakes a report lists."""
_MOST_ROWS = 200


class Section(NamedTuple):
    """A heading, and any of a paragraph, a table without its index, and a picture."""

    title: str
    text: str = ""
    table: pd.DataFrame | None = None
    draw: Callable[[], "Axes"] | None = None


class Report(NamedTuple):
    """What a page says of one evaluation or comparison."""

    title: str
    headline: str
    sections: list[Section]


def check_can_report() -> None:
    """Refuse early if the libraries for a page are missing."""
    try:
        import jinja2  # noqa: F401
        import matplotlib  # noqa: F401
    except ImportError as error:
        raise ImportError(
            'A report needs the plot extra. In the project\'s folder, run: pip install ".[plot]"'
        ) from error


def write_page(reports: Sequence[Report], path: str | os.PathLike[str]) -> None:
    """Write some reports below each other. Every text is escaped."""
    check_can_report()
    import jinja2

    environment = jinja2.Environment(autoescape=True, trim_blocks=True, finalize=printable)
    environment.filters |= {"cell": _spell_cell, "png": _draw_png}
    source = resources.files("tsdiscrim.judging").joinpath("page.html").read_text("utf-8")
    template = environment.from_string(source)
    page = template.render(reports=reports, most_rows=_MOST_ROWS, version=__version__)
    with atomic_write(path) as file:
        file.write(page.encode(errors="backslashreplace"))


def _spell_cell(value: Any) -> str:
    if pd.isna(value):
        return "–"
    if isinstance(value, float):
        return f"{value:,.0f}" if value % 1 == 0 or abs(value) >= 1000 else f"{value:.4g}"
    return str(value)


def _draw_png(draw: Callable[[], "Axes"]) -> str:
    from tsdiscrim.support.figures import save_figure

    save_figure(draw(), picture := io.BytesIO(), "png", dpi=100)
    return base64.b64encode(picture.getvalue()).decode()
