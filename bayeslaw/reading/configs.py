"""Which configuration each part belongs to."""

import re
from collections import defaultdict
from collections.abc import Collection

from bayeslaw.reading import categorical
from bayeslaw.reading.formats import benchmarks
from bayeslaw.reading.formats.lvomnibench import FINAL
from bayeslaw.reading.raw import Run
from bayeslaw.reading.tidy import Part, joined

_BUDGET = re.compile(
    r"(?:(?:max|num|n)?_?frames?|budget|(?<![a-z\d])[fb])?[_=-]?(?<![\d.])(\d+(?:\.\d+)?)(?![\d.]*[\db])"
    r"(?:[_ -]?(?:frames?|f|pct|percent|%)(?![a-z]))?",
    re.IGNORECASE,
)


def name_parts(parts: list[Part]) -> None:
    """Fill in `model`, `strategy` and `config`."""
    _name_after_runs(parts)
    _apply_given([part for part in parts if part.name])
    _name_after_files([part for part in parts if categorical.labels(part.rows["model"]) == [""]])
    _separate_benchmarks([(part, part.raw.run) for part in parts if part.raw.run])
    for part in parts:
        part.rows["config"] = categorical.pairwise(part.rows["model"], part.rows["strategy"], joined).array


def _set(part: Part, column: str, value: str) -> None:
    part.rows[column] = categorical.constant(value, part.rows.index).array


def _name_after_runs(parts: list[Part]) -> None:
    """A model is known by the end of its path, unless two end alike, as checkpoints do."""
    unnamed = [part for part in parts if categorical.labels(part.rows["model"]) == [""]]
    recorded = [(part, tuple(part.raw.run.model.rstrip("/").split("/"))) for part in unnamed if part.raw.run]
    for part, steps in recorded:
        _set(part, "model", _shortest(steps, {other for _, other in recorded}))


def _shortest(steps: tuple[str, ...], every: Collection[tuple[str, ...]]) -> str:
    """The shortest ending of a path that tells it from the others."""
    others = [other for other in every if other != steps]
    depth = next((n for n in range(1, len(steps)) if all(at[-n:] != steps[-n:] for at in others)), 0)
    return "/".join(steps[-depth:])


def _apply_given(parts: list[Part]) -> None:
    """A name replaces the model's. Over several models it is a prefix, so that they are not pooled."""
    models: dict[str, set[str]] = defaultdict(set)
    for part in parts:
        models[part.name].update(filter(None, categorical.labels(part.rows["model"])))
    for part in parts:
        if len(models[part.name]) > 1:
            prefix = categorical.constant(part.name, part.rows.index)
            part.rows["model"] = categorical.pairwise(prefix, part.rows["model"], joined).array
        else:
            _set(part, "model", part.name)


def _separate_benchmarks(runs: list[tuple[Part, Run]]) -> None:
    """Several benchmarks are a column. One benchmark put in several ways is a configuration for each."""
    benchmark = _by_questions([run for _, run in runs])
    several = len(set(benchmark.values())) > 1
    variants = defaultdict(set)
    for part, run in runs:
        if part.rows["budget"].any():
            variants[part.rows["model"].iloc[0], benchmark[run.benchmark]].add((run.benchmark, run.variant))
    for part, run in runs:
        if several and "benchmark" not in part.rows:
            _set(part, "benchmark", benchmark[run.benchmark])
        if len(variants[part.rows["model"].iloc[0], benchmark[run.benchmark]]) > 1:
            shown = "" if several and benchmark[run.benchmark] == run.benchmark else run.benchmark
            variant = categorical.constant(f"{shown}_{run.variant}".strip("_"), part.rows.index)
            part.rows["strategy"] = categorical.pairwise(part.rows["strategy"], variant, joined).array


def _by_questions(runs: list[Run]) -> dict[str, str]:
    """Each run's benchmark. A task of unknown name that asks another's questions is a variant of that one."""
    asked: dict[str, set[tuple[str, int]]] = defaultdict(set)
    for run in runs:
        asked[run.benchmark].update(run.prompts.items())
    known = {name for name in asked if benchmarks.look_up(name).facts.pattern}
    found = {name: name for name in sorted(known)}
    for name in sorted(asked.keys() - known):
        alike = (other for other in found if 2 * len(asked[name] & asked[other]) > len(asked[name]))
        found[name] = found.get(next(alike, ""), name)
    return found


def _name_after_files(parts: list[Part]) -> None:
    """Files whose paths differ only by their own budget, as qwen_8.csv and qwen_16.csv, are one sweep."""
    sweeps = defaultdict(list)
    for part in parts:
        sweeps[_without_budget(part)].append(part)
    groups = {steps if len(found) > 1 else _steps(found[0]): found for steps, found in sweeps.items()}
    for steps, found in groups.items():
        name = _shortest(steps, groups)
        for part in found:
            _set(part, "model", name)
            if len(found) > 1:
                part.raw.note("sweep", len(part.rows), f"names no model, and was read as part of {name}")


def _steps(part: Part) -> tuple[str, ...]:
    if part.raw.path is None:
        return ("model",)
    path = part.raw.path.absolute()
    steps = (*path.parent.parts[1:], "" if path.stem == FINAL else path.stem, part.raw.sheet)
    return tuple(filter(None, steps)) or ("model",)


def _without_budget(part: Part) -> tuple[str, ...]:
    budget = part.rows["budget"].iloc[0]
    if (part.rows["budget"] != budget).any():
        return _steps(part)
    steps = list(_steps(part))
    # Only the last mention goes: a folder further up may hold the same number by chance.
    for place in reversed(range(len(steps))):
        for found in reversed(list(_BUDGET.finditer(steps[place]))):
            if float(found[1]) in (budget, round(100 * budget, 6)):
                steps[place] = (found.string[: found.start()] + found.string[found.end() :]).strip("_- .")
                return tuple(filter(None, steps)) or ("model",)
    return tuple(steps)
