"""How well the law and the model describe the answers. Each configuration gets a panel."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from bayeslaw.analysis import paper, scope
from bayeslaw.core import arguments, law
from bayeslaw.core.arguments import Names
from bayeslaw.core.draws import METHOD_NAMES, most_trusted
from bayeslaw.errors import NotEstimableError
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.fitted import Fitted
from bayeslaw.report.plots import labels, style
from bayeslaw.report.plots.canvas import Canvas, Drawn, Target, drawing
from bayeslaw.report.plots.style import Look, ink

_SHARES = ["always right", "always wrong", "lost", "video spread"]
_SHARE_NAMES = ["all\nright", "all\nwrong", "lost\nlater", "video\nsd"]
_WORST_R2 = -1.0  # one fold far below this would flatten all the others


def predicted(study: Fitted, configs: Names | None = None, *, ax: Target = None) -> Drawn:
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
    fits, seen = scope.named(study, configs), []
    methods = {fit: most_trusted(fit.laws) for fit in fits}
    excuses = {fit: "" if fit.laws[methods[fit]].estimable else fit.laws[methods[fit]].note for fit in fits}
    with _panels(study, excuses, ax) as (canvas, panels):
        for axes, fit, look in panels:
            cells = fit.cells.table()
            cells = cells[cells["used"]] if cells["used"].any() else cells
            places = cells[["budget", "distance", "length"]].to_numpy().T
            draws = replace(fit.laws[methods[fit]], partner=None)  # only comparisons need the pairing
            value = draws.of(lambda c, at=places: law.accuracy(c, *at))  # type: ignore[misc]
            # One broken line makes a far smaller file than a line for each cell.
            bars = np.column_stack([*value.interval(0.95), np.full(len(cells), np.nan)]).ravel()
            axes.plot(bars, np.repeat(cells["accuracy"], 3), "-", color=look.colour, lw=0.7, alpha=0.4)
            axes.plot(value.estimate, cells["accuracy"], **look.points(3 if len(cells) > 40 else 4.5))
            axes.axline((0.5, 0.5), slope=1, color=ink(0.7), lw=0.7, zorder=1)
            seen += [*value.estimate, *cells["accuracy"]]
        ends = max(0, min(seen) - 0.04) - 0.01, min(1, max(seen) + 0.04) + 0.01
        for axes in canvas.axes:
            axes.set(xlim=ends, ylim=ends, box_aspect=1 if len(fits) == 1 else None)
            labels.percentages(axes.xaxis)
            labels.percentages(axes.yaxis)
        names = " or ".join(METHOD_NAMES[method] for method in dict.fromkeys(methods.values()))
        note = "A point for each cell of budget, distance and length."
        note += f" Bars: the law's 95% intervals ({names})."
        return canvas.finish("Predicted", "Observed", note)


def predictive(
    study: Fitted,
    statistic: str = "budget",
    configs: Names | None = None,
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
    arguments.choice(statistic, "statistic", ("budget", "distance", "questions"))
    fits, videos, tables, excuses = scope.named(study, configs), "new" if new_videos else "these", {}, {}
    wanted = _SHARES if statistic == "questions" else [statistic]
    for fit in fits:
        check = fit.checks.get(f"predictive, {videos} videos")
        if check is None or check.table is None:
            excuses[fit] = fit.sample.unclustered or "there is no hierarchical fit"
            continue
        tables[fit] = check.table[check.table["statistic"].isin(wanted)]
        excuses[fit] = f"these answers have no check by {statistic}" if tables[fit].empty else ""
    with _panels(study, excuses, ax) as (canvas, panels):
        for axes, fit, look in panels:
            rows = tables[fit]
            if statistic == "questions":
                x = np.array([_SHARES.index(kind) for kind in rows["statistic"]])
                labels.ticks(axes.xaxis, range(len(_SHARES)), _SHARE_NAMES)
                axes.set_xlim(-0.5, len(_SHARES) - 0.5)
            else:
                x = rows[statistic].to_numpy()
                canvas.logarithmic(axes, x, margin=0.1)
            width = min(7, 50 / len(x))
            axes.vlines(x, rows["lower"], rows["upper"], color=look.colour, lw=width, alpha=0.45)
            held = rows["observed"].between(rows["lower"], rows["upper"]).to_numpy()
            for chosen, marker, label in ((held, ".", "observed"), (~held, "x", "observed, outside the bar")):
                if chosen.any():
                    (dots,) = axes.plot(x[chosen], rows["observed"][chosen], marker, color=ink(), ms=5)
                    canvas.key(dots, label)
        for axes in canvas.axes:
            labels.percentages(axes.yaxis)
        along = {"budget": labels.budget(*(fit.form.unit for fit in fits)), "distance": labels.distance(fits)}
        note = f"Bars: where the model puts replicated answers for {videos} videos."
        y = study.measure.capitalize() if statistic in along else "Share"
        return canvas.finish(along.get(statistic, ""), y, note)


def cross_validation(study: Fitted, configs: Names | None = None, *, ax: Target = None) -> Drawn:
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
    fits, folds = scope.named(study, configs), paper.cross_validation(study).dropna(subset="r2")
    why = "too few budgets or cells to leave one budget out"
    excuses = {fit: "" if fit.config in set(folds["config"]) else fit.sample.unfit or why for fit in fits}
    with _panels(study, excuses, ax) as (canvas, panels):
        in_sample = paper.paper(study).set_index("config")["r2"]
        for axes, fit, look in panels:
            x, r2 = folds.loc[folds["config"] == fit.config, ["budget", "r2"]].to_numpy().T
            below, r2 = r2 < _WORST_R2, r2.clip(_WORST_R2)
            canvas.logarithmic(axes, x, margin=0.1)
            axes.axhline(0, color=ink(0.7), lw=0.7)
            level = axes.axhline(in_sample[fit.config], color=ink(), lw=0.8, ls=(0, (3, 2)))
            canvas.key(level, "R² in sample")
            axes.vlines(x, 0, r2, color=look.colour, lw=0.9)
            axes.plot(x[~below], r2[~below], **look.points())
            if below.any():
                canvas.key(axes.plot(x[below], r2[below], "v", color=ink(), mfc=ink(0), ms=5)[0], "below −1")
            axes.set_ylim(min(0, r2.min()) - 0.1, 1.05)
        note = "The paper's estimator."
        note += " Below zero, a budget's own mean predicts its cells better than the law."
        return canvas.finish(labels.budget(*(fit.form.unit for fit in fits)), "Held-out R²", note)


@contextmanager
def _panels(
    study: Fitted, excuses: Mapping[Fit, str], ax: Target
) -> Iterator[tuple[Canvas, list[tuple[Axes, Fit, Look]]]]:
    """A titled panel for each fit. Those with no excuse are left to be drawn."""
    if all(excuses.values()):
        raise NotEstimableError(next(iter(excuses.values())))
    with drawing(ax, study.results.simulated, [labels.name(fit, fit.config) for fit in excuses]) as canvas:
        panels = []
        for axes, (fit, why) in zip(canvas.axes, excuses.items(), strict=True):
            if why:
                canvas.excuse(axes, why)
                labels.ticks(axes.xaxis, [], [])
            else:
                panels.append((axes, fit, style.nth(study.configs.index(fit.config))))
        yield canvas, panels
