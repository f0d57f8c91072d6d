"""What a study found, in plain sentences."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayeslaw.core import wording
from bayeslaw.core.draws import METHOD_NAMES
from bayeslaw.errors import NotEstimableError
from bayeslaw.reading.raw import count
from bayeslaw.report import shown
from bayeslaw.report.flags import Flag, flags
from bayeslaw.report.shown import obstacle
from bayeslaw.study import Study


@dataclass(frozen=True)
class Statement:
    """A claim, the numbers behind it and the checks that cast doubt on it."""

    claim: str
    support: str
    flags: tuple[Flag, ...] = ()


def findings(study: Study, at: float) -> list[Statement]:
    """The study's answers, most important first. α is read at the distance `at`."""
    table = shown.preferred(shown.summary(study, (at,)), "config", "quantity")
    # An interval from chains that disagree supports no claim.
    table = table[table["lower"].notna() & ~table["config"].isin(_unconverged(study))]
    alphas = table[table["quantity"] == "alpha"].sort_values("estimate", ascending=False)
    found = [
        _frames(study, alphas, at),
        _points(study, alphas),
        _comparison(study, at),
        _most_accurate(study),
        _distance(study, table[table["quantity"] == "e"]),
        _misfit(study),
        _widths(study, at),
        _unclustered(study),
        *_missing(study),
    ]
    return [statement for statement in found if statement]


def leading_pair(study: Study, at: float) -> dict[str, Any]:
    """The pair whose gap is surest to be large, with the greater α as "a"; empty where there is none."""
    gaps = _gaps(study, at)
    if gaps.empty:
        return {}
    row = gaps.iloc[np.argmax(np.maximum(gaps["lower"], -gaps["upper"]))]
    a, b = (row["a"], row["b"]) if row["estimate"] >= 0 else (row["b"], row["a"])
    return {"a": a, "b": b}


def _gaps(study: Study, at: float) -> pd.DataFrame:
    gaps, failed = shown.pairs(study, at), _unconverged(study)
    sound = gaps["lower"].notna() & ~gaps["a"].isin(failed) & ~gaps["b"].isin(failed)
    return gaps[(gaps["quantity"] == "gap") & sound]


def _unconverged(study: Study) -> list[str]:
    return [name for name, fit in study.fits.items() if fit.convergence and fit.convergence.failure]


def _clear(table: pd.DataFrame) -> pd.Series:
    return (table["lower"] > 0) | (table["upper"] < 0)


def _value(row: Any, digits: int = 2) -> str:
    return f"{wording.number(row['estimate'], digits)} ({wording.span(row['lower'], row['upper'], digits)})"


def _doubts(study: Study, rows: pd.DataFrame, quantity: str) -> tuple[Flag, ...]:
    pairs = zip(rows["config"], rows["method"], strict=True)
    return tuple(flag for config, method in pairs for flag in flags(study, config, quantity, method))


def _frames(study: Study, alphas: pd.DataFrame, at: float) -> Statement | None:
    if alphas.empty:
        return None
    lengths = all(study[name].form.distance_is_length for name in alphas["config"])
    where = "" if np.isnan(at) else f" on videos of {at:g} s" if lengths else f" at a distance of {at:g} s"
    where += " (extrapolated)" * bool(alphas["extrapolated"].any())
    helped, hurt = (alphas["config"][side].tolist() for side in (alphas["lower"] > 0, alphas["upper"] < 0))
    unclear = alphas["config"][~_clear(alphas)].tolist()
    meaning = "α, what ten times the frames buy in log-odds,"
    top, bottom = alphas.iloc[0], alphas.iloc[-1]
    if len(alphas) == 1:
        verb = "help" if helped else "hurt" if hurt else "do not clearly help"
        claim, support = f"More frames {verb} {top['config']}{where}.", f"{meaning} is {_value(top)}."
        return Statement(claim, support, _doubts(study, alphas, "alpha"))
    share = {0: "none of the", len(alphas): "all"}.get(len(helped), f"{len(helped)} of the")
    claim = f"More frames clearly help {share} {len(alphas)} ".replace("all 2 ", "both ")
    claim += f"{'estimated ' * (len(alphas) < len(study))}configurations{where}."
    support = (
        f"{meaning} runs from {_value(bottom)} for {bottom['config']} to {_value(top)} for {top['config']}."
    )
    support += f" They hurt {shown.some(hurt)}." * bool(hurt)
    support += f" The interval includes zero for {shown.some(unclear)}." * (0 < len(unclear) < len(alphas))
    return Statement(claim, support, _doubts(study, alphas, "alpha"))


def _points(study: Study, alphas: pd.DataFrame) -> Statement | None:
    gains = [gain for name in alphas["config"] if (gain := shown.gain(study, name))]
    gains = sorted((g for g in gains if not np.isnan(g["estimate"])), key=lambda g: -g["estimate"])
    if not gains:
        return None
    best = gains[0]
    ends = " to ".join(
        wording.budgets([best[end]], study[best["config"]].form.unit) for end in ("from", "to")
    )
    claim = f"{best['config']} {'loses' if best['estimate'] < 0 else 'gains'} "
    claim += f"{abs(best['estimate']):.1f} points of accuracy from {ends}."
    source = "its answers" if best["source"] == "answers" else "its fitted law"
    support = f"By {source}, the change is {_value(best, 1)} points."
    if len(gains) > 1:
        support += f" That is the most; the least is {_value(gains[-1], 1)} for {gains[-1]['config']}"
        support += ", over other budgets" * any(gains[-1][end] != best[end] for end in ("from", "to")) + "."
    lawful = [gain["config"] for gain in (best, gains[-1]) if gain["source"] == "law"]
    return Statement(claim, support, flags(study, lawful, "accuracy"))


def _comparison(study: Study, at: float) -> Statement | None:
    if not (pair := leading_pair(study, at)):
        return None
    gaps = _gaps(study, at)
    rows = shown.preferred(study.compare(pair["a"], pair["b"], shown.argument(at)), "quantity")
    ratio, gap = (rows[rows["quantity"] == name].iloc[0] for name in ("ratio", "gap"))
    clear = int(_clear(gaps).sum())
    said = [row["sentence"].removeprefix("Simulated: ") for row in (gap, ratio)]
    support = f"{said[0]} {said[1].rpartition(f' {shown.LEVEL:.0%} interval')[0]}"
    if clear:
        claim = f"{pair['a']} gains more from frames than {pair['b']}."
        if len(gaps) > 1:
            support += f" This is the clearest gap; {clear} of the {len(gaps)} pairs differ clearly, with"
            support += " no allowance for making many comparisons."
    elif len(gaps) > 1:
        claim, support = (
            "No two configurations clearly differ in what frames buy.",
            f"At the clearest, {said[0]}",
        )
    else:
        claim, support = f"{pair['a']} and {pair['b']} do not clearly differ in what frames buy.", said[0]
    return Statement(claim, support, flags(study, pair.values(), "alpha", gap["method"]))


def _most_accurate(study: Study) -> Statement | None:
    """α measures response and not quality, so say who is ahead at the greatest budget that most ran."""
    if study.by or len(study) < 2:
        return None
    seen = pd.concat(
        [shown.observed(f).assign(config=f.config, unit=f.form.unit) for f in study.fits.values()]
    )
    groups = [rows for _, rows in seen.groupby(["budget", "unit"]) if len(rows) > 1]
    if not groups:
        return None
    rows = max(reversed(groups), key=len).sort_values("estimate", ascending=False)
    fits, budget = [study[name] for name in rows["config"][:2]], rows["budget"].iloc[0]
    try:
        asked = {"frames" if fits[0].form.unit == "frames" else "budget": budget}
        gap = study.compare(fits[0].config, fits[1].config, method="trusted", **asked).iloc[0]
    except NotEstimableError:
        return None
    where, score = wording.budgets([budget], fits[0].form.unit), f"{rows['estimate'].iloc[0]:.1%}"
    among = f" of the {len(rows)} that were run there" * (len(rows) < len(study))
    claim = f"At {where}, {fits[0].config} is the most accurate{among}, with {score}."
    if np.isnan(gap["lower"]):
        claim = f"At {where}, {fits[0].config} scores highest{among}, with {score}."
        return Statement(claim, "These answers give no interval for its lead.")
    if gap["lower"] <= 0:
        claim = (
            f"At {where}, {fits[0].config} scores highest{among}, with {score}, but its lead is not clear."
        )
    return Statement(claim, f"{gap['sentence']} α measures the response to frames, not quality.")


def _distance(study: Study, slopes: pd.DataFrame) -> Statement | None:
    if slopes.empty:
        return None
    lengths = all(study[name].form.distance_is_length for name in slopes["config"])
    axis = "video length" if lengths else "distance"
    meaning = f"e, the change in α for ten times the {axis},"
    clear = slopes[_clear(slopes)].sort_values("estimate")
    if clear.empty:
        support = f"{meaning} is {_value(slopes.iloc[0])}."
        if len(slopes) > 1:
            support = f"{meaning} has an interval that includes zero in every configuration."
        return Statement(
            f"What frames buy does not clearly change with {axis}.", support, _doubts(study, slopes, "e")
        )
    fading, growing = (clear["config"][side].tolist() for side in (clear["upper"] < 0, clear["lower"] > 0))
    parts = [
        f"{verb} with {axis} for {shown.some(names, 3)}"
        for verb, names in (("fades", fading), ("grows", growing))
        if names
    ]
    steepest = clear.iloc[clear["estimate"].abs().argmax()]
    support = f"{meaning} is {_value(steepest)} for {steepest['config']}."
    support += f" It is unclear for the other {count(len(slopes) - len(clear), 'configuration')}." * (
        len(clear) < len(slopes)
    )
    return Statement(f"What frames buy {', and '.join(parts)}.", support, _doubts(study, clear, "e"))


def _misfit(study: Study) -> Statement | None:
    bent = [flag for flag in flags(study, study.configs, "alpha") if flag.check == "fit in budget"]
    if not bent:
        return None
    claim = (
        f"The straight-line law does not hold across budgets for {shown.some([f.config for f in bent], 4)}."
    )
    return Statement(claim, f"{bent[0].config}: " * (len(bent) > 1) + bent[0].detail)


def _widths(study: Study, at: float) -> Statement | None:
    table = shown.summary(study, (at,)).query("quantity == 'alpha'")
    table = table[~table["config"].isin(_unconverged(study))]
    widths = table.assign(width=table["upper"] - table["lower"]).pivot(
        index="config", columns="method", values="width"
    )
    if not {"wls-cell", study.methods[-1]} <= set(widths):
        return None
    ratios = (widths["wls-cell"] / widths[study.methods[-1]]).dropna()
    if ratios.empty:
        return None
    span = " to ".join(dict.fromkeys(f"{ratio:.1f}" for ratio in (ratios.min(), ratios.max())))
    claim = f"The paper's cell bootstrap makes α's interval {span} times as wide."
    support = "It resamples cells as if they were independent, though they hold the same videos. The numbers "
    return Statement(claim, support + f"above respect videos ({METHOD_NAMES[study.methods[-1]]}).")


def _unclustered(study: Study) -> Statement | None:
    fits = [fit for fit in study.fits.values() if fit.sample.unclustered and len(fit.laws["wls-cell"].values)]
    if not fits:
        return None
    claim = f"The intervals for {shown.some([fit.config for fit in fits])} ignore videos, and may be far off."
    why = fits[0].sample.unclustered.removeprefix("not estimable: ")
    return Statement(claim, f"They come from the paper's cell bootstrap: {why}.")


def _missing(study: Study) -> list[Statement]:
    """Those with no usable α, grouped by the reason."""
    reasons: dict[str, list[str]] = {}
    for name, fit in study.fits.items():
        draws = fit.laws[shown.method(fit)]
        usable = len(draws.values) and name not in _unconverged(study)
        if why := obstacle(fit, shown.method(fit), "alpha") or ("" if usable else draws.note):
            reasons.setdefault(why.removeprefix("not in the law: "), []).append(name)
    return [
        Statement(
            f"There is no usable α for {shown.some(names)}.",
            f"{why[0].upper()}{why[1:]}.",
            tuple(flag for flag in flags(study, names, "alpha") if flag.status == "fail"),
        )
        for why, names in reasons.items()
    ]
