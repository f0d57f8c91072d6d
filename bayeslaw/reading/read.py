"""Reading results from wherever they are."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from bayeslaw.core import arguments
from bayeslaw.core.notes import Note
from bayeslaw.core.wording import count
from bayeslaw.errors import InputError
from bayeslaw.reading import sources
from bayeslaw.reading.annotations import Joiner
from bayeslaw.reading.budgets import give_budgets, unit_name
from bayeslaw.reading.configs import name_parts
from bayeslaw.reading.formats import vlmevalkit
from bayeslaw.reading.merge import merge
from bayeslaw.reading.names import ColumnMap, plain
from bayeslaw.reading.outcomes import apply_scale
from bayeslaw.reading.raw import NotResultsError, NotScoredError, Part, some
from bayeslaw.reading.results import Results
from bayeslaw.reading.runs import compare_runs
from bayeslaw.reading.sampling import settle_budgets
from bayeslaw.reading.sources import Unread
from bayeslaw.reading.tidy import tidy
from bayeslaw.reading.values import numbers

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
    budget: Mapping[Any, float] | None = None,
) -> Results:
    """Read and check results.

    Args:
        source: A file, a folder, a DataFrame, a list of them, or `{"name": path}` to name a configuration.
            A path may hold `*`, and fields that fill columns, as in `"runs/{model}_{frames}.csv"`.
        *more: Further sources.
        columns: Your heading for a column of ours, such as `{"video": "film"}`, where the usual names do not
            do. `{"length": None}` says that no column holds it, and `{"question": "row"}` numbers rows.
        annotations: A benchmark's own file, or any table keyed by question or video. It adds videos,
            lengths, times and right answers.
        frames: The frame count of runs that have no budget column: one number, or `{path: number}` for
            files or folders. It overrides a harness's record. 0 is a blind run.
        length: `"video"`, or `"seen"` to take the time of the question as the video's length.
        unit: The name of a budget that is neither frames nor a fraction, such as `"tokens"` or `"fps"`.
            The budget is then the column, or the harness's argument, of that name.
        scale: The greatest possible score, such as 5 for a judge's 0 to 5. Scores from 0 to 1 need none.
        budget: `{path: value}` for files or folders, as `frames` but in any unit.

    Returns:
        The checked table, with a list of what was set aside or looked wrong.

    Example:
        >>> table = pd.DataFrame({"video": "v", "question": "q", "tokens": [64, 256], "correct": [0, 1]})
        >>> bl.read({"mine": table}, unit="tokens").table[["config", "unit", "budget", "correct"]]
          config    unit  budget  correct
        0   mine  tokens    64.0        0
        1   mine  tokens   256.0        1
    """
    if unit is not None and not (isinstance(unit, str) and plain(unit)):
        raise InputError(f"unit is {unit!r}; it takes a name such as 'tokens'")
    if scale is not None:
        arguments.number(scale, "scale", low=1e-9, takes="the greatest possible score, such as 5")
    options = (columns or None, annotations, frames, unit, scale, budget)
    if isinstance(source, Results) and not more and length == "video" and all(at is None for at in options):
        return source
    names = ColumnMap(columns, unit and unit_name(unit))
    join = None if annotations is None else Joiner(annotations, names)
    unread: Unread = {}
    parts = [part for at in sources.flatten([source, *more]) for part in sources.load(*at, names, unread)]
    parts = _distinct([at for at in parts if not (join and join.holds(at))], unread)
    give_budgets(parts, frames, budget, names)
    parts = _tidy_all(parts, unread, partial(tidy, names=names, join=join, length=length, scale=scale))
    names.check_used()
    if join:
        join.check()
    answered = [part for part in parts if len(part.rows)]
    if not answered:
        raise InputError(f"{parts[0].origin}: the harness skipped or failed on every row")
    if scale:
        apply_scale(answered, scale)
    settle_budgets(answered, names.unit)
    name_parts(answered, names)
    compared = compare_runs(answered)
    table, merged = merge([part for part in answered if len(part.rows)], names)
    table, blind, baselines = _split_blind(table)
    earlier = [finding for at in (source, *more) if isinstance(at, Results) for finding in at.findings]
    findings = (*_gather([*(join.parts if join else ()), *parts], unread), *compared, *merged, *baselines)
    simulated = any((numbers(part, "simulated", "count") > 0).any() for part in parts)
    return Results(table, tuple(dict.fromkeys([*earlier, *findings])), simulated, blind)


def _distinct(parts: list[Part], unread: Unread) -> list[Part]:
    """Each table once, although a file may be given twice or be a harness's copy of another."""
    by_place = {(part.name, part.path.resolve() if part.path else part, part.sheet): part for part in parts}
    once = list(by_place.values())
    copies = vlmevalkit.copies(once)
    unread |= dict.fromkeys(part.origin for part in copies)
    return sorted((part for part in once if part not in copies), key=lambda part: part.origin)


def _tidy_all(parts: list[Part], unread: Unread, check: Callable[[Part], None]) -> list[Part]:
    """The parts that hold results. Each source needs one."""
    files, refused = defaultdict(list), {}
    for part in parts:
        try:
            check(part)
            files[part.name, part.path].append(part)
        except NotResultsError as error:
            unread[part.origin] = refused[part] = error
    kept = [part for part in parts if part not in refused]
    # Replies that cannot be scored have the more helpful message.
    for part in sorted(refused, key=lambda part: not isinstance(refused[part], NotScoredError)):
        beside = (at.source == part.source or part.source in at.path.parents for at in kept if at.path)
        if not any(beside):
            raise refused[part]
    if not kept:
        raise InputError("no results were given; for a harness's totals, give the folder that they are in")
    for (_, path), tables in files.items():
        if path and path.suffix.lower() in sources.JSON:
            _join_lists([part for part in tables if part.sheet and len(part.rows)])
        elif len(tables) == 1:
            tables[0].sheet = ""
    return kept


def _join_lists(parts: list[Part]) -> None:
    """A file's lists are sections of one run, unless they hold the same questions, as several runs would."""
    asked = [set(zip(part.rows["video"], part.rows["question"], strict=True)) for part in parts]
    if len(set().union(*asked)) == sum(map(len, asked)):
        for part in parts:
            part.rows["section"], part.sheet = part.rows.get("section", part.sheet), ""


def _gather(parts: list[Part], unread: Unread) -> list[Note]:
    """The parts' findings, of which a sweep's files often have the same, and what was passed over."""
    alike = defaultdict(list)
    for part in parts:
        configs = part.rows["config"].unique() if "config" in part.rows else []
        for finding in part.findings:
            alike[replace(finding, config=configs[0] if len(configs) == 1 else "")].append(part.origin)
    findings = []
    for note, origins in alike.items():
        where = f"{some(origins, 1)}, each" if len(origins) > 1 else origins[0]
        findings.append(replace(note, rows=note.rows * len(origins), message=f"{where}: {note.message}"))
    unscored = {at: why for at, why in unread.items() if isinstance(why, NotScoredError)}
    findings += [Note("", "unscored", 0, f"passed over {why}", "warn") for why in unscored.values()]
    if others := sorted(unread.keys() - unscored.keys()):
        message = f"passed over what is hidden, a copy or no results: {some(others, 8)}"
        findings.append(Note("", "other-files", 0, message))
    return findings


def _split_blind(table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame, list[Note]]:
    """The law takes the budget's logarithm, so rows at 0 are only a baseline."""
    unseen = table["budget"].to_numpy() == 0
    if unseen.all():
        raise InputError("every row has a budget of 0; a blind run is only a baseline for other runs")
    table, blind = table[~unseen].reset_index(drop=True), table[unseen].reset_index(drop=True)
    findings, fitted = [], set(table["config"].unique())
    for config, rows in blind.groupby("config"):
        score = f"which scored {rows['correct'].sum() / rows['trials'].sum():.1%}"
        message = f"{count(len(rows), 'row')} of {config} at budget 0 set aside as a blind baseline, {score}"
        findings.append(Note(str(config) if config in fitted else "", "blind", len(rows), message))
    return table, blind, findings
