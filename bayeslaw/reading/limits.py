"""The largest input that is read. Each limit is checked before the work that it guards."""

import re
import zipfile
from pathlib import Path

from bayeslaw.errors import InputError

LIMITS = {
    "bytes": 2_000_000_000,  # of one file, unpacked too
    "rows": 20_000_000,
    "columns": 2_000,
    "cells": 200_000_000,
    "levels of nesting": 100,
    "files and folders": 200_000,
}


def check(origin: object, count: int, what: str) -> None:
    if count > LIMITS[what]:
        raise InputError(f"{origin}: {count:,} {what} is over the limit of {LIMITS[what]:,}")


def check_shape(origin: object, rows: int, columns: int) -> None:
    check(origin, rows, "rows")
    check(origin, columns, "columns")
    check(origin, rows * columns, "cells")


def check_archive(path: Path) -> None:
    """Check the sizes that a zip archive declares, for its contents and for a workbook's sheets."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        check(f"{path}, unpacked", sum(member.file_size for member in archive.infolist()), "bytes")
        # A sheet is loaded as a full grid, so one stray cell in its far corner would exhaust the memory.
        for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            with archive.open(name) as sheet:
                corner = re.search(rb'<dimension ref="\w+:(([A-Z]{1,3})(\d{1,7}))"', sheet.read(4096))
            if corner:
                width = sum((letter - ord("@")) * 26**at for at, letter in enumerate(corner[2][::-1]))
                check(f"{path}, up to cell {corner[1].decode()}", width * int(corner[3]), "cells")
