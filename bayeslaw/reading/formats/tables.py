"""Files that hold a grid of cells: CSV and its relatives, workbooks and Parquet."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from bayeslaw.core.csvout import unescape
from bayeslaw.errors import InputError
from bayeslaw.reading import limits
from bayeslaw.reading.names import ColumnMap
from bayeslaw.reading.raw import Part, cell_text, some

_HEADER_WITHIN = 100  # rows
_AS_WRITTEN: dict[str, Any] = {"na_filter": False, "skip_blank_lines": False, "skipinitialspace": True}
_TEXT = pd.ArrowDtype(pa.large_string())  # which is parsed without a Python string for each cell
_HEAD = 65_536  # characters in which the headings are sought


def read_text(path: Path) -> str:
    limits.check(path, path.stat().st_size, "bytes")
    fix = "is not UTF-8 text; save it as UTF-8 (CSV UTF-8)"
    try:
        text = path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}, line {error.object[: error.start].count(b'\n') + 1}: {fix}") from None
    if "\0" in text or not text.strip():
        raise InputError(f"{path}: {fix if text.strip() else 'is empty'}")
    return text


def _likeness(row: Sequence[str], names: ColumnMap) -> tuple[int, int]:
    """How much a row looks like the headings: the names that we know in it, then its filled cells."""
    known = len(names.recognised(cell for cell in row if len(cell) < 100 and not cell[:1].isdigit()))
    return known, sum(bool(cell.strip()) for cell in row)


def _find_header(rows: Sequence[Sequence[str]], names: ColumnMap) -> int:
    scores = [_likeness(row, names) for row in rows]
    best = max(scores)
    # A note above the table can hold a known word by chance, but has few cells.
    return next(at for at, score in enumerate(scores) if score[0] == best[0] and 2 * score[1] > best[1] - 1)


def _below_header(grid: pd.DataFrame, header: int, origin: str, path: Path) -> Part:
    """The rows of a grid that hold data, under their headings."""
    headings = pd.Series([cell_text(cell).strip() for cell in grid.iloc[header]], dtype="str")
    body = grid.iloc[header + 1 :].set_axis(range(header + 2, len(grid) + 1))
    part = Part(body.set_axis(unescape(headings), axis=1), origin, path)
    part.note("title", header, f"the headings are in row {header + 1}; the rows above were passed over")
    part.drop((part.frame == "").all(axis=1), "empty-rows", "passed over {} without a cell", "note")
    first = part.frame.iloc[:, 0].str.lstrip("\ufeff") == headings[0]
    again = first & (part.frame.iloc[:, 1:] == headings[1:].tolist()).all(axis=1) if first.any() else first
    part.drop(again, "headings", "passed over {} that repeat the headings", "note")
    for at in range(len(headings)):
        if (column := part.frame.iloc[:, at]).str.startswith("'").any():
            part.frame.isetitem(at, unescape(column).array)
    return part


def read_delimited(path: Path, names: ColumnMap) -> list[Part]:
    text = read_text(path)
    start = io.StringIO(text[:_HEAD], newline="").readlines()
    readers = {mark: csv.reader(start, delimiter=mark, skipinitialspace=True) for mark in ",\t;|"}
    heads = {mark: list(islice(reader, _HEADER_WITHIN)) for mark, reader in readers.items()}
    mark = max(heads, key=lambda mark: max(_likeness(row, names) for row in heads[mark]))
    header = _find_header(heads[mark], names)
    width, widest = len(heads[mark][header]), max(map(len, heads[mark]))
    limits.check_shape(path, (text.count("\n") or text.count("\r")) - 1, width)
    limits.check(path, widest, "columns")
    quotes = f"a value that holds {mark!r} needs quotes"
    try:
        cells = io.BytesIO(text.encode())
        grid = pd.read_csv(cells, sep=mark, names=range(widest + 1), dtype=_TEXT, **_AS_WRITTEN).astype("str")
    except pd.errors.ParserError as error:
        if row := re.search(r"inside string starting at row (\d+)", str(error)):
            raise InputError(f"{path}, row {int(row[1]) + 1}: has an unclosed quote or is cut off") from None
        raise InputError(f"{path}: {some([error])}; {quotes}") from None
    beyond = grid.iloc[header:, width:].apply(lambda column: column.str.strip() != "").any(axis=1)
    if beyond.any():
        row_number = header + beyond.argmax() + 1
        raise InputError(f"{path}, row {row_number}: has more cells than its {width} headings; {quotes}")
    last = re.split(r"[\r\n]", text[-_HEAD:])[-1].strip(" ")
    if last and grid.iat[-1, width - 1] == "" and last.count(mark) < width - 1 and last.count('"') % 2 == 0:
        raise InputError(f"{path}, row {len(grid)}: has under {width} cells; the file seems cut off")
    part = _below_header(grid.iloc[:, :width], header, str(path), path)
    part.marks = ".," if mark == ";" else "."  # semicolons are a sign that "1.234" may be a thousand
    return [part]


def read_workbook(path: Path, names: ColumnMap) -> list[Part]:
    """A table for each sheet that is not empty."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

    sheets, merges = {}, path.suffix.lower() != ".ods"
    try:
        limits.check_archive(path)
        with CalamineWorkbook.from_path(path) as book:
            for name in (at.name for at in book.sheets_metadata if at.typ == SheetTypeEnum.WorkSheet):
                sheet = book.get_sheet_by_name(name, load_merged_cells=merges)
                if sheet.end is not None:
                    limits.check_shape(path, sheet.end[0] + 1, sheet.end[1] + 1)
                    sheets[name] = rows = sheet.to_python(skip_empty_area=False)
                    # A cell merged down a column, as a model's name often is, belongs to each of its rows.
                    for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else ():
                        for row in rows[top + 1 : bottom + 1]:
                            row[left : left + 1] = rows[top][left : left + 1]
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError) as error:
        raise InputError(f"{path}: is not a workbook, or is damaged or cut off ({error})") from None
    if not sheets:
        raise InputError(f"{path}: is empty")
    parts = []
    for name, rows in sheets.items():
        header = _find_header([list(map(cell_text, row)) for row in rows[:_HEADER_WITHIN]], names)
        origin = f"{path}, sheet {name!r}" if len(sheets) > 1 else str(path)
        parts.append(_below_header(pd.DataFrame(rows, dtype=object), header, origin, path))
        parts[-1].sheet = name
    return parts


def read_parquet(path: Path, _: ColumnMap) -> list[Part]:
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            about = file.metadata
            limits.check_shape(path, about.num_rows, about.num_columns)
            size = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
            limits.check(f"{path}, unpacked", size, "bytes")
            # Without pandas' metadata an index is a column like the others.
            frame = file.read().replace_schema_metadata().to_pandas(integer_object_nulls=True)
        frame.index = pd.RangeIndex(1, len(frame) + 1)
        return [Part(frame.filter(regex="^(?!__index_level_)"), str(path), path)]
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"{path}: is not Parquet, or is damaged or cut off ({some([error])})") from None
