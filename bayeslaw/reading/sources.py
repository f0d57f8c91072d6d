"""Finding the files that a user means, and handing each to its reader."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from bayeslaw.errors import InputError
from bayeslaw.reading import limits
from bayeslaw.reading.formats import inspect_ai, lmms_eval, records, tables, vlmevalkit
from bayeslaw.reading.names import ColumnMap
from bayeslaw.reading.raw import HarnessRun, NotResultsError, Part
from bayeslaw.reading.results import Results

type Unread = dict[str, InputError | None]  # what was passed over, and why

JSON = (".json", ".jsonl", ".ndjson")
# lmms-eval writes the model "../name" as "..__name". "~$" marks the lock file of an open workbook.
_HIDDEN = re.compile(r"\.(?!\.*__)|~\$")
_WILDCARD = re.compile(r"(\*\*/|\*|\{\w+\})")
_FOREIGN = {
    b"\x89HDF": "is a saved study or another HDF5 file, not results; open a study with bayeslaw.load",
    b"\x80": "seems to be a pickle, which is never opened since it can run code; export it as CSV",
    b"\x1f\x8b": "is compressed; unpack it first",
    b"%PDF": "is a PDF, not a table of results",
}


def flatten(source: Any, name: str = "") -> Iterator[tuple[str, Path | pd.DataFrame | Results]]:
    """Each path or DataFrame in a source, with the name that the user gave it."""
    if isinstance(source, Results | pd.DataFrame):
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


def expand(pattern: Path, names: ColumnMap | None = None) -> dict[Path, dict[str, str] | None]:
    """What a path with `*` and `{fields}` matches, with the fields' values; None where they do not fit."""
    pieces = _WILDCARD.split(pattern.as_posix())
    if len(pieces) == 1 or os.path.lexists(pattern):
        return {pattern: {}}
    meaning = (names or ColumnMap()).meaning
    wild, exact, fields = "", "", []
    for at, piece in enumerate(pieces):
        if at % 2 == 0:
            wild, exact = wild + glob.escape(piece), exact + re.escape(piece)
        elif piece.startswith("*"):
            wild, exact = wild + piece, exact + ("[^/]*?" if piece == "*" else "(?:.*/)?")
        else:
            numeric = meaning(piece[1:-1]) in ("frames", "budget", "removed")
            wild, exact = wild + "?*", exact + (r"(?<!\d)(\d+(?:\.\d+)?)(?!\d)" if numeric else "([^/]+?)")
            fields.append(piece[1:-1])
    paths = sorted(map(Path, glob.glob(wild, recursive=True, include_hidden=True)))  # noqa: PTH207
    return {path: _fields(path, exact, fields) for path in paths}


def _fields(path: Path, pattern: str, fields: list[str]) -> dict[str, str] | None:
    """Text is matched as early as it can be. A number must be the same whichever way that is done."""
    early = re.fullmatch(pattern, path.as_posix())
    late = re.fullmatch(re.sub(r"(?<=\[\^/\][*+])\?", "", pattern), path.as_posix())
    if not (early and late):
        return None
    for name, one, other in zip(fields, early.groups(), late.groups(), strict=True):
        if one != other and re.fullmatch(r"[\d.]+", one) and re.fullmatch(r"[\d.]+", other):
            raise InputError(f"{path}: {{{name}}} could be {one} or {other}; write out the text around it")
    return dict(zip(fields, early.groups(), strict=True))


def _is_searched(path: Path) -> bool:
    return not _HIDDEN.match(path.name) and (path.is_dir() or path.suffix.lower() in _READERS)


def load(name: str, source: Path | pd.DataFrame | Results, names: ColumnMap, unread: Unread) -> list[Part]:
    """The tables of one source, still as text. What is passed over is added to `unread`."""
    if not isinstance(source, Path):
        return [from_frame(source, name)]
    wanted: dict[Path, dict[str, str]] = {}
    for match, fields in expand(source, names).items():
        if fields is not None and (match == source or _is_searched(match)):
            wanted |= dict.fromkeys(files(match, unread), fields)
        else:
            unread[str(match)] = None
    verb = "holds" if os.path.lexists(source) else "matches"
    parts, cause = [], InputError(f"{source}: {verb} no results that bayeslaw can read")
    for path, fields in wanted.items():
        try:
            for part in read_file(path, names):
                part.name, part.source, part.fields = name, source, fields
                parts.append(part)
        except NotResultsError as error:
            unread[str(path)] = cause = error
    if not parts and (str(source) in unread or not source.is_file()):
        raise cause
    return parts


def files(path: Path, unread: Unread | None = None) -> list[Path]:
    """The file itself, or those under a folder that might hold a table. A link's target counts once."""

    def fail(error: OSError) -> None:
        raise InputError(f"{error.filename}: cannot be read ({error.strerror})")

    if not os.path.isdir(path):  # noqa: PTH112 (never raises)
        return [path]
    wanted, visited, entries = [], set(), 0
    for parent, folders, names in os.walk(path, onerror=fail, followlinks=True):
        entries += len(folders) + len(names)
        limits.check(path, entries, "files and folders")
        if (real := Path(parent).resolve()) in visited:
            folders.clear()
            continue
        visited.add(real)
        others = {name for name in (*folders, *names) if not _is_searched(Path(parent, name))}
        folders[:] = sorted(set(folders) - others)
        wanted += [Path(parent, name) for name in names if name not in others]
        if unread is not None:
            unread |= {str(Path(parent, name)): None for name in others}
    links_first = sorted(wanted, key=lambda path: (path.is_symlink(), path), reverse=True)
    return sorted({os.path.realpath(path): path for path in links_first}.values())


@contextmanager
def opening(path: Path) -> Iterator[None]:
    """Refuse what is plainly no table, and turn the system's errors into ours."""
    try:
        limits.check(path, path.stat().st_size, "bytes")
        if not path.is_file():
            raise InputError(f"{path}: is not a regular file")
        with path.open("rb") as file:
            start = file.read(8)
        for magic, cause in _FOREIGN.items():
            if start.startswith(magic):
                raise InputError(f"{path}: {cause}")
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror or error})") from None


def read_file(path: Path, names: ColumnMap) -> list[Part]:
    """The tables in a file, whichever tool wrote it. lmms-eval's totals have none."""
    # Each of LVOmniBench's workers saves its share as it goes.
    shard = re.fullmatch(r"intermediate_rank\d+_\d+|results_rank\d+_final", path.stem)
    if shard and (path.absolute().parent.parent / "final_predictions.json").exists():
        raise NotResultsError(f"{path}: is repeated in final_predictions.json")
    with opening(path):
        parts = _READERS.get(path.suffix.lower(), tables.read_delimited)(path, names)
    return [vlmevalkit.adapt(part, path, names) for part in parts]


def _read_json(path: Path, names: ColumnMap) -> list[Part]:
    values = records.load(path)
    first = next(iter(values.values()), None)
    if inspect_ai.is_log(first):
        return inspect_ai.read_log(path, names)
    if lmms_eval.is_summary(first):
        lmms_eval.check_summary(path, first)
        return []
    parts = []
    for rows, word, key in records.find_records(path, values, names):
        if lmms_eval.is_samples(rows):
            part = lmms_eval.read_samples(path, rows, word, first, names)
        elif any({"video_id", "model_prediction", "is_correct"} <= row.keys() for row in rows.values()):
            part = records.read_lvomnibench(path, rows, word, names)
        else:
            part = records.to_part(path, *records.unnest(rows, word, names), names)
        if key:
            part.origin, part.sheet = f"{path}, list {key!r}", key
        parts.append(part)
    return parts


_READERS = {
    **dict.fromkeys((".csv", ".tsv"), tables.read_delimited),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), tables.read_workbook),
    **dict.fromkeys((".parquet", ".pq"), tables.read_parquet),
    **dict.fromkeys(JSON, _read_json),
    ".eval": inspect_ai.read_log,
}


def from_frame(source: pd.DataFrame | Results, name: str) -> Part:
    """A DataFrame, with rows numbered by position as `iloc` does."""
    if isinstance(source, Results):
        return Part(source.to_frame(), "the results read earlier", run=HarnessRun(scale=1), name=name)
    levels = [level for level in source.index.names if level is not None and level not in source.columns]
    frame = (source.reset_index(levels) if levels else source).reset_index(drop=True)
    return Part(frame, f"DataFrame {name!r}" if name else "DataFrame", name=name)
