"""Finding the table in a grid of cells, among titles and empty rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bayeslaw.core.csvout import unescape
from bayeslaw.reading import categorical
from bayeslaw.reading.names import Names
from bayeslaw.reading.raw import Raw, count, text_table

HEADER_WITHIN = 100  # rows


def likeness(row: Sequence[str], names: Names) -> tuple[int, int]:
    """How much a row looks like the headings: the names that we know in it, then its filled cells."""
    known = len(names.recognised(cell for cell in row if len(cell) < 100 and not cell[:1].isdigit()))
    return known, sum(bool(cell.strip()) for cell in row)


def find_header(rows: Sequence[Sequence[str]], names: Names) -> int:
    scores = [likeness(row, names) for row in rows]
    best = max(scores)
    # A note above the table can hold a known word by chance, but has few cells.
    return next(at for at, score in enumerate(scores) if score[0] == best[0] and 2 * score[1] > best[1] - 1)


def finish(raw: Raw, headings: Sequence[str], header: int) -> Raw:
    """Put the headings on the rows below them, and drop the rows that hold no data."""
    frame = text_table(raw.frame, raw.origin).set_axis(range(raw.frame.shape[1]), axis=1)
    frame.index = pd.RangeIndex(header + 2, header + 2 + len(frame))
    headings = [heading.strip() for heading in headings]
    empty, again = np.ones(len(frame), bool), np.ones(len(frame), bool)
    for place, heading in enumerate(headings):
        column = frame[place]
        if empty.any():
            empty &= categorical.blank(column)
        if again.any():
            again &= categorical.among(column, [heading, "\ufeff" + heading])
        if column.cat.categories.str.startswith("'").any():
            frame[place] = categorical.from_codes(
                categorical.codes(column), unescape(column.cat.categories), frame.index
            )
    raw.frame = frame
    again &= ~empty
    raw.note("title", header, f"the headings are in row {header + 1}; the rows above were passed over")
    raw.note("empty-rows", empty.sum(), f"passed over {count(empty.sum(), 'empty row')}")
    raw.note("headings", again.sum(), f"passed over {count(again.sum(), 'repeat')} of the headings")
    raw.drop(empty | again)
    raw.frame.columns = unescape(pd.Index(headings, dtype="str"))
    return raw
