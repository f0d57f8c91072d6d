"""How well the law and the model describe the answers. Each configuration gets a panel."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from bayeslaw.analysis import checks, paper
from bayeslaw.core import law
from bayeslaw.errors import InputError, NotEstimableError
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.fitted import Fitted
from bayeslaw.report import shown
from bayeslaw.report.plots import axis, labels
from bayeslaw.report.plots.canvas import Canvas, Drawn, Target
from bayeslaw.report.plots.style import Look

_SHARES = {
    "always right": "all\nright",
    "always wrong": "all\nwrong",
    "lost": "lost\nlater",
    "video spread": "video\nsd",
}
_WORST_R2 = -1.0  # one fold far below this would flatten all the others


def predicted(study: Fitted, configs: shown.Configs = None, *, ax: Target = None) -> Drawn:
    """Each cell's observed accuracy against the law's, with a panel for each configuration.

    Args:
        study: What `bayeslaw.fit`, `bayeslaw.wls` or `bayeslaw.load` returned.
        configs: One configuration's name, or several. By default, all.
        ax: An axes for each panel, or an empty figure. By default, pyplot makes a figure.

    Returns:
        The axes, or an array of them if there are several panels.

    Example:
        >>> bl.plots.predicted(study, "A").get_xlabel()
        'Predicted'
    """
    fits = shown.fits(study, configs)
    excuses = {fit: draws.note for fit in fits if not (draws := fit.laws[shown.method(fit)]).estimable}
    canvas = _canvas(study, fits, excuses, ax)
    seen = []
    for axes, fit, own in _panels(canvas, study, fits, excuses):
        cells = fit.cells.table()
        cells = cells[cells["used"]] if cells["used"].any() else cells
        places = cells[["budget", "distance", "length"]].to_numpy().T
        draws = replace(fit.laws[shown.method(fit)], partner=None)  # only comparisons need the pairing
        value = draws.of(lambda c, at=places: law.accuracy(c, *at))  # type: ignore[misc]
        faint = len(cells) > 40
        # One broken line makes a far smaller file than a line for each cell.
        bars = np.column_stack([*value.interval(shown.LEVEL), np.full(len(cells), np.nan)]).ravel()
        axes.plot(bars, np.repeat(cells["accuracy"], 3), "-", color=own.colour, lw=0.7, alpha=0.4)
        axes.plot(value.estimate, cells["accuracy"], **own.sized(3 if faint else 4.5))
        seen += [*value.estimate, *cells["accuracy"]]
    ends = max(0, min(seen) - 0.04) - 0.01, min(1, max(seen) + 0.04) + 0.01
    for axes, fit in zip(canvas.axes, fits, strict=True):
        axes.set(xlim=ends, ylim=ends)
        axes.locator_params(nbins=min(4, canvas.marks))
        axes.set_box_aspect(1 if len(fits) == 1 else None)
        axis.percent(axes.xaxis, axes.yaxis)
        if fit not in excuses:
            axes.plot(ends, ends, color=canvas.theme.muted, lw=0.7, zorder=1)
    note = "A point for each cell of budget, distance and length. Bars: the law's "
    note += f"{shown.intervals([shown.method(fit) for fit in fits])}."
    return canvas.finish("Predicted", "Observed", note)


def predictive(
    study: Fitted,
    statistic: str = "budget",
    configs: shown.Configs = None,
    *,
    new_videos: bool = False,
    ax: Target = None,
) -> Drawn:
    """The answers against the model's replications of them, with a panel for each configuration.

    Args:
        study: What `bayeslaw.fit` returned.
        statistic: "budget" or "distance", for accuracy along either, or "questions", for the shares that
            are always right, always wrong or lost as the budget grows, and the spread between videos.
        configs: One configuration's name, or several. By default, all.
        new_videos: Replicate answers for new videos, in place of those that were fitted.
        ax: An axes for each panel, or an empty figure. By default, pyplot makes a figure.

    Returns:
        The axes, or an array of them if there are several panels.

    Example:
        >>> bl.plots.predictive(study, "budget", "A").get_ylabel()
        'Accuracy'
    """
    if statistic not in ("budget", "distance", "questions"):
        raise InputError(f"statistic is {statistic!r}; it takes one of: budget, distance, questions")
    fits, tables, excuses = shown.fits(study, configs), {}, {}
    for fit in fits:
        check = checks.results(study, [fit.config])[fit.config].get(
            f"predictive, {'new' if new_videos else 'these'} videos"
        )
        if check is None or check.table is None:
            excuses[fit] = fit.sample.unclustered or "there is no hierarchical fit"
            continue
        tables[fit] = check.table[
            check.table["statistic"].isin(_SHARES if statistic == "questions" else [statistic])
        ]
        if tables[fit].empty:
            excuses[fit] = f"these answers have no check by {statistic}"
    canvas = _canvas(study, fits, excuses, ax)
    for axes, fit, own in _panels(canvas, study, fits, excuses):
        rows = tables[fit]
        if statistic == "questions":
            x = np.array([list(_SHARES).index(kind) for kind in rows["statistic"]])
            axis.ticks(axes.xaxis, range(len(_SHARES)), list(_SHARES.values()))
            axes.tick_params(
                "x", labelsize=min(canvas.theme.tick, canvas.room[0] / (16 if canvas.figure else 19))
            )
            axes.set_xlim(-0.6, len(_SHARES) - 0.4)
        else:
            x = rows[statistic].to_numpy()
            _along(axes, x, canvas)
        axes.vlines(x, rows["lower"], rows["upper"], color=own.colour, lw=min(7, 50 / len(x)), alpha=0.45)
        missed = ~rows["observed"].between(rows["lower"], rows["upper"]).to_numpy()
        for chosen, marker, label in ((~missed, "o", "observed"), (missed, "x", "observed, outside the bar")):
            if chosen.any():
                (points,) = axes.plot(
                    x[chosen],
                    rows["observed"][chosen],
                    marker,
                    color=canvas.theme.ink,
                    ms=5 if marker == "x" else 3,
                )
                canvas.key(points, label)
    for axes in canvas.axes:
        axis.percent(axes.yaxis)
    along = {"budget": labels.budget(fits), "distance": labels.distance(fits)}
    note = f"Bars: where the model puts replicated answers for {'new' if new_videos else 'these'} videos."
    return canvas.finish(along.get(statistic, ""), "Accuracy" if statistic in along else "Share", note)


def cross_validation(study: Fitted, configs: shown.Configs = None, *, ax: Target = None) -> Drawn:
    """The least-squares R² at each budget when that budget is left out, against the R² in sample.

    Args:
        study: What `bayeslaw.fit`, `bayeslaw.wls` or `bayeslaw.load` returned.
        configs: One configuration's name, or several. By default, all.
        ax: An axes for each panel, or an empty figure. By default, pyplot makes a figure.

    Returns:
        The axes, or an array of them if there are several panels.

    Example:
        >>> bl.plots.cross_validation(study, "A").get_ylabel()
        'Held-out R²'
    """
    fits = shown.fits(study, configs)
    folds = paper.cross_validation(study).dropna(subset="r2")
    folded = set(folds["config"])
    excuses = {
        fit: fit.sample.unfit or "too few budgets or cells to leave one budget out"
        for fit in fits
        if fit.config not in folded
    }
    canvas = _canvas(study, fits, excuses, ax)
    in_sample = paper.statistics(study).set_index("config")["r2"]
    for axes, fit, own in _panels(canvas, study, fits, excuses):
        rows = folds[folds["config"] == fit.config]
        x, r2 = rows["budget"].to_numpy(), rows["r2"].to_numpy()
        _along(axes, x, canvas)
        axes.axhline(0, color=canvas.theme.muted, lw=0.7)
        canvas.key(
            axes.axhline(in_sample[fit.config], color=canvas.theme.ink, lw=0.8, ls=(0, (3, 2))),
            "R² in sample",
        )
        axes.vlines(x, 0, r2.clip(_WORST_R2), color=own.colour, lw=0.9)
        axes.plot(x[r2 >= _WORST_R2], r2[r2 >= _WORST_R2], **own.points)
        if (below := r2 < _WORST_R2).any():
            axes.plot(
                x[below], r2.clip(_WORST_R2)[below], "v", color=own.colour, mfc=canvas.theme.paper, ms=5
            )
            canvas.key(
                Line2D([], [], color=canvas.theme.ink, marker="v", mfc=canvas.theme.paper, ms=5, ls=""),
                "below −1",
            )
        axes.set_ylim(min(0, r2.clip(_WORST_R2).min()) - 0.1, 1.05)
    note = (
        "The paper's estimator. Below zero, the law predicts that budget's cells worse than their mean does."
    )
    return canvas.finish(labels.budget(fits), "Held-out R²", note)


def _canvas(study: Fitted, fits: Sequence[Fit], excuses: dict[Fit, str], ax: Target) -> Canvas:
    if len(excuses) == len(fits):
        raise NotEstimableError(excuses[fits[0]])
    return Canvas(ax, study.results.simulated, len(fits), height=1.75 if len(fits) == 4 else None)


def _panels(
    canvas: Canvas, study: Fitted, fits: Sequence[Fit], excuses: dict[Fit, str]
) -> Iterator[tuple[Axes, Fit, Look]]:
    """Title every panel, and yield those that have something to draw."""
    canvas.titles(fits)
    for axes, fit in zip(canvas.axes, fits, strict=True):
        if fit in excuses:
            canvas.excuse(axes, excuses[fit])
            axis.ticks(axes.xaxis, [], [])
        else:
            yield axes, fit, canvas.theme.look(study, fit.config)


def _along(ax: Axes, x: law.Array, canvas: Canvas) -> None:
    margin = max(1.15, (x.max() / x.min()) ** 0.1)
    axis.log_axis(ax, x.min() / margin, x.max() * margin, canvas.marks, x.tolist())
