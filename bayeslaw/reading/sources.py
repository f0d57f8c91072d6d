"""Finding the files that a user means, and handing each to its reader."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from bayeslaw.errors import InputError
from bayeslaw.reading import limits
from bayeslaw.reading.formats import inspect_ai, lmms_eval, lvomnibench, records, vlmevalkit
from bayeslaw.reading.formats.delimited import read_delimited
from bayeslaw.reading.formats.excel import read_excel
from bayeslaw.reading.formats.parquet import read_parquet
from bayeslaw.reading.names import Names
from bayeslaw.reading.raw import Raw, text_table
from bayeslaw.reading.results import Results

JSON = (".json", ".jsonl", ".ndjson")
_EXCEL = (".xlsx", ".xlsm", ".xls", ".ods")
_PARQUET = (".parquet", ".pq")
_SEARCHED = (".csv", ".tsv", ".eval", *JSON, *_EXCEL, *_PARQUET)
_FOREIGN = {
    b"\x89HDF": "is a saved study or another HDF5 file, not results; open a study with bayeslaw.load",
    b"\x80": "seems to be a pickle, which is never opened since it can run code; export it as CSV",
    b"\x1f\x8b": "is compressed; unpack it first",
    b"%PDF": "is a PDF, not a table of results",
}


def flatten(source: Any, name: str = "") -> Iterator[tuple[str, Path | pd.DataFrame]]:
    """Each path or DataFrame in a source, with the name that the user gave it."""
    if isinstance(source, Results):
        yield name, source.to_frame()
    elif isinstance(source, pd.DataFrame):
        yield name, source
    elif isinstance(source, str | os.PathLike) and str(source) and "\0" not in str(source):
        yield name, Path(os.path.expanduser(source))  # noqa: PTH111 (Path's raises on a name like ~$a.xlsx)
    elif isinstance(source, Mapping):
        for key, value in source.items():
            yield from flatten(value, str(key).strip())
    elif isinstance(source, Iterable) and not isinstance(source, str | bytes) and not hasattr(source, "read"):
        for value in source:
            yield from flatten(value, name)
    else:
        raise InputError(f"cannot read {source!r:.60}: give a path, a folder, a DataFrame or {{name: path}}")


def files(path: Path) -> list[Path]:
    """The file itself, or those that a folder holds."""
    return search(path) if os.path.isdir(path) else [path]  # noqa: PTH112 (never raises)


def search(folder: Path) -> list[Path]:
    """The files under a folder that might hold a table. Links are followed, and each target counts once."""

    def fail(error: OSError) -> None:
        raise InputError(f"{error.filename}: cannot be read ({error.strerror})")

    found, visited, entries = [], set(), 0
    for parent, folders, files in os.walk(folder, onerror=fail, followlinks=True):
        entries += len(folders) + len(files)
        limits.check(folder, entries, "files and folders")
        if (real := Path(parent).resolve()) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__")))
        # "~$" marks the lock file of an open workbook.
        paths = (Path(parent, name) for name in files if not name.startswith((".", "~$")))
        found += [path for path in paths if path.suffix.lower() in _SEARCHED]
    targets: dict[str, Path] = {}
    for path in sorted(found, key=lambda path: (path.is_symlink(), path)):
        targets.setdefault(os.path.realpath(path), path)
    return sorted(targets.values())


@contextmanager
def opening(path: Path) -> Iterator[None]:
    """Refuse what is plainly no table, and turn the system's errors into ours."""
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise InputError(f"{path}: is not a regular file")
        limits.check(path, size, "bytes")
        with path.open("rb") as file:
            start = file.read(8)
        for magic, cause in _FOREIGN.items():
            if start.startswith(magic):
                raise InputError(f"{path}: {cause}")
        if not start:
            raise InputError(f"{path}: is empty")
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror or error})") from None


def read_tables(path: Path, names: Names) -> list[Raw]:
    """The tables in a file that is not JSON."""
    suffix = path.suffix.lower()
    if suffix in _EXCEL:
        return read_excel(path, names)
    return [read_parquet(path) if suffix in _PARQUET else read_delimited(path, names)]


def read_results(path: Path, names: Names) -> list[Raw]:
    """The tables in a file, whichever tool wrote it. A file that only accompanies another has none."""
    with opening(path):
        if vlmevalkit.is_scored_elsewhere(path) or lvomnibench.is_worker_copy(path):
            return []
        suffix = path.suffix.lower()
        if suffix == ".eval":
            return [inspect_ai.read_log(path, names)]
        tables = _read_json(path, names) if suffix in JSON else read_tables(path, names)
        return [vlmevalkit.adapt(raw, path) if vlmevalkit.is_table(raw, path) else raw for raw in tables]


def _read_json(path: Path, names: Names) -> list[Raw]:
    values = records.load(path)
    first = next(iter(values.values()), None)
    if inspect_ai.is_log(first):
        return [inspect_ai.read_log(path, names)]
    if lmms_eval.is_summary(first):
        lmms_eval.check_summary(path, first)
        return []
    tables = []
    for found, word, key in records.find_records(path, values):
        if lmms_eval.is_samples(found):
            raw = lmms_eval.read_samples(path, found, word, first, names)
        elif lvomnibench.is_predictions(found):
            raw = lvomnibench.read_predictions(path, found, word)
        else:
            raw = records.from_records(path, *records.unnest(found, word, names))
        if key:
            raw.origin, raw.sheet = f"{path}, list {key!r}", key
        tables.append(raw)
    return tables


def from_frame(frame: pd.DataFrame, name: str) -> Raw:
    """A DataFrame, with rows numbered by position as `iloc` does."""
    origin = f"DataFrame {name!r}" if name else "DataFrame"
    levels = [level for level in frame.index.names if level is not None and level not in frame.columns]
    frame = frame.reset_index(levels) if levels else frame
    return Raw(text_table(frame.reset_index(drop=True), origin), origin)
