"""Reading results from wherever they are."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any

import pandas as pd

from bayeslaw.errors import InputError
from bayeslaw.reading import categorical, items, sources
from bayeslaw.reading.annotations import load
from bayeslaw.reading.budgets import unit_name
from bayeslaw.reading.configs import name_parts
from bayeslaw.reading.join import join
from bayeslaw.reading.merge import merge
from bayeslaw.reading.names import Names, plain
from bayeslaw.reading.raw import NotResultsError, Raw, count, some
from bayeslaw.reading.results import Finding, Results
from bayeslaw.reading.runs import compare_runs
from bayeslaw.reading.tidy import Part, tidy

type Source = str | os.PathLike[str] | pd.DataFrame | Results | Mapping[str, Source] | Iterable[Source]


def read(
    source: Source,
    *more: Source,
    columns: Mapping[str, str | None] | None = None,
    annotations: Source | None = None,
    frames: int | Mapping[Any, int] | None = None,
    length: str = "video",
    unit: str | None = None,
) -> Results:
    """Read and check results.

    Args:
        source: A file, a folder, a DataFrame, a list of them, or `{"name": path}` to name a configuration.
        *more: Further sources.
        columns: Your heading for a column of ours, such as `{"video": "film"}`, where the usual names do not
            do. `{"length": None}` says that no column holds it.
        annotations: A benchmark's own file, or any table keyed by question or video. It adds videos,
            lengths, times and right answers.
        frames: The frame count of runs that have no budget column: one number, or `{path: number}` for
            files or folders. It overrides a harness's record. 0 is a blind run.
        length: `"video"`, or `"seen"` to take the time of the question as the video's length.
        unit: The name of a budget that is neither frames nor a fraction, such as `"tokens"` or `"fps"`.
            The budget is then the column, or the harness's argument, of that name.

    Returns:
        The checked table, with a list of what was set aside or looked wrong.

    Example:
        >>> table = pd.DataFrame({"video": "v", "question": "q", "tokens": [64, 256], "correct": [0, 1]})
        >>> bl.read({"mine": table}, unit="tokens").table[["config", "unit", "budget", "correct"]]
          config    unit  budget  correct
        0   mine  tokens    64.0        0
        1   mine  tokens   256.0        1
    """
    items.check_length(length)
    if unit is not None and not (isinstance(unit, str) and plain(unit)):
        raise InputError(f"unit is {unit!r}; it takes a name such as 'tokens'")
    options = (columns or None, annotations, frames, unit)
    if isinstance(source, Results) and not more and length == "video" and all(at is None for at in options):
        return source
    reader = _Reader(Names(columns, unit and unit_name(unit)), annotations, frames, length)
    given = list(sources.flatten([source, *more]))
    if not given:
        raise InputError("no results were given")
    for name, found in given:
        reader.add(name, found)
    if not reader.parts:
        raise InputError(f"{given[0][1]}: holds no answers itself; give the folder that it is in")
    reader.check_options_used()
    parts = sorted((part for part in reader.parts if len(part.rows)), key=lambda part: part.raw.origin)
    if not parts:
        raise InputError(f"{reader.parts[0].raw.origin}: the harness skipped or failed on every row")
    name_parts(parts)
    compared = compare_runs(parts)
    table, merged = merge(parts)
    earlier = [finding for at in (source, *more) if isinstance(at, Results) for finding in at.findings]
    table, blind, baselines = _split_blind(table)
    # Results that are read again would say some things twice.
    findings = [
        *earlier,
        *(at for at in (*reader.findings(), *compared, *merged, *baselines) if at not in earlier),
    ]
    return Results(table, tuple(findings), any(part.simulated for part in parts), blind)


def _split_blind(table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame, list[Finding]]:
    """The law takes the budget's logarithm, so rows at 0 are only a baseline."""
    unseen = table["budget"].to_numpy() == 0
    if not unseen.any():
        return table, table.iloc[:0], []
    if unseen.all():
        raise InputError("every row has a budget of 0; a blind run is only a baseline for other runs")
    table, blind = table[~unseen].reset_index(drop=True), table[unseen].reset_index(drop=True)
    findings, fitted = [], set(table["config"].unique())
    for config, rows in blind.groupby("config"):
        message = (
            f"{count(len(rows), 'row')} of {config} at budget 0 set aside as a blind baseline, "
            f"with an accuracy of {rows['correct'].sum() / rows['trials'].sum():.1%}"
        )
        findings.append(Finding(str(config) if config in fitted else "", "blind", len(rows), message))
    return table, blind, findings


class _Reader:
    """Collects the parts of one call to `read`."""

    def __init__(
        self, names: Names, annotations: Source | None, frames: int | Mapping[Any, int] | None, length: str
    ) -> None:
        self.names, self.length = names, length
        self.join: Callable[[Raw], None] | None = None
        self.noted: list[Finding] = []
        if annotations is not None:
            known, self.noted = load(annotations, names)
            self.join = partial(join, known=known)
        paths = [
            at
            for _, at in sources.flatten([] if annotations is None else annotations)
            if isinstance(at, Path)
        ]
        self.annotation_files = {_real(file) for path in paths for file in sources.files(path)}
        self.parts: list[Part] = []
        self.passed_over: list[str] = []
        self.seen: set[tuple[str, Path]] = set()
        counts = frames if isinstance(frames, Mapping) else {} if frames is None else {None: frames}
        for number in counts.values():
            if (
                isinstance(number, bool)
                or not isinstance(number, Real)
                or not (number == 0 or 1 <= float(number) < 1e9)
            ):
                raise InputError(f"frames: {number!r} is not a count of frames")
        self.frames = {None if at is None else _real(at): float(number) for at, number in counts.items()}
        self.unused_frames = {at for at in self.frames if at}

    def add(self, name: str, source: Path | pd.DataFrame) -> None:
        if isinstance(source, pd.DataFrame):
            self.parts.append(self._tidy(sources.from_frame(source, name), name))
        elif (files := sources.files(source)) == [source]:
            self._add_file(name, source)
        else:
            self._add_folder(name, source, files)

    def _add_folder(self, name: str, folder: Path, files: list[Path]) -> None:
        causes = []
        for path in files:
            try:
                if _real(path) not in self.annotation_files:
                    self._add_file(name, path)
            except NotResultsError as error:
                self.passed_over.append(str(path))
                causes.append(f" ({error})")
        if not any((name, _real(path)) in self.seen for path in files):
            raise InputError(f"{folder}: holds no results that bayeslaw can read{''.join(causes[:1])}")

    def _add_file(self, name: str, path: Path) -> None:
        if (name, _real(path)) in self.seen:
            return
        parts, refused = [], {}
        for raw in sources.read_results(path, self.names):
            try:
                parts.append(self._tidy(raw, name))
            except NotResultsError as error:
                refused[raw.origin] = error
        if not parts:
            if refused:
                raise next(iter(refused.values()))
            return
        if len(parts) == 1:
            parts[0].raw.sheet = ""
        self.parts += parts
        self.passed_over += refused
        self.seen.add((name, _real(path)))

    def _tidy(self, raw: Raw, name: str) -> Part:
        places = [_real(at) for at in (raw.path, *raw.path.absolute().parents)] if raw.path else []
        self.unused_frames -= set(places)
        frames = next((self.frames[at] for at in (*places, None) if at in self.frames), None)
        part = tidy(raw, self.names, join=self.join, frames=frames, length=self.length)
        part.name = name
        return part

    def check_options_used(self) -> None:
        self.names.check_used()
        if self.unused_frames:
            raise InputError(f"frames: no results were read from {some(sorted(self.unused_frames))}")

    def findings(self) -> list[Finding]:
        found = list(self.noted)
        for part in sorted(self.parts, key=lambda part: part.raw.origin):
            configs = categorical.labels(part.rows["config"]) if "config" in part.rows else []
            found += [replace(at, config=configs[0] if len(configs) == 1 else "") for at in part.raw.findings]
        if others := sorted(set(self.passed_over)):
            message = f"passed over what holds no results: {some(others, 5)}"
            found.append(Finding("", "other-files", 0, message))
        return found


def _real(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.realpath(path))
