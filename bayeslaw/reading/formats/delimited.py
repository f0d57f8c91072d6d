"""CSV and its relatives with tabs, semicolons or bars."""

import csv
import io
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from bayeslaw.errors import InputError
from bayeslaw.reading import categorical, limits
from bayeslaw.reading.formats import grid
from bayeslaw.reading.formats.text import decode, occurrences, read_utf8
from bayeslaw.reading.names import Names
from bayeslaw.reading.raw import Raw

_HEAD = 65_536  # bytes in which the headings are sought


def read_delimited(path: Path, names: Names) -> Raw:
    data = read_utf8(path)
    head = decode(data[:_HEAD], "ignore")  # the cut may split a character
    heads = {mark: list(islice(_rows(head, mark), grid.HEADER_WITHIN)) for mark in ",\t;|"}
    mark = max(heads, key=lambda mark: max(grid.likeness(row, names) for row in heads[mark]))
    header = grid.find_header(heads[mark], names)
    headings = heads[mark][header]
    limits.check_shape(path, (occurrences(data, "\n") or occurrences(data, "\r")) - 1, len(headings))
    body = _regular(data, mark, header, len(headings))
    if body is None:
        body = _irregular(path, decode(data), mark, header, len(headings))
    return grid.finish(Raw(body, str(path), path, semicolons=mark == ";"), headings, header)


def _rows(text: str, mark: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=mark, skipinitialspace=True, strict=strict)


def _regular(data: np.ndarray, mark: str, header: int, width: int) -> pd.DataFrame | None:
    """The quick way, for a file whose rows all have the headings' width and whose quotes are in order."""
    quotes = occurrences(data, '"')
    if quotes and (header or quotes % 2 or f'{mark} "' in decode(data[:_HEAD], "ignore")):
        return None
    places = [str(place) for place in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=places, skip_rows=header + 1),
            pyarrow.csv.ParseOptions(delimiter=mark, newlines_in_values=quotes > 0, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(places, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    with ThreadPoolExecutor(categorical.THREADS) as pool:
        return pd.DataFrame(dict(enumerate(pool.map(_categorical, table.columns))), copy=False)


def _categorical(column: pa.ChunkedArray) -> pd.Categorical:
    encoded = column.dictionary_encode().combine_chunks()
    distinct = pd.Index(pd.array(encoded.dictionary, dtype="str"))
    return pd.Categorical.from_codes(encoded.indices.to_numpy(), distinct, validate=False)


def _irregular(path: Path, text: str, mark: str, header: int, width: int) -> pd.DataFrame:
    rows: list[list[str]] = []
    number = 0
    try:
        for number, row in enumerate(_rows(text, mark, strict=True), 1):
            if number <= header + 1:
                continue
            if any(cell.strip() for cell in row[width:]):
                raise InputError(
                    f"{path}, row {number}: has {len(row)} cells under {width} headings; "
                    f"a value that holds {mark!r} needs quotes"
                )
            limits.check(path, number * width, "cells")
            rows.append(row[:width] + [""] * (width - len(row)))
    except csv.Error as error:
        raise InputError(f"{path}, row {number + 1}: has an unclosed quote or is cut off ({error})") from None
    if rows and len(row) < width and any(cell.strip() for cell in row) and not text.endswith(("\n", "\r")):
        raise InputError(f"{path}, row {number}: has {len(row)} of {width} cells; the file seems cut off")
    return pd.DataFrame(rows, columns=range(width), dtype="str")
