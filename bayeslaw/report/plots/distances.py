"""α against distance: for all configurations, a family's sizes and a model's strategies."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from bayeslaw.analysis import groups, scope
from bayeslaw.core import arguments
from bayeslaw.core.arguments import Names, Numbers
from bayeslaw.core.law import Array
from bayeslaw.errors import InputError, NotEstimableError
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.fitted import Fitted
from bayeslaw.report import terms
from bayeslaw.report.plots import axis, labels, selection, style
from bayeslaw.report.plots.canvas import Canvas, Drawn, Target, drawing
from bayeslaw.report.plots.selection import TOGETHER
from bayeslaw.report.plots.style import ink

_STEPS = 21  # distances along a curve, which is smooth


def alpha(
    study: Fitted, configs: Names | None = None, distances: Numbers | None = None, *, ax: Target = None
) -> Drawn:
    """α, what ten times the budget buys in log-odds, against distance.

    More than six configurations get a panel each, unless `ax` is a single one.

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
    fits = scope.named(study, configs)
    grid = reach(study, fits, distances)
    apart = len(fits) > TOGETHER and not isinstance(ax, Axes)
    panels = [[fit] for fit in fits] if apart else [fits]
    with drawing(ax, study.results.simulated, len(panels)) as canvas:
        note = _curves(canvas, study, panels, grid)
        if apart:
            canvas.titles([labels.name(fit) for fit in fits])
        else:
            _keys(canvas, study, fits)
        return canvas.finish(labels.distance(fits), "α" if apart else labels.alpha(fits), note)


def family(
    study: Fitted, members: str | Mapping[str, float], distance: float | None = None, *, ax: Target = None
) -> Drawn:
    """The user's font, then any installed one that has Chinese, Japanese and Korean."""
    at = None if distance is None else arguments.one(distance, "distance")
    table = groups.family(study, members, at, method=scope.TRUSTED)
    sized = table[(table["quantity"] == "alpha") & table["config"].isin(study.configs)]
    fits = [study[config] for config in sized["config"]]
    curved = any(not _why(study, fit) for fit in fits)
    with drawing(ax, study.results.simulated, 1 + curved) as canvas:
        note, right = f"{labels.intervals(sized['method'])}.", canvas.axes[-1]
        if curved:
            note = _curves(canvas, study, [fits], reach(study, fits, at))
            canvas.axes[0].set_xlabel(labels.distance(fits))
        axis.logarithmic(right, sized["size"], canvas.letters(), margin=0.2)
        twins = sized.groupby("size")["size"]
        sizes = sized["size"] * 1.04 ** (twins.cumcount() - (twins.transform("count") - 1) / 2)
        for row, size, fit in zip(sized.to_dict("records"), sizes, fits, strict=True):
            look = style.look(study, fit.config)
            right.vlines(size, row["lower"], row["upper"], color=look.colour, lw=1.4)
            right.plot(size, row["estimate"], **look.points(6))
            canvas.key(look.handle(), labels.name(fit))
        right.axhline(0, color=ink(0.7), lw=0.7)
        right.set_xlabel("Parameters (billions)")
        title = f"{labels.alpha_at(sized)}, on shared rows"
        canvas.titles(["By distance", title] if curved else [title])
        return canvas.finish(y=labels.alpha(fits), note=note)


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
    panels = terms.strategies(study)
    if not panels:
        raise NotEstimableError("no model here was run with more than one sampling strategy")
    if models is not None:
        wanted = arguments.names(models, "models")
        if not set(wanted) <= set(panels):
            raise InputError(f"models is {models!r}; those with several strategies are: {', '.join(panels)}")
        panels = {model: panels[model] for model in wanted}
    fits = [fit for members in panels.values() for fit in members]
    grid = reach(study, fits, None)
    with drawing(ax, study.results.simulated, len(panels), height=2.6 if len(panels) < 3 else 2) as canvas:
        note = _curves(canvas, study, list(panels.values()), grid)
        canvas.titles(list(panels))
        _keys(canvas, study, fits)
        return canvas.finish(labels.distance(fits), labels.alpha(fits), note)


def reach(study: Fitted, fits: Sequence[Fit], distances: Numbers | None) -> Array:
    """Distances along an axis, to a little beyond the data and those asked for."""
    able = [fit for fit in fits if not _why(study, fit)]
    if not able:
        raise NotEstimableError(f"no configuration has α(D): {_why(study, fits[0])}")
    seen = np.concatenate([fit.sample.rows["distance"] for fit in able])
    # A few very long videos would otherwise take most of the axis.
    low, high = np.quantile(seen, [0.02, 0.98])
    ends = [max(seen.min(), low / 2), min(seen.max(), high * 2), *arguments.optional(distances, "distances")]
    return np.geomspace(np.nanmin(ends) / 1.3, np.nanmax(ends) * 1.3, _STEPS)


def _why(study: Fitted, fit: Fit) -> str:
    """Why a fit has no α(D), or ""."""
    row = selection.alphas(study, fit, None).iloc[0]
    return row["note"] if np.isnan(row["estimate"]) else fit.form.absent.get("beta", "")


def _keys(canvas: Canvas, study: Fitted, fits: Sequence[Fit]) -> None:
    for fit in fits:
        label = labels.name(fit) + (" (no α)" if _why(study, fit) else "")
        canvas.key(style.look(study, fit.config).handle(), label)


def _curves(canvas: Canvas, study: Fitted, panels: Sequence[Sequence[Fit]], grid: Array) -> str:
    """Draw each panel's α along the grid, fading beyond the fitted range, and return the note."""
    methods = []
    for ax, fits in zip(canvas.axes, panels, strict=False):
        axis.logarithmic(ax, grid, canvas.letters(), margin=0)
        able = [fit for fit in fits if not _why(study, fit)]
        if not able:
            canvas.excuse(ax, _why(study, fits[0]))
            continue
        ax.axhline(0, color=ink(0.7), lw=0.7)
        ranges = np.clip([fit.form.ranges["distance"] for fit in able], grid[0], grid[-1])
        for k, (fit, ends) in enumerate(zip(able, ranges, strict=True)):
            look, line = (
                style.look(study, fit.config),
                selection.alphas(study, fit, np.union1d(grid, ends).tolist()),
            )
            inside = line[line["distance"].between(*ends)]
            for rows, width, dashes in ((line, 0.9, ":"), (inside, 1.6, look.line)):
                band: dict[str, Any] = {
                    "color": look.colour,
                    "alpha": 0.1 if len(able) <= TOGETHER else 0.03,
                    "lw": 0,
                }
                ax.fill_between(rows["distance"], rows["lower"], rows["upper"], **band)
                ax.plot(rows["distance"], rows["estimate"], color=look.colour, lw=width, ls=dashes, marker="")
            if len(fits) > 1:  # staggered, so that curves which lie on each other still show their markers
                marked = inside[1 + k % 6 :: 6]
                ax.plot(marked["distance"], marked["estimate"], **look.points(4.5))
            methods.append(line["method"].iloc[0])
        seen = np.concatenate([fit.sample.rows["distance"] for fit in able])
        rug = np.unique(np.quantile(seen, np.linspace(0, 1, canvas.letters() // 2), method="nearest"))
        # One broken line makes a far smaller file than a line for each tick.
        strokes = np.repeat(rug, 3), np.tile([0, 0.025, np.nan], len(rug))
        ax.add_artist(Line2D(*strokes, transform=ax.get_xaxis_transform(), color=ink(0.7), lw=0.5))
        canvas.shade(ax, ranges.min(), ranges.max())
    return f"{labels.intervals(methods)}. Ticks on the axis show observed distances."
