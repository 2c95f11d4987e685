"""Columns that name each row's machine, in a log that is read as that of one."""

from tsdiscrim.data.headings import is_machine
from tsdiscrim.reading.layout import STATED, Layout
from tsdiscrim.reading.options import RECORDING
from tsdiscrim.reading.table import Table
from tsdiscrim.support.question import Question
from tsdiscrim.support.text import fold, listed
from tsdiscrim.support.warning import ReadingWarning, warn


def find_machines(table: Table, layout: Layout, stored: Layout) -> dict[int, bool]:
    """Return such columns that no option names, each with whether the training had it too."""
    known = set(map(fold, stored.headings))
    unstated = [int(at) for at in layout.ignored if layout.reasons[str(at)] != STATED]
    columns = [at for at in unstated if table.keys[at] and is_machine(table.headings[at])]
    return {at: table.keys[at] in known for at in columns} if layout.kind == RECORDING else {}


def query_machines(table: Table, layout: Layout, stored: Layout) -> None:
    """Ask about several machines; or tell of them, if their column was left out in training."""
    for column, is_known in find_machines(table, layout, stored).items():
        if len(names := list(filter(None, table.text(column).categories))) < 2:
            continue
        doubt, name = f"{table.call(column)} names {listed(names, 3)}", table.name(column)
        if not is_known:
            raise Question(
                f"{doubt}, whose rows may be several recordings",
                {"id_column": name},
                {"ignore_columns": (name,)},
            )
        warn(f"Though {doubt}, it is left out as in training, and all is one log.", ReadingWarning)
