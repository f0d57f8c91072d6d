"""Accuracy against budget."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from bayeslaw.analysis.curve import SOURCES, Where
from bayeslaw.analysis.shared import same_unit
from bayeslaw.core import arguments, wording
from bayeslaw.core.arguments import Numbers
from bayeslaw.core.law import SAME, Array
from bayeslaw.errors import NotEstimableError
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.fitted import Fitted
from bayeslaw.fits.view import View
from bayeslaw.report import shown
from bayeslaw.report.plots import axis, labels
from bayeslaw.report.plots.bands import extent
from bayeslaw.report.plots.canvas import Canvas, Drawn, Target
from bayeslaw.report.plots.style import Look

TOGETHER = 6  # more curves than this hide each other's bands
_NUDGE = 0.005  # of the axis, between points at one budget, so that their bars do not hide each other
_NEAR = 1.25  # a tier's answers are shown at a distance within this factor of their own
_LAW_POINTS = 15  # along a line that is nearly straight
_BLIND: dict[str, Any] = {"lw": 1.0, "ls": (0, (1, 1.5))}
_LINES = {"curve": "Lines join the budgets that were run.", "law": "Lines: the paper's straight law."}


def accuracy(
    study: Fitted, configs: shown.Configs = None, *, source: str = "curve", ax: Target = None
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
    fits = shown.fits(study, configs)
    units = dict.fromkeys(fit.form.unit for fit in fits)
    sets = {"": fits} if isinstance(ax, Axes) else shown.side_by_side(study, fits)
    by_unit = [
        (title, [f for f in own if f.form.unit == unit]) for title, own in sets.items() for unit in units
    ]
    panels = [(title, members) for title, members in by_unit if members]
    if apart := max(len(members) for _, members in panels) > TOGETHER and not isinstance(ax, Axes):
        panels = [("", [fit]) for fit in fits]
    canvas = Canvas(ax, study.results.simulated, len(panels))
    runs = {unit: _run([fit for fit in fits if fit.form.unit == unit]) for unit in units}
    keys = _keys(canvas, study, fits, by_model=bool(panels[0][0]))
    titles = labels.distinct([title for title, _ in panels], canvas.letters(), 2)
    for axes, title, (titled, members) in zip(canvas.axes, titles, panels, strict=True):
        _frame(canvas, axes, members, runs[members[0].form.unit], source)
        if titled:
            canvas.title(axes, title)
        if len(units) > 1:
            canvas.label(axes, labels.budget(members))
        for place, fit in enumerate(members):
            name, look = keys[fit]
            nudge = _nudge(axes, place, len(members))
            _points(axes, fit, look, nudge)
            why = _line(axes, fit, look, Where(source=source), len(members), nudge)
            _baseline(canvas, axes, shown.blind(study).get(fit.config), look.colour)
            if not apart:
                canvas.key(look.handle, f"{name} (no {source})" if why else name)
        # A blind run of a configuration that has no other budget is a baseline for all.
        for config, score in shown.blind(study).items():
            if config not in study.fits and not study.splits:
                line = axes.axhline(score, color=canvas.theme.muted, **_BLIND)
                canvas.key(line, f"{labels.plain(config)} (blind)")
        if why and len(members) == 1:
            canvas.excuse(axes, why)
        if all(fit.sample.accuracy in (0, 1) for fit in members):
            axes.set_ylim(-0.05, 1.05)
    if apart:
        canvas.titles(fits)
    note = f"Points: the answers. {_LINES[source]} {shown.intervals([shown.method(fit) for fit in fits])}."
    return canvas.finish(labels.budget(fits) if len(units) == 1 else "", "Accuracy", note)


def _keys(canvas: Canvas, study: Fitted, fits: Sequence[Fit], by_model: bool) -> dict[Fit, tuple[str, Look]]:
    """Each fit's name and look. Where each panel is a benchmark or subgroup, they are the same in all."""
    if not by_model:
        return {fit: (name, canvas.theme.look(study, fit.config)) for fit, name in labels.names(fits).items()}
    models = list(dict.fromkeys(shown.bare(study, name) for name in study))
    names, places = labels.distinct(models), [models.index(shown.bare(study, fit.config)) for fit in fits]
    return {fit: (names[place], canvas.theme.nth(place)) for fit, place in zip(fits, places, strict=True)}


def _nudge(ax: Axes, place: int, among: int) -> float:
    """The factor by which one of a panel's configurations moves along the axis."""
    left, right = ax.get_xlim()
    step = _NUDGE if among <= TOGETHER else 0
    if right < 1.3 * left:  # with one budget there are no curves, and the points can spread out
        step = 0.5 / among
    return (right / left) ** (step * (place - (among - 1) / 2))


def _points(ax: Axes, fit: Fit, look: Look, nudge: float) -> None:
    curve = shown.curve(fit, Where())
    x = curve.budgets * nudge
    ax.vlines(x, *curve.heights.interval(shown.LEVEL), color=look.colour, lw=0.9)
    ax.plot(x, curve.heights.estimate, **look.points, zorder=3)


def _baseline(canvas: Canvas, ax: Axes, score: float | None, colour: str) -> None:
    if score is not None:
        ax.plot(ax.get_xlim(), [score, score], color=colour, **_BLIND)
        canvas.key(Line2D([], [], color=canvas.theme.ink, **_BLIND), "blind (no video)")


def accuracy_by_distance(
    study: Fitted,
    distances: Numbers | None = None,
    configs: shown.Configs = None,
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
    fits = shown.fits(study, configs)
    able = [f for f in fits if not shown.obstacle(f, shown.method(f), "alpha") and "beta" in f.form.terms]
    if not able:
        raise NotEstimableError("no configuration has a law with both budget and distance")
    same_unit([View.of(fit) for fit in able])
    cells = {fit: fit.cells.table() for fit in able}
    if distances is None:
        tiers = np.unique([float(f"{at:.2g}") for at in cells[able[0]]["distance"]])
        distances = tiers[np.unique(np.linspace(0, len(tiers) - 1, 5).round().astype(int))].tolist()
    places = shown.distances(study, distances)
    canvas = Canvas(ax, study.results.simulated, len(places), across=5, height=2.3)
    run = _run(able)
    for axes, at in zip(canvas.axes, places, strict=True):
        _frame(canvas, axes, able, run, source)
        beyond = [bool(fit.form.outside("distance", at)) for fit in able]
        if all(beyond):
            canvas.shade(axes, axes.get_xlim()[1], np.inf)
        title = (
            f"{'Length' if all(f.form.distance_is_length for f in able) else 'D ='} {wording.amount(at, 4)} s"
        )
        canvas.title(axes, f"{title}\n(extrapolated)" if any(beyond) else title)
        for fit in able:
            look, away = canvas.theme.look(study, fit.config), np.abs(np.log(cells[fit]["distance"] / at))
            near = cells[fit][np.isclose(away, away.min()) & (away < np.log(_NEAR))]
            # Distant evidence comes with long videos, so at the median length a line would miss its points.
            length = np.nan
            if len(near) and "delta" in fit.form.terms:
                length = np.exp(np.average(np.log(near["length"]), weights=near["answers"]))
            _line(axes, fit, look, Where(at, length, source), len(able))
            seen = _pooled(near)
            axes.plot(seen["budget"], seen["estimate"], **look.sized(4), zorder=3)
    for fit, name in labels.names(fits).items():
        canvas.key(
            canvas.theme.look(study, fit.config).handle, name if fit in able else f"{name} (no curve)", fit
        )
    note = f"Points: answers near each distance. Lines: the fitted {source}. "
    note += f"{shown.intervals([shown.method(fit) for fit in able])}."
    return canvas.finish(labels.budget(able), "Accuracy", note)


def _pooled(cells: pd.DataFrame) -> pd.DataFrame:
    """The accuracy of some cells together, by budget."""
    sums = cells.assign(right=cells["accuracy"] * cells["answers"]).groupby(cells["budget"].round(9))
    return (sums["right"].sum() / sums["answers"].sum()).rename("estimate").reset_index()


def _run(fits: Sequence[Fit]) -> Array:
    """Every budget on any of the fits' curves."""
    return np.unique(np.concatenate([View.of(fit).grid().budgets for fit in fits]))


def _frame(canvas: Canvas, ax: Axes, fits: Sequence[Fit], run: Array, source: str) -> None:
    """An axis over the budgets in `run`. For the law, it is shaded where none of `fits` was fitted."""
    margin = max(1.1, (run[-1] / run[0]) ** 0.05)
    axis.log_axis(ax, run[0] / margin, run[-1] * margin, canvas.marks, run.tolist())
    axis.percent(ax.yaxis)
    if source == "law":
        low, high = extent(fits, "budget")
        # The margin alone is no extrapolation: no line enters it.
        canvas.shade(ax, low if low > run[0] * SAME else 0, high if high < run[-1] / SAME else np.inf)


def _line(ax: Axes, fit: Fit, look: Look, where: Where, among: int, nudge: float = 1) -> str:
    """Draw the curve or the law over the budgets that were run, or return why there is none."""
    curve = shown.curve(fit, where)
    if not curve.heights.known:
        return curve.note
    budgets, heights = curve.budgets, curve.heights
    if where.source == "law":
        run = View.of(fit).grid().budgets
        budgets = np.unique(np.geomspace(run[0], run[-1], _LAW_POINTS))
        heights = curve.along(budgets)
    depth = 0.14 if among <= TOGETHER else 0.06
    ax.fill_between(nudge * budgets, *heights.interval(shown.LEVEL), color=look.colour, alpha=depth, lw=0)
    ax.plot(nudge * budgets, heights.estimate, color=look.colour, lw=1.6, ls=look.line, marker="")
    return ""
