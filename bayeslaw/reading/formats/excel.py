"""Excel and OpenDocument workbooks."""

import re
import zipfile
import zlib
from pathlib import Path

import pandas as pd

from bayeslaw.errors import InputError
from bayeslaw.reading import categorical, limits
from bayeslaw.reading.formats import grid
from bayeslaw.reading.names import Names
from bayeslaw.reading.raw import Raw


def read_excel(path: Path, names: Names) -> list[Raw]:
    """A table for each sheet that is not empty."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

    tables, merges = [], path.suffix.lower() != ".ods"
    try:
        limits.check_unpacked(path)
        _check_extent(path)
        with CalamineWorkbook.from_path(path) as book:
            for about in book.sheets_metadata:
                if about.typ != SheetTypeEnum.WorkSheet:
                    continue
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=merges)
                if sheet.end is not None:
                    limits.check_shape(path, sheet.end[0] + 1, sheet.end[1] + 1)
                    rows = sheet.to_python(skip_empty_area=False)
                    # A cell merged down a column, as a model's name often is, belongs to each of its rows.
                    for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else ():
                        for row in rows[top + 1 : bottom + 1]:
                            row[left : left + 1] = rows[top][left : left + 1]
                    tables.append((about.name, rows))
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError) as error:
        raise InputError(f"{path}: is not a workbook, or is damaged or cut off ({error})") from None
    if not tables:
        raise InputError(f"{path}: is empty")
    found = []
    for name, rows in tables:
        head = [[categorical.cell_text(cell) for cell in row] for row in rows[: grid.HEADER_WITHIN]]
        header = grid.find_header(head, names)
        body = pd.DataFrame(rows[header + 1 :], columns=range(len(head[0])), dtype=object)
        origin = f"{path}, sheet {name!r}" if len(tables) > 1 else str(path)
        found.append(grid.finish(Raw(body, origin, path, name), head[header], header))
    return found


def _check_extent(path: Path) -> None:
    """A sheet is loaded as a full grid, so one stray cell in its far corner would exhaust the memory."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                with archive.open(name) as sheet:
                    corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"', sheet.read(4096))
                if corner:
                    width = sum((letter - ord("@")) * 26**at for at, letter in enumerate(corner[1][::-1]))
                    limits.check(
                        f"{path}, up to cell {(corner[1] + corner[2]).decode()}",
                        width * int(corner[2]),
                        "cells",
                    )
