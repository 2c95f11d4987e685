"""The cells of rows that are still arriving, read as the first rows were."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

import numpy as np

from tsdiscrim.data.date_and_time import join_date_and_time
from tsdiscrim.data.stamps import Stamps, parse_stamps
from tsdiscrim.reading.clocks import count_digits, read_clock
from tsdiscrim.reading.date_columns import find_unjoined_dates, unjoined_dates_error
from tsdiscrim.reading.layout import Layout
from tsdiscrim.reading.live_head import is_reading
from tsdiscrim.reading.options import FileOptions
from tsdiscrim.reading.qualities import Quality, is_good
from tsdiscrim.reading.quantities import split_quantity
from tsdiscrim.reading.spellings import BadSample, missing_in, missing_numbers, parse_samples
from tsdiscrim.reading.table import THOUSANDS, Table
from tsdiscrim.reading.thousands import LiveThousands
from tsdiscrim.support.checks import MAX_MAGNITUDE
from tsdiscrim.support.question import Question
from tsdiscrim.support.warning import ReadingWarning, warn

_RUN_TOGETHER = re.compile(r"-?[\d.]*\d(\.\d*\.|-)[\d.-]+")  # the end of a torn row, and of another
_MOST_TORN_STAMPS = 40
_MOST_REMARKS = 40
_DAY = 86_400
_LEAST_MONTH = 27 * _DAY


class Skips:
    """Counts the lines that are no whole rows."""

    def __init__(self) -> None:
        self.count = self.first = 0

    def add(self, line: int) -> None:
        """Count a line, and tell of the first."""
        self.count += 1
        if not self.first:
            self.first = line
            warn(f"Line {line} is no whole row; such lines are skipped.", ReadingWarning)


class Remarks:
    """Warns once of each subject, and not of too many."""

    def __init__(self) -> None:
        self._told: set[str] = set()

    def tell(self, subject: str, message: str) -> None:
        """Warn, unless the subject has been told of."""
        if subject not in self._told and len(self._told) < _MOST_REMARKS:
            self._told.add(subject)
            warn(message, ReadingWarning)

    def is_bad(self, line: int, word: str, quality: Quality) -> bool:
        """Return whether a quality marks its reading as bad, and tell of such a word."""
        if quality.admits(word) or is_good(word):  # the first rows may have had only bad marks
            return False
        self.tell(word, f"Line {line} is marked {word!r}; such readings are missing.")
        return True


class LiveStamps:
    """Reads stamps in the spelling that the first rows have settled."""

    def __init__(
        self,
        table: Table,
        time: int,
        date: int | None,
        options: FileOptions,
        stored: Layout,
    ) -> None:
        self._time, self._date = time, date
        shapes = [re.sub(r"\d+", "0", cell) for cell in table.first_cells(time)]
        ((usual, _),) = Counter(shapes).most_common(1)
        whole = table.without([row for row, shape in enumerate(shapes) if shape != usual])
        self._first = _read_first_stamps(whole, time, date, options, stored)
        self._n_digits = count_digits(whole, time, date, stored) or 0
        self._n_torn = 0  # in a row
        left_out = *options.ignore_columns, *stored.form.get("ignore_columns", ())
        others = [
            at for at in range(table.width) if at != time and not table.is_named(at, left_out)
        ]
        self._table = whole
        self._unjoined = find_unjoined_dates(whole, time, others) if date is None else []
        self._leader = self.find(whole.head[-1])
        form = self._first.time_format or ""
        self._is_order_open = options.time_format is None and form.startswith(("%d/%m", "%m/%d"))
        self._latest = self._leader, self._first.times[-1]

    def find(self, cells: Sequence[str]) -> str:
        """Return a row's stamp."""
        time = cells[self._time]
        for column in self._unjoined:
            first = self._table.head[-1][column]
            if cells[column] != first and len(cells[column]) >= len(first):  # not merely torn
                raise unjoined_dates_error(self._table, column)
        if self._date is None:
            return time
        return join_date_and_time([cells[self._date]], [time], self._n_digits)[0]

    def read(self, stamps: Sequence[str]) -> Stamps:
        """Parse the next stamps. Refuse to go on blindly if they can no longer be read."""
        if self._n_torn > _MOST_TORN_STAMPS:
            raise ValueError(
                f"its times can no longer be read: {stamps[-1]!r} is not spelt as "
                f"{self._leader!r} was"
            )
        parsed = self.parse(stamps)
        whole = np.flatnonzero(~np.isnan(parsed.times))
        self._query_order([stamps[row] for row in whole.tolist()], parsed.times[whole])
        self._n_torn = len(stamps) - 1 - whole[-1] if len(whole) else self._n_torn + len(stamps)
        return parsed

    def _query_order(self, stamps: list[str], times: np.ndarray) -> None:
        """Ask if a month seems to pass, where a day would with day and month the other way."""
        form = self._first.time_format or ""
        if not (self._is_order_open and stamps):
            return
        stamps, times = [self._latest[0], *stamps], np.append(self._latest[1], times)
        self._latest = stamps[-1], times[-1]
        swapped = re.sub("%[dm]", lambda code: "%m" if code[0] == "%d" else "%d", form)
        for row in np.flatnonzero(np.diff(times) > _LEAST_MONTH):
            pair = np.array(stamps[row : row + 2], object)
            if 0 < np.diff(parse_stamps(pair, time_format=swapped).times)[0] <= _DAY / 2:
                raise Question(
                    f"with day and month as in training, a month passes before {pair[1]!r}",
                    {"time_format": swapped},
                    {"time_format": form},
                )

    def parse(self, stamps: Sequence[str]) -> Stamps:
        """Read some stamps. One that is torn has the time NaN."""
        # A whole stamp leads, since the first one's spelling says how all are read.
        texts = np.array([self._leader, *stamps], object)
        return parse_stamps(texts, time_format=self._first.time_format, unit=self._first.unit)[1:]


def _read_first_stamps(
    table: Table, time: int, date: int | None, options: FileOptions, stored: Layout
) -> Stamps:
    """Read them in the training's stated format; or else as they are, as a later file's are."""
    if options.time_format is not None and options.time_format == stored.form.get("time_format"):
        with suppress(ValueError):
            return read_clock(table, time, date, options, stored)
        options = replace(options, time_format=None)
    return read_clock(table, time, date, options, stored)


class LiveValues:
    """Reads the values of a row. What a sensor prints in place of one is a missing value."""

    def __init__(self, table: Table, missing: Sequence[str], units: Mapping[str, str]) -> None:
        self._decimal, self._missing = table.decimal, missing
        self._markers = cache(partial(missing_numbers, missing))
        self.units = dict(units)
        self._remarks = Remarks()
        self._thousands: dict[str, LiveThousands] = defaultdict(lambda: LiveThousands(table))

    def parse(
        self, line: int, cells: Sequence[str], names: Sequence[str], is_stamped: bool
    ) -> np.ndarray | None:
        """Return the values of some channels; or None if they show that the line is no row."""
        texts = [cell.replace(self._decimal, ".") for cell in cells]
        for place, (text, name) in enumerate(zip(texts, names, strict=True)):
            number = split_quantity(text)[0] if self.units.get(name) else text
            has_stray_point = self._decimal == "," and "." in cells[place]
            is_doubtful = has_stray_point and THOUSANDS.fullmatch(number)
            if is_doubtful or self._thousands[name].is_doubtful(number):
                texts[place] = f"{cells[place]} (thousands?)"
        try:
            values = parse_samples(texts, self._missing)
        except BadSample:
            is_text = not is_stamped and not any(map(is_reading, texts))
            if is_text or any(map(_RUN_TOGETHER.fullmatch, texts)):
                return None
            pairs = zip(texts, names, strict=True)
            values = np.array([self._parse_cell(line, text, name) for text, name in pairs])
        for place, (value, name) in enumerate(zip(values.tolist(), names, strict=True)):
            if abs(value) > MAX_MAGNITUDE or value in self._markers(name, self.units.get(name, "")):
                values[place] = np.nan
        return values

    def _parse_cell(self, line: int, text: str, name: str) -> float:
        number, unit = split_quantity(text)
        missing = missing_in(name, self._missing)
        is_usual = unit in ("", self.units.get(name)) and text.lower() not in map(
            str.lower, missing
        )
        try:
            return parse_samples([number if is_usual else text], missing)[0]
        except BadSample:
            self._remarks.tell(name, f"Line {line} has {text[:40]!r}, which is taken as missing.")
            return np.nan


class OneId:
    """Refuses a row of another recording than the first row's; or if it `may_change`, tells."""

    def __init__(self, column: int | None, may_change: bool = False) -> None:
        self._column, self._may_change = column, may_change
        self._first: str | None = None

    def check(self, line: int, cells: Sequence[str]) -> None:
        """Look at the id of a whole row, if rows have one."""
        if self._column is None or not (name := cells[self._column]):
            return
        self._first = self._first or name
        if name == self._first:
            return
        change = f"{line} has the id {name!r} after {self._first!r}"
        if not self._may_change:
            raise ValueError(
                f"line {change}, but a stream is one recording. Start a run for each, or give "
                "predict the whole file."
            )
        warn(f"Line {change}; all rows are taken as one log.", ReadingWarning)
        self._column = None
