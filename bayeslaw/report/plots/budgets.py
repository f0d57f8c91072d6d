"""Accuracy against budget, and at one budget."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from bayeslaw.analysis import accuracy as scores
from bayeslaw.analysis import ranking, scope
from bayeslaw.analysis.curve import SOURCES
from bayeslaw.analysis.result import Result, results
from bayeslaw.core import arguments, wording
from bayeslaw.core.arguments import Names, Numbers
from bayeslaw.errors import InputError, NotEstimableError
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.fitted import Fitted
from bayeslaw.report import terms
from bayeslaw.report.plots import labels, marks, selection, style
from bayeslaw.report.plots.canvas import Drawn, Target, drawing

_NEAR = 1.25  # a tier's answers are shown at a distance within this factor of their own
_PANELS = 24  # past this many, panels of two points each read worse than a list
_BLIND: dict[str, Any] = {"lw": 1.0, "ls": (0, (1, 1.5))}


def accuracy(
    study: Fitted, configs: Names | None = None, *, source: str = "curve", ax: Target = None
) -> Drawn:
    """Accuracy at each budget that was run. A blind run is a dotted baseline.

    Up to six configurations share a panel for each benchmark, subgroup or unit of budget. More get a panel
    each, unless `ax` is a single one. With one budget each, or two for more than 24, they form a sorted list.

    Args:
        study: What `bayeslaw.fit`, `bayeslaw.wls` or `bayeslaw.load` returned.
        configs: One configuration's name, or several. By default, all.
        source: "curve" joins the points. "law" draws the paper's straight law through them, and shades the
            budgets that it was not fitted to.
        ax: An axes for each panel, or an empty figure. By default, pyplot makes a figure.

    Returns:
        The axes, or an array of them if there are several panels.

    Example:
        >>> bl.plots.accuracy(study, source="law").get_xlabel()
        'Frames'
    """
    arguments.choice(source, "source", SOURCES)
    table = selection.ask(scores.accuracy, study, configs)
    if table["estimate"].isna().all():
        raise NotEstimableError(table["note"].iloc[0])
    points, why = _with_plain_means(table.dropna(subset="estimate").rename(columns={"budget": "x"}))
    note = f"The answers, with {labels.intervals(points)}.{why}"
    note += labels.left_out("No curve", table["config"], points["config"])
    measure, blind = study.measure.capitalize(), terms.blind(study)
    most = points.groupby("config").size().max()
    dots = most == 1 or (most == 2 and points["config"].nunique() > _PANELS and source == "curve")
    points = selection.arranged(study, points, ax, np.inf if dots else selection.TOGETHER)
    if dots and points["x"].nunique() <= 4:
        points = points.assign(kind=_budgets(points, "x"), look=pd.factorize(points["x"], sort=True)[0])
        points["best"] = points.groupby("row")["estimate"].transform("max")
        points["blind"] = points["config"].map(blind)
        points = points.sort_values(["best", "row", "x"], ascending=[False, True, True])
        return marks.listing(ax, points, measure, note, simulated=study.results.simulated, percent=True)
    apart = ["panel"] if isinstance(ax, Axes) else ["panel", "unit"]
    panels = [rows for _, rows in points.groupby(apart, sort=False)]
    with drawing(ax, study.results.simulated, [rows["panel"].iloc[0] for rows in panels]) as canvas:
        for axes, rows in zip(canvas.axes, panels, strict=True):
            lines = rows if source == "curve" else _law(study, rows)
            marks.curves(canvas, axes, lines, rows, points["x"][points["unit"].isin(rows["unit"])])
            labels.percentages(axes.yaxis)
            if points["unit"].nunique() > 1:
                axes.set_xlabel(labels.plain(labels.budget(*rows["unit"])))
            looks = dict(zip(rows["config"], rows["look"], strict=True))
            for config, score in blind.items():
                if config in looks:
                    axes.axhline(score, color=style.nth(looks[config]).colour, **_BLIND)
                    canvas.key(Line2D([], [], color=style.ink(), **_BLIND), "blind (no video)")
                elif config not in study.fits and not study.splits:  # only run blind, so a baseline for all
                    canvas.key(axes.axhline(score, color=style.ink(0.7), **_BLIND), f"{config} (blind)")
        if source == "law":
            note += f" Lines: the paper's straight law, with {labels.intervals(lines)}."
        return canvas.finish(labels.budget(*points["unit"]) * (points["unit"].nunique() == 1), measure, note)


def leaderboard(
    study: Fitted,
    *,
    budget: float | None = None,
    frames: float | None = None,
    baseline: str | None = None,
    configs: Names | None = None,
    ax: Target = None,
) -> Drawn:
    """Each configuration's gap to a baseline at one budget, or with no baseline its accuracy, the best first.

    Each benchmark and their mean gets a panel, and all have one scale.

    Args:
        study: What `bayeslaw.fit`, `bayeslaw.wls` or `bayeslaw.load` returned.
        budget, frames: By default, the budget that most configurations were run at.
        baseline: A configuration's name.
        configs: One configuration's name, or several. By default, all.
        ax: An axes for each panel, or an empty figure. By default, pyplot makes a figure.

    Returns:
        The axes, or an array of them if there are several panels.

    Example:
        >>> bl.plots.leaderboard(study, frames=16, baseline="B").get_xlabel()
        'Gap to B at 16 frames (points)'
    """
    rows = results(
        ranking.leaderboard, study, budget=budget, frames=frames, baseline=baseline, configs=configs
    )
    return standings(study, rows, baseline, ax)


def standings(study: Fitted, rows: list[Result], baseline: str | None, ax: Target) -> Drawn:
    table, why = _with_plain_means(selection.drawable(study, rows))
    table = table.sort_values("is_mean", ascending=False, kind="stable").assign(kind="", look=0)
    known = table.dropna(subset="estimate" if baseline is None else "gap")
    if known.empty:
        raise NotEstimableError(table["note"].iloc[0])
    base = known[[baseline in (str(key), key.name) for key in known["key"]]]
    others = known.drop(base.index) if len(base) < len(known) else known
    at = " or ".join(dict.fromkeys(_budgets(others, "budget")))
    x, note = f"{study.measure.capitalize()} at {at}", labels.intervals(known)
    drawn = table[table["row"].isin(known["row"]) & table["panel"].isin(known["panel"])].copy()
    if baseline is not None:
        stands = _budgets(base, "budget")[0]
        x = f"Gap to {baseline}{f' ({stands})' * (stands != at)} at {at} (points)"
        note += ", which hold at once" + " within each panel" * (drawn["panel"].nunique() > 1)
        plain = drawn["observed"] - drawn["panel"].map(base.set_index("panel")["observed"])
        drawn = drawn.assign(plain=np.nan, plain_gap=100 * plain.drop(base.index) if why else np.nan)
        drawn[[*marks.BOUNDS, "expected"]] = 100 * drawn[["gap_lower", "gap", "gap_upper", "expected_gap"]]
    if drawn["panel"].nunique() > 2:  # too narrow for the whole label
        x, note = "Gap (points)" if baseline else study.measure.capitalize(), f"{x}. {note}"
    missing = f"No {'gap' if baseline else 'value'} at {at}"
    note += f".{why}" + labels.left_out(missing, table["config"], known["config"])
    null, simulated = 0 if baseline else np.nan, study.results.simulated
    return marks.listing(ax, drawn, x, note, simulated=simulated, null=null, percent=not baseline)


def accuracy_by_distance(
    study: Fitted,
    distances: Numbers | None = None,
    configs: Names | None = None,
    *,
    source: str = "curve",
    ax: Target = None,
) -> Drawn:
    """Accuracy against budget, with a panel for each distance: the curve, and the answers nearest to it.

    With one budget, it draws accuracy against distance.
    A line is for videos as long as those behind its points, or with no points, of the median length.

    Args:
        study: What `bayeslaw.fit`, `bayeslaw.wls` or `bayeslaw.load` returned.
        distances: In seconds. By default, those of up to five tiers of the data.
        configs: One configuration's name, or several. By default, all.
        source: "curve" lets each budget have its own trend in distance. "law" is the paper's straight law.
        ax: An axes for each panel, or an empty figure. By default, pyplot makes a figure.

    Returns:
        The axes, or an array of them if there are several panels.

    Example:
        >>> len(bl.plots.accuracy_by_distance(study, [60, 600]))
        2
    """
    arguments.choice(source, "source", SOURCES)
    named = scope.named(study, configs)
    fits = [fit for fit in named if "beta" in fit.form.terms and not fit.sample.unfit]
    if not fits:
        raise NotEstimableError("no configuration has answers at several distances")
    if len({fit.form.unit for fit in fits}) > 1:
        raise InputError("these budgets have different units; give configs that share one")
    if distances is None:
        tiers = np.unique([float(f"{at:.2g}") for at in fits[0].cells.table()["distance"]])
        distances = tiers[np.linspace(0, len(tiers) - 1, 5).round().astype(int)].tolist()
    distances = sorted(set(arguments.positive(distances, "distances")))
    table = pd.concat(
        [_at_distance(study, fit, at, source) for at in distances for fit in fits], ignore_index=True
    )
    if all("a" in fit.form.absent for fit in fits):
        table, x = selection.arranged(study, table.assign(x=table["distance"]), ax), labels.distance(fits)
    else:
        word = "Length" if all(fit.form.distance_is_length for fit in fits) else "D ="
        titles = [f"{word} {wording.amount(at, 4)} s" for at in table["distance"]]
        table, x = selection.merged(study, table).assign(panel=titles), labels.budget(fits[0].form.unit)
    with drawing(ax, study.results.simulated, table["panel"].unique(), across=5, height=2.5) as canvas:
        for axes, (_, rows) in zip(canvas.axes, table.groupby("panel", sort=False), strict=True):
            marks.curves(canvas, axes, rows[~rows["seen"]], rows[rows["seen"]], table["x"][table["run"]])
            labels.percentages(axes.yaxis)
        note = f"Points: answers near each distance. Lines: fitted, with {labels.intervals(table)}."
        note += labels.left_out("No curve", [fit.config for fit in named], table["config"])
        return canvas.finish(x, study.measure.capitalize(), note)


def _at_distance(study: Fitted, fit: Fit, distance: float, source: str) -> pd.DataFrame:
    """The fitted accuracy by budget, and the mean answer that was `seen` in the tier at that distance."""
    cells = fit.cells.table()
    where: dict[str, Any] = {"distance": distance}
    away = np.abs(np.log(cells["distance"] / distance))
    near = cells[np.isclose(away, away.min()) & (away < np.log(_NEAR))]
    if len(near) and "delta" in fit.form.terms:
        # Distant evidence comes with long videos, so at the median length a line would miss its points.
        where["length"] = np.exp(np.average(np.log(near["length"]), weights=near["answers"]))
    run = selection.ask(scores.accuracy, study, fit.config, **where).rename(columns={"budget": "x"})
    line = (run if source == "curve" else _law(study, run, **where)).assign(seen=False)
    sums = near.assign(right=near["accuracy"] * near["answers"]).groupby(near["budget"].round(9).rename("x"))
    points = (sums["right"].sum() / sums["answers"].sum()).rename("estimate").reset_index()
    points = points.merge(line[:1].drop(columns=["x", *marks.BOUNDS]), how="cross").assign(seen=True)
    return pd.concat([line, points]).assign(run=lambda table: table["x"].isin(run["x"]))


def _law(study: Fitted, run: pd.DataFrame, **where: Any) -> pd.DataFrame:
    """The law's accuracies across the budgets of each configuration's rows, drawn like them."""
    lines = []
    for config, unit, row, look in run[["config", "unit", "row", "look"]].drop_duplicates().to_numpy():
        rows = run[run["config"] == config]
        budgets = np.union1d(np.geomspace(rows["x"].min(), rows["x"].max(), 12), rows["x"]).tolist()
        where |= {"frames": None, "budget": None, "frames" if unit == "frames" else "budget": budgets}
        line = selection.ask(scores.accuracy, study, config, source="law", method=scope.TRUSTED, **where)
        lines.append(line.assign(x=line["budget"], row=row, look=look))
    return pd.concat(lines)


def _budgets(rows: pd.DataFrame, column: str) -> list[str]:
    return [wording.in_unit(labels.short(at), unit) for at, unit in rows[[column, "unit"]].to_numpy()]


def _with_plain_means(table: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """Accuracies, with the runs' `plain` means where those differ, and a sentence that says why they do."""
    differs = (table["observed"] - table["estimate"]).abs() > 0.0005
    why = " Runs got different questions. Estimates allow for how hard those were; plain means do not."
    return table.assign(plain=table["observed"].where(differs)), why if differs.any() else ""
