"""The largest input that is read. Each limit is checked before the work that it guards."""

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


def check_unpacked(path: Path) -> None:
    """Check the size that a zip archive declares for its contents."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check(f"{path}, unpacked", sum(member.file_size for member in archive.infolist()), "bytes")
