"""Accuracy against budget."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from bayeslaw.analysis import accuracy as scores
from bayeslaw.analysis import scope
from bayeslaw.analysis.curve import SOURCES
from bayeslaw.core import arguments, wording
from bayeslaw.core.arguments import Names, Numbers
from bayeslaw.core.law import SAME
from bayeslaw.errors import InputError, NotEstimableError
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.fitted import Fitted
from bayeslaw.report import terms
from bayeslaw.report.plots import axis, labels, selection, style
from bayeslaw.report.plots.canvas import Canvas, Drawn, Target, drawing
from bayeslaw.report.plots.selection import TOGETHER
from bayeslaw.report.plots.style import Look, ink

_NUDGE = 0.005  # of the axis, between points at one budget, so that their bars do not hide each other
_NEAR = 1.25  # a tier's answers are shown at a distance within this factor of their own
_BLIND: dict[str, Any] = {"lw": 1.0, "ls": (0, (1, 1.5))}
_LINES = {"curve": "Lines join the budgets that were run.", "law": "Lines: the paper's straight law."}


def accuracy(
    study: Fitted, configs: Names | None = None, *, source: str = "curve", ax: Target = None
) -> Drawn:
    """Accuracy at each budget that was run, on one set of questions. A blind run is a dotted baseline.

    Up to six configurations share a panel for each benchmark, subgroup or unit of budget. More get a panel
    each, unless `ax` is a single one.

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
    fits = scope.named(study, configs)
    points = {fit: _scores(study, fit) for fit in fits}
    sets = {"": fits} if isinstance(ax, Axes) else selection.side_by_side(study, fits)
    units = dict.fromkeys(fit.form.unit for fit in fits)
    panels = [
        (title, [f for f in group if f.form.unit == unit]) for title, group in sets.items() for unit in units
    ]
    panels = [(title, members) for title, members in panels if members]
    by_model = bool(panels[0][0])  # each panel is a benchmark or subgroup, and a model looks the same in all
    if apart := max(len(members) for _, members in panels) > TOGETHER and not isinstance(ax, Axes):
        panels = [(fit.config, [fit]) for fit in fits]
    names = selection.models(study) if by_model else study.configs
    run = {unit: np.concatenate([points[f]["budget"] for f in fits if f.form.unit == unit]) for unit in units}
    with drawing(ax, study.results.simulated, len(panels)) as canvas:
        if apart or by_model:
            canvas.titles([title for title, _ in panels])
        for axes, (_, members) in zip(canvas.axes, panels, strict=True):
            _frame(canvas, axes, members, run[members[0].form.unit], source)
            if len(units) > 1:
                axes.set_xlabel(labels.plain(labels.budget(members)))
            step = np.divide(*axes.get_xlim()) ** -(_NUDGE if len(members) <= TOGETHER else 0)
            for k, fit in enumerate(members):
                name = study.keys[fit.config].name if by_model else fit.config
                look, nudge = style.nth(names.index(name)), step ** (k - (len(members) - 1) / 2)
                rows = points[fit]
                axes.vlines(nudge * rows["budget"], rows["lower"], rows["upper"], color=look.colour, lw=0.9)
                axes.plot(nudge * rows["budget"], rows["estimate"], **look.points(), zorder=3)
                line = rows if source == "curve" else _law(study, fit, rows)
                _band(axes, nudge * line["budget"], line, look, len(members))
                if (missing := line["estimate"].isna().all()) and len(members) == 1:
                    canvas.excuse(axes, line["note"].iloc[0])
                if not apart:
                    canvas.key(look.handle(), f"{name} (no {source})" if missing else name)
                if fit.config in terms.blind(study):
                    axes.axhline(terms.blind(study)[fit.config], color=look.colour, **_BLIND)
                    canvas.key(Line2D([], [], color=ink(), **_BLIND), "blind (no video)")
            # A blind run of a configuration that has no other budget is a baseline for all.
            for config, score in terms.blind(study).items():
                if config not in study.fits and not study.splits:
                    canvas.key(axes.axhline(score, color=ink(0.7), **_BLIND), f"{config} (blind)")
            if all(fit.sample.accuracy in (0, 1) for fit in members):
                axes.set_ylim(-0.05, 1.05)
        methods = pd.concat(points.values())["method"]
        note = f"Points: the answers. {_LINES[source]} {labels.intervals(methods)}."
        return canvas.finish(labels.budget(fits) if len(units) == 1 else "", "Accuracy", note)


def accuracy_by_distance(
    study: Fitted,
    distances: Numbers | None = None,
    configs: Names | None = None,
    *,
    source: str = "curve",
    ax: Target = None,
) -> Drawn:
    """Accuracy against budget, with a panel for each distance: the curve, and the answers nearest to it.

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
    fits = scope.named(study, configs)
    able = [fit for fit in fits if "beta" in fit.form.terms and not fit.sample.unfit]
    if not able:
        raise NotEstimableError("no configuration has answers at several distances")
    if len({fit.form.unit for fit in able}) > 1:
        raise InputError("these budgets have different units; give configs that share one")
    cells = {fit: fit.cells.table() for fit in able}
    if distances is None:
        tiers = np.unique([float(f"{at:.2g}") for at in cells[able[0]]["distance"]])
        distances = tiers[np.unique(np.linspace(0, len(tiers) - 1, 5).round().astype(int))].tolist()
    distances = sorted(set(arguments.positive(distances, "distances")))
    run, methods = np.concatenate([_scores(study, fit)["budget"] for fit in able]), []
    word = "Length" if all(fit.form.distance_is_length for fit in able) else "D ="
    with drawing(ax, study.results.simulated, len(distances), across=5, height=2.3) as canvas:
        titles = []
        for axes, at in zip(canvas.axes, distances, strict=True):
            _frame(canvas, axes, able, run, source)
            beyond = [bool(fit.form.outside("distance", at)) for fit in able]
            if all(beyond):
                canvas.shade(axes, axes.get_xlim()[1], np.inf)
            titles.append(f"{word} {wording.amount(at, 4)} s{' (extrapolated)' if any(beyond) else ''}")
            for fit in able:
                look, (seen, length) = style.look(study, fit.config), _near(fit, cells[fit], at)
                line = _scores(study, fit, distance=at, length=length)
                if source == "law":
                    line = _law(study, fit, line, distance=at, length=length)
                _band(axes, line["budget"], line, look, len(able))
                axes.plot(seen.index, seen, **look.points(4), zorder=3)
                methods.append(line["method"].iloc[0])
        canvas.titles(titles)
        for fit in fits:
            canvas.key(
                style.look(study, fit.config).handle(), fit.config + ("" if fit in able else " (no curve)")
            )
        note = f"Points: answers near each distance. Lines: the fitted {source}. {labels.intervals(methods)}."
        return canvas.finish(labels.budget(able), "Accuracy", note)


def _scores(study: Fitted, fit: Fit, **options: Any) -> pd.DataFrame:
    return scores.accuracy(study, fit.config, method=scope.TRUSTED, **options)


def _law(study: Fitted, fit: Fit, run: pd.DataFrame, **options: Any) -> pd.DataFrame:
    """The law's accuracies across the budgets that were run."""
    budgets = np.unique(np.geomspace(max(run["budget"].min(), 1e-300), run["budget"].max(), 12)).tolist()
    asked = {"frames" if fit.form.unit == "frames" else "budget": budgets}
    return _scores(study, fit, source="law", **asked, **options)


def _near(fit: Fit, cells: pd.DataFrame, distance: float) -> tuple[pd.Series, float | None]:
    """The accuracy by budget of the tier at a distance, and the typical length of its videos."""
    away = np.abs(np.log(cells["distance"] / distance))
    near = cells[np.isclose(away, away.min()) & (away < np.log(_NEAR))]
    sums = near.assign(right=near["accuracy"] * near["answers"]).groupby(near["budget"].round(9))
    seen = sums["right"].sum() / sums["answers"].sum()
    if near.empty or "delta" not in fit.form.terms:
        return seen, None
    # Distant evidence comes with long videos, so at the median length a line would miss its points.
    return seen, np.exp(np.average(np.log(near["length"]), weights=near["answers"]))


def _frame(canvas: Canvas, ax: Axes, fits: Sequence[Fit], run: np.ndarray, source: str) -> None:
    """An axis over the budgets in `run`. For the law, it is shaded where none of `fits` was fitted."""
    axis.logarithmic(ax, run, canvas.letters())
    axis.percent(ax.yaxis)
    if source == "law":
        ends = np.array([fit.form.ranges["budget"] for fit in fits])
        low, high = np.nanmin(ends), np.nanmax(ends)
        # The margin alone is no extrapolation: no line enters it.
        canvas.shade(ax, low if low > run.min() * SAME else 0, high if high < run.max() / SAME else np.inf)


def _band(ax: Axes, x: pd.Series, rows: pd.DataFrame, look: Look, among: int) -> None:
    depth = 0.14 if among <= TOGETHER else 0.06
    ax.fill_between(x, rows["lower"], rows["upper"], color=look.colour, alpha=depth, lw=0)
    ax.plot(x, rows["estimate"], color=look.colour, ls=look.line, lw=1.6, marker="")
