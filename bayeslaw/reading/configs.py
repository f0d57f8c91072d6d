"""Which configuration and benchmark each part belongs to."""

import re
from collections import defaultdict
from collections.abc import Collection
from itertools import combinations

from bayeslaw.reading.names import DISPLACED, ColumnMap
from bayeslaw.reading.raw import Part, joined, relabel
from bayeslaw.reading.runs import logged, share_questions

_BUDGET = re.compile(
    r"(?:(?:max|num|n)?_?frames?|budget|(?<![a-z\d])[fb])?[_=-]?(?<![\d.])(\d+(?:\.\d+)?)(?![\d.]*[\db])"
    r"(?:[_ -]?(?:frames?|f|pct|percent|%)(?![a-z]))?",
    re.IGNORECASE,
)


def name_parts(parts: list[Part], names: ColumnMap) -> None:
    """Fill in `model`, `strategy`, `config` and a harness's `benchmark`."""
    # A model is known by the end of its path, unless two end alike, as checkpoints do.
    paths = {part: tuple(part.run.model.rstrip("/").split("/")) for part in _unnamed(parts)}
    for part, steps in paths.items():
        part.rows["model"] = _shortest(steps, set(paths.values()))
    # The user's name replaces the model's. Over several models it is a prefix, so that they are not pooled.
    for name in {part.name for part in parts} - {""}:
        named = [part.rows for part in parts if part.name == name]
        several = len({model for rows in named for model in rows["model"].unique()} - {""}) > 1
        for rows in named:
            rows["model"] = (f"{name}/" + rows["model"]).str.rstrip("/") if several else name
    _name_after_files(_unnamed(parts), names)
    _separate_tasks([part for part in parts if part.run], names)
    for part in parts:
        part.rows["config"] = relabel(joined, part.rows["model"], part.rows["strategy"]).array


def _unnamed(parts: list[Part]) -> list[Part]:
    return [part for part in parts if not part.rows["model"].iloc[0]]


def _shortest(steps: tuple[str, ...], every: Collection[tuple[str, ...]]) -> str:
    """The shortest ending of a path that tells it from the others."""
    others = [other for other in every if other != steps]
    depth = next((n for n in range(1, len(steps)) if all(at[-n:] != steps[-n:] for at in others)), 0)
    return "/".join(steps[-depth:])


def _separate_tasks(parts: list[Part], names: ColumnMap) -> None:
    """Several benchmarks are a column. The tasks of one are its subtasks, or ways to put its questions."""
    benchmarks: dict[str, dict[tuple[str, str], list[Part]]] = defaultdict(lambda: defaultdict(list))
    for part in parts:
        one = "benchmark" in names.absent or part.rows["benchmark"].iloc[0]
        benchmarks["" if one else part.run.benchmark][part.run.benchmark, part.run.variant].append(part)
    for benchmark, tasks in benchmarks.items():
        fullest = [max(runs, key=lambda part: len(part.rows)) for runs in tasks.values()]
        disjoint = len(tasks) > 1 and not any(share_questions(*pair) for pair in combinations(fullest, 2))
        ways = defaultdict(set)  # the tasks that each configuration ran with the video
        for part in (part for runs in tasks.values() for part in runs if part.rows["budget"].any()):
            ways[_owner(part)].add((part.run.benchmark, part.run.variant))
        for part in (part for runs in tasks.values() for part in runs):
            rows, run = part.rows, part.run
            several = len(benchmarks) > 1 and bool(benchmark)
            task = f"{'' if several else run.benchmark}_{run.variant}".strip("_")
            if disjoint:
                run.subtask = joined(run.variant or run.benchmark, run.subtask)
                rows["task"] = rows.get("task", run.subtask)
                for name in ("question", *{"video"} - set(part.frame)) if part.numbered else ():
                    rows[name] = f"{run.subtask}/" + rows[name]
            elif len(ways[_owner(part)]) > 1:
                rows["strategy"] = (rows["strategy"] + f"/{task}").str.strip("/")
            if several:
                rows["benchmark"] = benchmark
    firsts = [next(iter(tasks.values()))[0] for tasks in benchmarks.values()]
    for first, second in combinations(firsts, 2):
        if logged(first, "answer").sort_index().equals(logged(second, "answer").sort_index()):
            message = f"asks the questions of {first.run.benchmark}; --column benchmark=none compares the two"
            second.note("same-questions", len(second.rows), message, "warn")


def _owner(part: Part) -> tuple[str, ...]:
    return tuple(part.rows[name].iloc[0] for name in ("model", "strategy", "benchmark"))


def _name_after_files(parts: list[Part], names: ColumnMap) -> None:
    """Files whose paths differ only by their own budget, as qwen_8.csv and qwen_16.csv, are one sweep."""
    sweeps = defaultdict(list)
    for part in parts:
        sweeps[_without_budget(part, names)].append(part)
    names_of = {key if len(at) > 1 or at[0].fields else _steps(at[0]): at for key, at in sweeps.items()}
    for steps, files in names_of.items():
        for part in files:
            part.rows["model"] = name = _shortest(steps, names_of)
            if len(files) > 1:
                part.note("sweep", len(part.rows), f"names no model, and was read as part of {name}")


def _steps(part: Part) -> tuple[str, ...]:
    if part.path is None:
        return ("model",)
    stem = "" if part.path.stem == "final_predictions" else part.path.stem  # as all of LVOmniBench's are
    return tuple(filter(None, (*part.path.absolute().parent.parts[1:], stem, part.sheet))) or ("model",)


def _without_budget(part: Part, names: ColumnMap) -> tuple[str, ...]:
    """Only the last mention of a value goes: a folder further up may hold the same by chance."""
    path, budgets = "/".join(_steps(part)), part.rows.filter(["budget", "setting", DISPLACED]).max()
    for name, text in reversed(part.fields.items()):
        if names.meaning(name) or name in ("task", part.heading_of.get("budget")):
            path = re.sub(rf"(.*)(?<![\d.]){re.escape(text)}(?!\.?\d|b\b)", r"\1", path, flags=re.IGNORECASE)
    numbers, stated = list(_BUDGET.finditer(path)), (budgets["budget"], round(100 * budgets["budget"], 6))
    mentions = [at for at in numbers if float(at[1]) in stated]
    mentions = mentions or [at for at in numbers if float(at[1]) in set(budgets)]  # the run's cap or frames
    one_run = mentions and part.rows.groupby(["video", "question"])["budget"].nunique().max() == 1
    if one_run and not part.fields:
        path = path[: mentions[-1].start()] + path[mentions[-1].end() :]
    return tuple(filter(None, (step.strip("_- .") for step in path.split("/")))) or ("model",)
