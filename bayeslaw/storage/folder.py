"""A folder of outputs: one writer at a time, and no earlier study lost."""

from __future__ import annotations

import itertools
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from bayeslaw.core import files
from bayeslaw.errors import InputError

if TYPE_CHECKING:
    from bayeslaw.fits.fitted import Fitted
    from bayeslaw.reading.results import Results

STUDY, REPORT, ESTIMATES = "study.nc", "report.html", "estimates.csv"
FINISHED_FITS = ".finished-fits"
LOCK = ".bayeslaw.lock"


@contextmanager
def locked(folder: Path, on_wait: Callable[[], None]) -> Iterator[None]:
    """Be the folder's only writer. Readers need no lock, since every file is replaced in one step."""
    lock = FileLock(folder / LOCK)
    with ExitStack() as stack:
        with files.writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(lock.acquire(blocking=False))
            except Timeout:
                on_wait()
                stack.enter_context(lock.acquire())
        for place in (folder, folder / FINISHED_FITS, *folder.glob("earlier-*")):
            files.clear_scratch(place)
        yield


def lacks(new: Fitted, old: Fitted) -> str | None:
    """What the old study holds and the new one does not, in words."""
    names = {key.name for key in new.keys.values()}
    if missing := sorted({key.name for key in old.keys.values()} - names):
        more = f" and {len(missing) - 1} more" if len(missing) > 1 else ""
        return f"has {missing[0]}{more}, which the new one lacks"
    if old.results.simulated != new.results.simulated or not _within(old.results, new.results):
        return "has rows that the new one lacks"
    if (old.settings, old.by) != (new.settings, new.by):
        return "was fitted with other settings"
    if old.own_model:
        return "was fitted with a model of your own"
    return None


def keep_earlier(folder: Path, new: Fitted) -> str | None:
    """Copy the folder's study and its files aside, unless `new` holds all of it. Returns what to tell."""
    from bayeslaw.storage.study_file import load

    if not (folder / STUDY).exists():
        return None
    try:
        reason = lacks(new, load(folder / STUDY, type(new)))
    except InputError:
        reason = "cannot be opened"  # a later bayeslaw may have written it
    if reason is None:
        return None
    places = (folder / f"earlier-{number}" for number in itertools.count(1))
    # An empty folder is what a failed write left.
    place = next(path for path in places if not path.exists() or (path.is_dir() and not any(path.iterdir())))
    for name in (STUDY, REPORT, ESTIMATES):
        if (folder / name).exists():
            with files.atomic(place / name) as scratch:
                shutil.copy2(folder / name, scratch)
    return f"The earlier study {reason}, so it is kept in {place}"


def _within(old: Results, new: Results) -> bool:
    """Whether every row of `old`, in every column and as often, is in `new`."""
    from pandas.util import hash_pandas_object

    earlier, later = (
        rows.to_frame().drop(columns="config").astype({"correct": float}) for rows in (old, new)
    )
    if not set(earlier) <= set(later):
        return False
    before, after = (
        hash_pandas_object(rows[list(earlier)], index=False).value_counts() for rows in (earlier, later)
    )
    return bool((after.reindex(before.index, fill_value=0) >= before).all())
