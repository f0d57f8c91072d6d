"""What the tables, the report and the terminal select from a study's results. Each question is asked once."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from itertools import chain

import numpy as np

from bayeslaw.analysis import budgets, compare, ranking, robustness, subgroups, summary
from bayeslaw.analysis.firmness import hedge
from bayeslaw.analysis.result import Result, results
from bayeslaw.core import arguments
from bayeslaw.core.arguments import Names, Numbers
from bayeslaw.core.key import BENCHMARK, Key
from bayeslaw.core.law import Form
from bayeslaw.core.memo import remembered
from bayeslaw.design.regressions import Floor, adjustable
from bayeslaw.errors import InputError, NotEstimableError
from bayeslaw.fits.fitted import Fitted

MANY = 20  # past this many configurations nobody reads each one's rows, let alone each pair's

Distances = tuple[float, ...] | None  # None for each benchmark's own


def grouped_by[T, K: Hashable](rows: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return groups


def by_key(rows: Iterable[Result]) -> dict[Key, list[Result]]:
    """Each configuration's rows, with any mean just after its benchmarks."""
    wholes = grouped_by(rows, lambda row: row.key.without(BENCHMARK)).values()
    return grouped_by((row for whole in wholes for row in whole), lambda row: row.key)


def distances(study: Fitted, asked: Numbers | None) -> Distances:
    """Without distances in the data, α is one number, whatever was asked for."""
    places = () if asked is None else tuple(sorted(set(arguments.positive(asked, "distances"))))
    return None if np.isnan(study.distance) else places or None


def plain_names(study: Fitted, configs: Iterable[str]) -> tuple[str, ...]:
    """Their names without benchmarks or subgroups, each once."""
    return tuple(dict.fromkeys(study.keys[config].name for config in configs))


@remembered
def swept(study: Fitted) -> list[str]:
    """The configurations with more than one budget. Only they get advice on budgets, and an α."""
    return [name for name, fit in study.fits.items() if len(fit.runs.used) != 1]


def by_distance_alone(study: Fitted) -> list[str]:
    """Those with one budget and several distances."""
    return [name for name, fit in study.fits.items() if name not in swept(study) and "beta" in fit.form.terms]


def varying(study: Fitted) -> list[Form]:
    """The laws in which α varies with distance."""
    return [fit.form for fit in study.fits.values() if "e" in fit.form.terms]


def crowded(study: Fitted) -> bool:
    return len(plain_names(study, study)) > MANY


def many_sweeps(study: Fitted) -> bool:
    return len(plain_names(study, swept(study))) > MANY


def of_sweeps(study: Fitted) -> Fitted:
    """The study for the law's tables. Among many configurations, they list only those that have an α."""
    return replace(study, fits={name: study[name] for name in swept(study)}) if crowded(study) else study


@remembered
def curves(study: Fitted) -> dict[Key, list[Result]]:
    """The rows of `best`, one for each budget."""
    return by_key(results(budgets.best, study))


def advice(study: Fitted) -> list[Result]:
    """The recommended row of each curve; or where there is none, the row that says why."""
    return [
        next((row for row in rows if row["recommended"]), rows[0])
        for key, rows in curves(study).items()
        if len(rows) > 1 or str(key) in swept(study)
    ]


def verdict(advised: Result) -> str:
    """Such as "probably gets worse past 64 frames"."""
    return ("" if advised["trend"] == "unclear" else hedge(advised["p_change"])) + advised["verdict"]


@remembered
def laws(study: Fitted, at: Distances, method: str | None) -> list[Result]:
    return results(summary.summary, study, at, method=method)


def side_by_side(
    study: Fitted, at: Distances, adjust: Names | None = None, floor: Floor | None = None
) -> list[Result]:
    """The sweeps' laws by the default method, the model's own posterior and the paper's method."""
    beside = [name for name in (study.methods[-1], "posterior", "wls-cell") if name in study.methods]
    return results(summary.summary, study, at, config=swept(study), adjust=adjust, floor=floor, method=beside)


def middle(rows: Iterable[Result]) -> list[Result]:
    """Of the rows of `summary`, each configuration's α at its middle distance, by each method."""
    alphas = [row for row in rows if row["quantity"] == "alpha"]
    each = grouped_by(alphas, lambda row: (row.key, row["method"]))
    return list(chain(*by_key(at[len(at) // 2] for at in each.values()).values()))


@remembered
def alphas_by(study: Fitted, column: str, configs: tuple[str, ...], at: float | None) -> list[Result]:
    """The rows of `subgroups`, without the means over benchmarks."""
    return [
        row for row in results(subgroups.subgroups, study, column, configs, distance=at) if not row.is_mean
    ]


@remembered
def by_subgroup(study: Fitted) -> tuple[str, list[Result]]:
    """The column whose subgroups the report shows, or "", and α in each."""
    column = "task" if any(adjustable(study[name].answers, "task") for name in swept(study)) else ""
    column = column if study.by in (None, BENCHMARK) else str(study.by)
    if not column or not swept(study) or many_sweeps(study):
        return "", []
    return column, alphas_by(study, column, tuple(swept(study)), None)


def sound(row: Result) -> bool:
    """Whether it can bear a claim: it has an interval, and no check that bears on it failed."""
    return not np.isnan(row["lower"]) and not any(note.level == "fail" for note in row.notes)


def gaps(rows: list[Result]) -> list[Result]:
    """The rows of `compare` or `pairs` that hold a gap, each with the ratio that came before it."""
    merged, ratio = [], {}
    for row in rows:
        if row.columns.get("quantity") == "ratio":
            ratio = {"ratio": row["estimate"], "ratio_lower": row["lower"], "ratio_upper": row["upper"]}
        else:
            merged.append(replace(row, columns={**ratio, **row.columns}))
    return merged


@remembered
def greater_first(study: Fitted, at: float | None, configs: tuple[str, ...], intervals: str) -> list[Result]:
    """The rows of `pairs`, with the greater α as A. `intervals` are "joint" or "single"."""
    joint = intervals == "joint"

    def asked(names: tuple[str, ...]) -> list[Result]:
        return results(compare.pairs, study, at, configs=names, simultaneous=joint, method="trusted")

    if not (pairs := grouped_by(asked(configs), lambda row: row.keys)):
        raise NotEstimableError("a comparison needs two configurations")
    # A ratio with an infinite bound cannot be turned over, so those pairs are compared the other way round.
    if behind := [keys for keys, (_, gap) in pairs.items() if gap["estimate"] < 0]:
        turned = grouped_by(asked(configs[::-1]), lambda row: row.keys[::-1])
        pairs |= {keys: turned[keys] for keys in behind}
    return list(chain(*pairs.values()))


def clearest(study: Fitted, at: float | None) -> list[Result]:
    """The sweeps' gaps that can bear a claim, the clearest first, with intervals that hold jointly."""
    rows = greater_first(study, at, plain_names(study, swept(study)), "joint")
    return sorted(filter(sound, gaps(rows)), key=lambda gap: -gap["lower"])


def comparable(study: Fitted) -> bool:
    """Whether some two sweeps have a benchmark and subgroup in common."""
    return len({study.labels(name) for name in swept(study)}) < len(swept(study))


def challengers(study: Fitted, baseline: str | None) -> list[str]:
    """The other sweeps that share a benchmark and subgroup with the baseline's, by plain name."""
    common = {study.labels(name) for name in swept(study) if study.keys[name].name == baseline}
    beside = plain_names(study, (name for name in swept(study) if study.labels(name) in common))
    return [name for name in beside if name != baseline]


def variants(study: Fitted, at: float | None) -> list[Result]:
    """The clearest gap under the other analyses that need no new fit; none where no gap is clear."""
    for gap in clearest(study, at):
        if gap["lower"] > 0 and not gap.is_mean:
            return results(robustness.robustness, study, str(gap.key), str(gap.keys[1]), at, priors=False)
    return []


def check_baseline(baseline: str | None, names: Iterable[str], units: Iterable[str]) -> None:
    """Refuse a baseline that these configurations, with budgets in these units, cannot be set against."""
    if baseline is not None:
        arguments.choice(baseline, "baseline", names)
        if len(kinds := sorted(set(units))) > 1:
            raise InputError(f"a baseline needs all budgets in one unit; these are in {' and '.join(kinds)}")


@remembered
def standings(study: Fitted, baseline: str | None) -> list[Result]:
    """The leaderboard of a study with a baseline, many configurations or no sweep. Others have none."""
    units = {fit.form.unit for fit in study.fits.values()}
    check_baseline(baseline, plain_names(study, study), units)
    if baseline is None and (len(units) > 1 or (swept(study) and not crowded(study))):
        return []
    return results(ranking.leaderboard, study, baseline=baseline)


def headline(rows: list[Result]) -> list[list[Result]]:
    """The rows that stand side by side. Means stand for their benchmarks, unless the baseline has none."""
    means = [row for row in rows if row.is_mean]
    enough = any(not np.isnan(row.columns.get("gap", 0)) for row in means)
    return list(grouped_by(means if enough else rows, lambda row: row.labels).values())


def foremost(study: Fitted, baseline: str | None, most: int) -> list[str]:
    """The plain names of the leaderboard's first few, and of the baseline."""
    ranked = [row.key.name for field in headline(standings(study, baseline)) for row in field]
    names = list(dict.fromkeys([*ranked, *plain_names(study, study)]))
    return names[:most] if baseline in (None, *names[:most]) else [*names[: most - 1], str(baseline)]
