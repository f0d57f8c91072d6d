"""α against distance: for all configurations, a family's sizes, a model's strategies, and two in contrast."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D

from bayeslaw.analysis import compare, ranking, scope, summary
from bayeslaw.core import arguments
from bayeslaw.core.arguments import Names, Numbers
from bayeslaw.errors import InputError, NotEstimableError
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.fitted import Fitted
from bayeslaw.report import terms
from bayeslaw.report.plots import labels, marks, selection
from bayeslaw.report.plots.canvas import Canvas, Drawn, Target, drawing
from bayeslaw.report.plots.style import ink

_CONTRASTS = {"ratio": "Ratio of α, A ÷ B", "gap": "Gap in α, A − B"}


def alpha(
    study: Fitted, configs: Names | None = None, distances: Numbers | None = None, *, ax: Target = None
) -> Drawn:
    """α, what ten times the budget buys in log-odds, against distance.

    Each benchmark or subgroup gets a panel, or past six each configuration, unless `ax` is a single one.

    Args:
        study: What `bayeslaw.fit`, `bayeslaw.wls` or `bayeslaw.load` returned.
        configs: One configuration's name, or several. By default, all.
        distances: Seconds that the axis must reach, besides those of the data.
        ax: An axes for each panel, or an empty figure. By default, pyplot makes a figure.

    Returns:
        The axes, or an array of them if there are several panels.

    Example:
        >>> bl.plots.alpha(study, "A").get_ylabel()
        'α, log-odds per 10× frames'
    """
    table = _alphas(study, scope.named(study, configs), distances)
    return _against_distance(study, selection.arranged(study, table, ax), ax)


def strategies(study: Fitted, models: Names | None = None, *, ax: Target = None) -> Drawn:
    """α against distance under each sampling strategy, with a panel for each model that has several.

    Args:
        study: What `bayeslaw.fit`, `bayeslaw.wls` or `bayeslaw.load` returned.
        models: One model's name, or several. By default, all that have several strategies.
        ax: An axes for each panel, or an empty figure. By default, pyplot makes a figure.

    Returns:
        The axes, or an array of them if there are several panels.

    Example:
        >>> rows = results.table.drop(columns=["config", "unit"]).rename(columns={"budget": "frames"})
        >>> sampled = bl.wls(rows.assign(strategy=rows["model"], model="M"))
        >>> bl.plots.strategies(sampled).get_title("left")
        'M'
    """
    if not (known := terms.strategies(study)):
        raise NotEstimableError("no model here was run with more than one sampling strategy")
    wanted = list(known) if models is None else arguments.names(models, "models")
    if not set(wanted) <= set(known):
        raise InputError(f"models is {models!r}; those with several strategies are: {', '.join(known)}")
    titles = {fit.config: model for model in wanted for fit in known[model]}
    table = selection.merged(study, _alphas(study, scope.named(study, list(titles)), None))
    return _against_distance(study, table.assign(panel=table["config"].map(titles)), ax)


def _against_distance(study: Fitted, table: pd.DataFrame, ax: Target) -> Drawn:
    fits, titles = scope.named(study, table["config"].unique().tolist()), table["panel"].unique()
    with drawing(ax, study.results.simulated, titles) as canvas:
        note = _draw(canvas, study, table)
        return canvas.finish(labels.distance(fits), "α" if len(titles) > 3 else labels.alpha(fits), note)


def family(
    study: Fitted, members: str | Mapping[str, float], distance: float | None = None, *, ax: Target = None
) -> Drawn:
    """α against distance for one family of models, and α at one distance against their size.

    Args:
        study: What `bayeslaw.fit`, `bayeslaw.wls` or `bayeslaw.load` returned.
        members: {name: billions of parameters}, or a part of names that hold a size such as "8B".
        distance: In seconds. By default, the data's median.
        ax: An axes for each panel, or an empty figure. By default, pyplot makes a figure.

    Returns:
        Both axes, or only that of size if α does not vary with distance.

    Example:
        >>> bl.plots.family(study, {"A": 2, "B": 8})[-1].get_xlabel()
        'Parameters (billions)'
    """
    sized = selection.ask(ranking.family, study, members, selection.one(distance), method=scope.TRUSTED)
    sized = selection.merged(study, sized[sized["quantity"] == "alpha"]).rename(columns={"size": "x"})
    fits = scope.named(study, sized["config"].tolist())
    curved = not all(map(_why, fits))
    titles = ["By distance"] * curved + [f"{labels.alpha_at(sized)}, on shared budgets"]
    with drawing(ax, study.results.simulated, titles) as canvas:
        note, right = f"{labels.intervals(sized)}.", canvas.axes[-1]
        if curved:
            note = _draw(canvas, study, selection.merged(study, _alphas(study, fits, distance)))
            canvas.axes[0].set_xlabel(labels.distance(fits))
        marks.curves(canvas, right, sized[:0], sized, sized["x"], margin=0.2)
        right.axhline(0, color=ink(0.7), lw=0.7)
        right.set_xlabel("Parameters (billions)")
        return canvas.finish(y=labels.alpha(fits), note=note)


def contrast(study: Fitted, a: str, b: str, distances: Numbers | None = None, *, ax: Target = None) -> Drawn:
    """The ratio and the gap of two configurations' α against distance, for each benchmark or subgroup.

    The one with the greater α at the median distance goes on top of the ratio. The legend calls it A.

    Args:
        study: What `bayeslaw.fit`, `bayeslaw.wls` or `bayeslaw.load` returned.
        a: One configuration's name.
        b: The other's.
        distances: Seconds that the axis must reach, besides those of the data.
        ax: An axes for each panel, or an empty figure. By default, pyplot makes a figure.

    Returns:
        The axes of the ratio and of the gap, for one benchmark or subgroup after another.

    Example:
        >>> ratio, gap = bl.plots.contrast(study, "A", "B")
        >>> gap.get_title("left")
        'Gap in α, A − B'
    """
    fits = scope.named(study, [a, b])
    grid = _grid(fits, distances)
    if compare.compare(study, a, b, method=scope.TRUSTED).query("quantity == 'gap'")["estimate"].mean() < 0:
        a, b = b, a
    table = selection.ask(compare.compare, study, a, b, grid, method=scope.TRUSTED)
    if table["estimate"].isna().all():
        raise NotEstimableError(table["note"].iloc[0])
    panels = list(table.assign(row="", x=table["distance"]).groupby(["panel", "quantity"], sort=False))
    titles = [labels.under(rows, _CONTRASTS[str(quantity)]) for (_, quantity), rows in panels]
    with drawing(ax, study.results.simulated, titles, across=2) as canvas:
        for axes, ((_, quantity), rows) in zip(canvas.axes, panels, strict=True):
            # A ratio runs off to infinity where its denominator nears zero. Its line stops there.
            cap = 3 * max(1, rows["estimate"].replace([-np.inf, np.inf], np.nan).abs().median())
            capped = rows.assign(**rows[["lower", "upper"]].clip(-cap, 2 * cap))
            marks.curves(canvas, axes, capped, rows[:0], grid, margin=0)
            axes.axhline(quantity == "ratio", color=ink(0.7), lw=0.7)
            axes.set_ylim(*np.clip(axes.get_ylim(), -cap / 2, cap))
        for side, column in (("A", "row"), ("B", "other")):
            canvas.key(Line2D([], [], ls=""), f"{side}: {table[column].iloc[0]}")
        note = f"{labels.intervals(table)}, {labels.pairing(table)}. A band cut off may have no bound."
        return canvas.finish(labels.distance(fits), note=note)


def _grid(fits: Sequence[Fit], distances: Numbers | None) -> list[float]:
    """Distances along an axis, to a little beyond the data and those asked for."""
    if all(map(_why, fits)):
        raise NotEstimableError(f"no configuration has α(D): {_why(fits[0])}")
    seen = np.concatenate([fit.sample.rows["distance"] for fit in fits if not _why(fit)])
    # A few very long videos would otherwise take most of the axis.
    low, high = np.quantile(seen, [0.02, 0.98])
    ends = [max(seen.min(), low / 2), min(seen.max(), high * 2), *arguments.optional(distances, "distances")]
    grid = np.geomspace(np.nanmin(ends) / 1.3, np.nanmax(ends) * 1.3, 21)
    fitted = [end for fit in fits for end in fit.form.ranges["distance"] if grid[0] < end < grid[-1]]
    return np.union1d(grid, fitted).tolist()


def _why(fit: Fit) -> str:
    """Why a fit has no α(D), or ""."""
    return fit.form.absent.get("a") or fit.sample.unfit or fit.form.absent.get("beta", "")


def _alphas(study: Fitted, fits: Sequence[Fit], distances: Numbers | None) -> pd.DataFrame:
    names = [fit.config for fit in fits]
    table = selection.ask(summary.summary, study, _grid(fits, distances), config=names, method=scope.TRUSTED)
    return table[table["quantity"] == "alpha"].rename(columns={"distance": "x"})


def _draw(canvas: Canvas, study: Fitted, table: pd.DataFrame) -> str:
    """Draw each panel's α over a rug of the observed distances, and return the note."""
    for ax, (_, rows) in zip(canvas.axes, table.groupby("panel", sort=False), strict=False):
        marks.curves(canvas, ax, rows, rows[:0], table["x"], margin=0)
        ax.axhline(0, color=ink(0.7), lw=0.7)
        seen = pd.concat(study[config].sample.rows["distance"] for config in rows["config"].unique())
        rug = seen.quantile(np.linspace(0, 1, canvas.letters() // 2), interpolation="nearest")
        ax.add_artist(
            Line2D(rug, 0 * rug, transform=ax.get_xaxis_transform(), marker=2, ls="", c=ink(0.7), mew=0.5)
        )
    return f"{labels.intervals(table)}. Ticks on the axis show observed distances."
