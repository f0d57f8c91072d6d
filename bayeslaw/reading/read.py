"""Reading results from wherever they are."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any

import pandas as pd

from bayeslaw.errors import InputError
from bayeslaw.reading import categorical, sources, times
from bayeslaw.reading.annotations import load
from bayeslaw.reading.budgets import unit_name
from bayeslaw.reading.configs import name_parts
from bayeslaw.reading.join import Joiner
from bayeslaw.reading.merge import merge
from bayeslaw.reading.names import Names, plain
from bayeslaw.reading.raw import NoAnswerError, NotResultsError, NotScoredError, Raw, count, some
from bayeslaw.reading.results import Finding, Results
from bayeslaw.reading.runs import compare_runs
from bayeslaw.reading.sampling import settle_budgets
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
    scale: float | None = None,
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
        scale: The greatest possible score, such as 5 for a judge's 0 to 5. Scores from 0 to 1 need none.

    Returns:
        The checked table, with a list of what was set aside or looked wrong.

    Example:
        >>> table = pd.DataFrame({"video": "v", "question": "q", "tokens": [64, 256], "correct": [0, 1]})
        >>> bl.read({"mine": table}, unit="tokens").table[["config", "unit", "budget", "correct"]]
          config    unit  budget  correct
        0   mine  tokens    64.0        0
        1   mine  tokens   256.0        1
    """
    times.check_length(length)
    if unit is not None and not (isinstance(unit, str) and plain(unit)):
        raise InputError(f"unit is {unit!r}; it takes a name such as 'tokens'")
    if scale is not None and not (isinstance(scale, Real) and 0 < scale < float("inf")):
        raise InputError(f"scale is {scale!r}; it takes the greatest possible score, such as 5")
    options = (columns or None, annotations, frames, unit, scale)
    if isinstance(source, Results) and not more and length == "video" and all(at is None for at in options):
        return source
    reader = _Reader(Names(columns, unit and unit_name(unit)), annotations, frames, length, scale)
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
    settle_budgets(parts, reader.frames.get(None), reader.names.unit)
    name_parts(parts)
    compared = compare_runs(parts)
    table, merged = merge(parts, "length" in reader.names.given)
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
        self,
        names: Names,
        annotations: Source | None,
        frames: int | Mapping[Any, int] | None,
        length: str,
        scale: float | None,
    ) -> None:
        self.names, self.length, self.scale = names, length, scale
        self.join: Joiner | None = None
        self.noted: list[Finding] = []
        given = [at for _, at in sources.flatten([] if annotations is None else annotations)]
        if annotations is not None:
            known, self.noted = load(annotations, names)
            apart = [load(at, names)[0] for at in given] if len(given) > 1 else []
            self.join = Joiner([known, *apart])
        paths = [at for at in given if isinstance(at, Path)]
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
                self._pass_over(str(path), error)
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
            except (NotResultsError, NoAnswerError) as error:
                refused[raw.origin] = error
        if not parts:
            if refused:
                raise next(iter(refused.values()))
            return
        if path.suffix.lower() in sources.JSON:
            _join_lists(parts)
        elif len(parts) == 1:
            parts[0].raw.sheet = ""
        self.parts += parts
        for origin, cause in refused.items():
            self._pass_over(origin, cause)
        self.seen.add((name, _real(path)))

    def _pass_over(self, origin: str, error: InputError) -> None:
        if isinstance(error, NotScoredError | NoAnswerError):
            self.noted.append(Finding("", "unscored", 0, f"passed over {error}", "warn"))
        else:
            self.passed_over.append(origin)

    def _tidy(self, raw: Raw, name: str) -> Part:
        places = [_real(at) for at in (raw.path, *raw.path.absolute().parents)] if raw.path else []
        self.unused_frames -= set(places)
        own = next((self.frames[at] for at in places if at in self.frames), None)
        frames = self.frames.get(None) if own is None else own
        part = tidy(raw, self.names, join=self.join, frames=frames, length=self.length, scale=self.scale)
        part.name, part.frames = name, own
        return part

    def check_options_used(self) -> None:
        self.names.check_used()
        if self.join:
            self.join.check()
        if self.unused_frames:
            raise InputError(f"frames: no results were read from {some(sorted(self.unused_frames))}")

    def findings(self) -> list[Finding]:
        alike = defaultdict(list)  # a sweep's files often have the same thing to say
        for part in sorted(self.parts, key=lambda part: part.raw.origin):
            configs = categorical.labels(part.rows["config"]) if "config" in part.rows else []
            for at in part.raw.findings:
                text = at.message.removeprefix(f"{part.raw.origin}: ")
                alike[replace(at, config=configs[0] if len(configs) == 1 else "", message=text)].append(
                    part.raw.origin
                )
        found = list(self.noted)
        for at, origins in alike.items():
            where = f"{some(origins, 1)}, each" if len(origins) > 1 else origins[0]
            found.append(replace(at, rows=at.rows * len(origins), message=f"{where}: {at.message}"))
        if others := sorted(set(self.passed_over)):
            message = f"passed over what holds no results: {some(others, 5)}"
            found.append(Finding("", "other-files", 0, message))
        return found


def _join_lists(parts: list[Part]) -> None:
    """A file's lists are sections of one run, unless they hold the same questions, as several runs would."""
    parts = [part for part in parts if part.raw.sheet and len(part.rows)]
    asked = [set(zip(part.rows["video"], part.rows["question"], strict=True)) for part in parts]
    if len(set().union(*asked)) == sum(map(len, asked)):
        for part in parts:
            if "section" not in part.rows:
                part.rows["section"] = categorical.constant(part.raw.sheet, part.rows.index).array
            part.raw.sheet = ""


def _real(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.realpath(path))
