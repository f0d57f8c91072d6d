"""What the tables, the report and the terminal select from a study's results. Each question is asked once."""

from collections.abc import Callable, Hashable, Iterable

import numpy as np

from bayeslaw.analysis import budgets, compare, ranking, scope, summary
from bayeslaw.analysis.firmness import hedge
from bayeslaw.analysis.result import Result, results
from bayeslaw.core import arguments
from bayeslaw.core.arguments import Numbers
from bayeslaw.core.key import BENCHMARK, Key
from bayeslaw.core.memo import remembered
from bayeslaw.errors import InputError, NotEstimableError
from bayeslaw.fits.fitted import Fitted
from bayeslaw.fits.view import View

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


def distances(asked: Numbers | None) -> Distances:
    return None if asked is None else tuple(sorted(set(arguments.positive(asked, "distances"))))


def plain_names(study: Fitted, configs: Iterable[str]) -> tuple[str, ...]:
    """Their names without benchmarks or subgroups, each once."""
    return tuple(dict.fromkeys(study.keys[config].name for config in configs))


@remembered
def swept(study: Fitted) -> list[str]:
    """The configurations with more than one budget. Only they get advice on budgets, and an α."""
    return [name for name, fit in study.fits.items() if len(View.of(fit).runs.used) != 1]


def crowded(study: Fitted) -> bool:
    return len(plain_names(study, study)) > MANY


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


def middle(rows: Iterable[Result]) -> list[Result]:
    """Of one method's rows of `summary`, each configuration's α at its middle distance."""
    each = by_key(row for row in rows if row["quantity"] == "alpha").values()
    return [by_distance[len(by_distance) // 2] for by_distance in each]


def alphas(study: Fitted, at: Distances, method: str = scope.TRUSTED) -> list[Result]:
    return middle(laws(study, at, method))


def of_sweeps(study: Fitted, rows: Iterable[Result]) -> list[Result]:
    """Without the rows of configurations that have one budget, or of means with no other kind behind them."""
    keys = {key for name in swept(study) for key in (study.keys[name], study.keys[name].on(study.mean))}
    return [row for row in rows if row.key in keys]


def sound(row: Result) -> bool:
    """Whether it can bear a claim: it has an interval, and no check that bears on it failed."""
    return not np.isnan(row["lower"]) and not any(note.level == "fail" for note in row.notes)


def contrasts(rows: list[Result]) -> list[tuple[Result, Result]]:
    """Each gap that `compare` or `pairs` found, with its ratio."""
    gaps, ratios = ([row for row in rows if row["quantity"] == name] for name in ("gap", "ratio"))
    return list(zip(gaps, ratios, strict=True))


@remembered
def greater_first(
    study: Fitted, at: float | None, configs: tuple[str, ...], kind: str
) -> list[tuple[Result, Result]]:
    """Every pair's gap and ratio of α, with the greater as A. `kind` is "joint" or "single" intervals."""

    def pairs(names: tuple[str, ...]) -> list[tuple[Result, Result]]:
        joint = kind == "joint"
        return contrasts(
            results(compare.pairs, study, at, configs=names, simultaneous=joint, method=scope.TRUSTED)
        )

    if not (forward := pairs(configs)):
        raise NotEstimableError("a comparison needs two configurations")
    if not any(gap["estimate"] < 0 for gap, _ in forward):
        return forward
    # A ratio with an infinite bound cannot be turned over, so those pairs are compared the other way round.
    turned = {gap.keys[::-1]: (gap, ratio) for gap, ratio in pairs(configs[::-1])}
    return [turned[gap.keys] if gap["estimate"] < 0 else (gap, ratio) for gap, ratio in forward]


def check_baseline(baseline: str | None, names: Iterable[str], units: Iterable[str]) -> None:
    """Refuse a baseline that these configurations, with budgets in these units, cannot be set against."""
    if (
        baseline is not None
        and arguments.choice(baseline, "baseline", names)
        and len(kinds := sorted(set(units))) > 1
    ):
        raise InputError(f"a baseline needs all budgets in one unit, and these are in {' and '.join(kinds)}")


@remembered
def standings(study: Fitted, baseline: str | None) -> list[Result]:
    """The leaderboard of a study with a baseline, many configurations or no sweep. Others have none."""
    units = {fit.form.unit for fit in study.fits.values()}
    check_baseline(baseline, plain_names(study, study), units)
    if baseline is None and (len(units) > 1 or (swept(study) and not crowded(study))):
        return []
    return results(ranking.leaderboard, study, baseline=baseline)


def headline(rows: list[Result]) -> list[list[Result]]:
    """The rows that stand side by side in each benchmark and subgroup; only the means, if there are any."""
    return list(grouped_by([row for row in rows if row.is_mean] or rows, lambda row: row.labels).values())


def foremost(study: Fitted, baseline: str | None, most: int) -> list[str]:
    """The plain names of the leaderboard's first few, and of the baseline."""
    ranked = [row.key.name for field in headline(standings(study, baseline)) for row in field]
    names = list(dict.fromkeys([*ranked, *plain_names(study, study)]))
    return names[:most] if baseline in (None, *names[:most]) else [*names[: most - 1], str(baseline)]
