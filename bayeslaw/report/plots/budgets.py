"""Accuracy against budget."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from bayeslaw.analysis.curve import Curve, Where
from bayeslaw.analysis.shared import same_unit
from bayeslaw.core.arguments import Numbers
from bayeslaw.core.law import SAME, Array
from bayeslaw.errors import NotEstimableError
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.view import View
from bayeslaw.report import shown
from bayeslaw.report.plots import axis, labels
from bayeslaw.report.plots.bands import extent
from bayeslaw.report.plots.canvas import Canvas, Drawn, Target
from bayeslaw.report.shown import obstacle
from bayeslaw.study import Study

TOGETHER = 6  # more curves than this hide each other's bands
_NUDGE = 0.005  # of the axis, between points at one budget, so that their bars do not hide each other
_NEAR = 1.25  # a tier's answers are shown at a distance within this factor of their own


def accuracy(study: Study, configs: shown.Configs = None, *, ax: Target = None) -> Drawn:
    """Observed accuracy at each budget, and the law averaged over the questions.

    Up to six configurations share a panel for each unit of budget. More get a panel each, unless `ax` is
    a single one.

    Args:
        study: What `bayeslaw.fit`, `bayeslaw.wls` or `bayeslaw.load` returned.
        configs: One configuration's name, or several. By default, all.
        ax: An axes for each panel, or an empty figure. By default, pyplot makes a figure.

    Returns:
        The axes, or an array of them if there are several panels.

    Example:
        >>> bl.plots.accuracy(study).get_xlabel()
        'Frames'
    """
    fits = shown.fits(study, configs)
    units = dict.fromkeys(fit.form.unit for fit in fits)
    panels = [[fit for fit in fits if fit.form.unit == unit] for unit in units]
    if apart := len(fits) > TOGETHER and not isinstance(ax, Axes):
        panels = [[fit] for fit in fits]
    canvas = Canvas(ax, study.results.simulated, len(panels))
    names, runs = labels.names(fits), {unit: _run([f for f in fits if f.form.unit == unit]) for unit in units}
    for axes, members in zip(canvas.axes, panels, strict=True):
        _frame(canvas, axes, members, runs[members[0].form.unit])
        if len(units) > 1:
            canvas.label(axes, labels.budget(members))
        left, right = axes.get_xlim()
        # With one budget there are no curves, and the points can spread out.
        step = _NUDGE if len(members) <= TOGETHER else 0
        if right < 1.3 * left:
            step = 0.5 / len(members)
        for place, fit in enumerate(members):
            seen, own = shown.observed(fit), canvas.theme.look(study, fit.config)
            x = seen["budget"] * (right / left) ** (step * (place - (len(members) - 1) / 2))
            axes.vlines(x, seen["lower"], seen["upper"], color=own.colour, lw=0.9)
            axes.plot(x, seen["estimate"], **own.points, zorder=3)
            why = _curve(canvas, axes, study, fit, None, len(members))
            if not apart:
                canvas.key(own.handle, f"{names[fit]} (no curve)" if why else names[fit], fit)
        if why and len(members) == 1:
            canvas.excuse(axes, why)
        if all(fit.sample.accuracy in (0, 1) for fit in members):
            axes.set_ylim(-0.05, 1.05)
    if apart:
        canvas.titles(fits)
    note = f"Points: answers. Lines: the curve. {shown.intervals([shown.method(fit) for fit in fits])}."
    return canvas.finish(labels.budget(fits) if len(units) == 1 else "", "Accuracy", note)


def accuracy_by_distance(
    study: Study, distances: Numbers | None = None, configs: shown.Configs = None, *, ax: Target = None
) -> Drawn:
    """Accuracy against budget, with a panel for each distance: the law, and the answers nearest to it.

    Args:
        study: What `bayeslaw.fit`, `bayeslaw.wls` or `bayeslaw.load` returned.
        distances: In seconds. By default, those of up to five tiers of the data.
        configs: One configuration's name, or several. By default, all.
        ax: An axes for each panel, or an empty figure. By default, pyplot makes a figure.

    Returns:
        The axes, or an array of them if there are several panels.

    Example:
        >>> len(bl.plots.accuracy_by_distance(study, [60, 600]))
        2
    """
    fits = shown.fits(study, configs)
    able = [f for f in fits if not obstacle(f, shown.method(f), "alpha") and "beta" in f.form.terms]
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
        _frame(canvas, axes, able, run)
        beyond = [bool(fit.form.outside("distance", at)) for fit in able]
        if all(beyond):
            canvas.shade(axes, axes.get_xlim()[1], np.inf)
        canvas.title(axes, f"D = {at:g} s\n(extrapolated)" if any(beyond) else f"D = {at:g} s")
        for fit in able:
            _curve(canvas, axes, study, fit, at, len(able))
            away = np.abs(np.log(cells[fit]["distance"] / at))
            seen = shown.pooled(cells[fit][np.isclose(away, away.min()) & (away < np.log(_NEAR))])
            axes.plot(
                seen["budget"], seen["estimate"], **canvas.theme.look(study, fit.config).sized(4), zorder=3
            )
    for fit, name in labels.names(fits).items():
        canvas.key(
            canvas.theme.look(study, fit.config).handle, name if fit in able else f"{name} (no curve)", fit
        )
    note = "Points: answers in the tier nearest each distance. Lines: the curve. "
    note += f"{shown.intervals([shown.method(fit) for fit in able])}."
    return canvas.finish(labels.budget(able), "Accuracy", note)


def _run(fits: Sequence[Fit]) -> Array:
    """Every budget at which any of the fits was run."""
    return np.unique(np.concatenate([shown.observed(fit)["budget"] for fit in fits]))


def _frame(canvas: Canvas, ax: Axes, fits: Sequence[Fit], run: Array) -> None:
    """An axis over the budgets in `run`, shaded where none of `fits` was fitted."""
    margin = max(1.1, (run[-1] / run[0]) ** 0.05)
    axis.log_axis(ax, run[0] / margin, run[-1] * margin, canvas.marks, run.tolist())
    axis.percent(ax.yaxis)
    low, high = extent(fits, "budget")
    # The margin alone is no extrapolation: no curve enters it.
    canvas.shade(ax, low if low > run[0] * SAME else 0, high if high < run[-1] / SAME else np.inf)


def _curve(canvas: Canvas, ax: Axes, study: Study, fit: Fit, distance: float | None, among: int) -> str:
    """Draw the curve over the budgets that were run, or return why there is none."""
    curve = Curve.of(View.of(fit), shown.method(fit), Where(distance or np.nan))
    if not curve.heights.known:
        return curve.note
    look = canvas.theme.look(study, fit.config)
    ax.fill_between(
        curve.budgets,
        *curve.heights.interval(shown.LEVEL),
        color=look.colour,
        alpha=0.2 if among <= TOGETHER else 0.08,
        lw=0,
    )
    ax.plot(curve.budgets, curve.heights.estimate, color=look.colour, lw=1.6, ls=look.line, marker="")
    return ""
