"""α against distance: for all configurations, a family's sizes and a model's strategies."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from bayeslaw.analysis import groups as analyses
from bayeslaw.core import law
from bayeslaw.core.arguments import Numbers
from bayeslaw.errors import InputError, NotEstimableError
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.fitted import Fitted
from bayeslaw.report import shown
from bayeslaw.report.plots import axis, labels
from bayeslaw.report.plots.bands import band, extent
from bayeslaw.report.plots.budgets import TOGETHER
from bayeslaw.report.plots.canvas import Canvas, Drawn, Target
from bayeslaw.report.plots.labels import plain
from bayeslaw.report.shown import obstacle

_RUG = 8  # points of a panel's width for each tick that marks a quantile of the observed distances


def alpha(
    study: Fitted, configs: shown.Configs = None, distances: Numbers | None = None, *, ax: Target = None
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
    fits = shown.fits(study, configs)
    span = reach(fits, shown.distances(study, distances))
    apart = len(fits) > TOGETHER and not isinstance(ax, Axes)
    canvas = Canvas(ax, study.results.simulated, len(fits) if apart else 1)
    for axes, members in zip(canvas.axes, [[fit] for fit in fits] if apart else [fits], strict=True):
        _curves(canvas, axes, study, members, span, keyed=not apart)
    if apart:
        canvas.titles(fits)
    return canvas.finish(labels.distance(fits), "α" if apart else labels.alpha(fits), _note(fits))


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
    table = analyses.family(study, members, shown.argument(shown.distance(study, distance)))
    sized = table[(table["quantity"] == "alpha") & table["config"].isin(study.configs)]
    fits, at = shown.fits(study, sized["config"].tolist()), shown.distance(study, distance)
    curved = any(not _why(fit) for fit in fits)
    canvas = Canvas(ax, study.results.simulated, 2 if curved else 1)
    if curved:
        _curves(canvas, canvas.axes[0], study, fits, reach(fits, [at]), keyed=True)
        canvas.title(canvas.axes[0], "By distance")
        canvas.label(canvas.axes[0], labels.distance(fits))
    right = canvas.axes[-1]
    axis.log_axis(
        right, sized["size"].min() / 1.5, sized["size"].max() * 1.5, canvas.marks, sized["size"].tolist()
    )
    names = labels.names(fits)
    twins = sized.groupby("size")["size"]
    nudges = 1.09 ** (twins.cumcount() - (twins.transform("count") - 1) / 2)
    for row, nudge, fit in zip(sized.to_dict("records"), nudges, fits, strict=True):
        own = canvas.theme.look(study, fit.config)
        right.vlines(row["size"] * nudge, row["lower"], row["upper"], color=own.colour, lw=1.4)
        right.plot(row["size"] * nudge, row["estimate"], **own.sized(6))
        canvas.key(own.handle, names[fit], fit)
    right.axhline(0, color=canvas.theme.muted, lw=0.7)
    canvas.label(right, "Parameters (billions)")
    beyond = " (extrapolated)" if sized["extrapolated"].any() else ""
    canvas.title(right, plain(f"{shown.alpha_name(at)}{beyond}, on shared rows", canvas.letters()))
    return canvas.finish(y=labels.alpha(fits), note=_note(fits))


def strategies(study: Fitted, models: str | Sequence[str] | None = None, *, ax: Target = None) -> Drawn:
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
    groups = shown.strategies(study)
    if not groups:
        raise NotEstimableError("no model here was run with more than one sampling strategy")
    if models is not None:
        wanted = [models] if isinstance(models, str) else list(models)
        if not wanted or not set(wanted) <= set(groups):
            raise InputError(f"models is {models!r}; those with several strategies are: {', '.join(groups)}")
        groups = {model: groups[model] for model in wanted}
    everyone = [fit for fits in groups.values() for fit in fits]
    span = reach(everyone, [])
    canvas = Canvas(ax, study.results.simulated, len(groups), height=2.6 if len(groups) < 3 else 2)
    titles = labels.distinct(list(groups), canvas.letters())
    for axes, title, fits in zip(canvas.axes, titles, groups.values(), strict=True):
        _curves(canvas, axes, study, fits, span, keyed=False)
        canvas.title(axes, title)
    _keys(canvas, study, everyone)
    return canvas.finish(labels.distance(everyone), labels.alpha(everyone), _note(everyone))


def reach(fits: Sequence[Fit], distances: Sequence[float]) -> tuple[float, float]:
    """The ends of a distance axis: a little beyond the data and the distances asked for."""
    able = [fit for fit in fits if not _why(fit)]
    if not able:
        raise NotEstimableError(f"no configuration has α(D): {_why(fits[0])}")
    seen = np.concatenate([fit.sample.rows["distance"] for fit in able])
    # A few very long videos would otherwise take most of the axis.
    low, high = np.quantile(seen, [0.02, 0.98])
    ends = [max(seen.min(), low / 2), min(seen.max(), high * 2), *distances]
    return np.nanmin(ends) / 1.3, np.nanmax(ends) * 1.3


def _why(fit: Fit) -> str:
    """Why a fit has no α(D), or ""."""
    absent = fit.form.absent
    return absent.get("a") or obstacle(fit, shown.method(fit), "alpha") or absent.get("beta", "")


def _keys(canvas: Canvas, study: Fitted, fits: Sequence[Fit]) -> None:
    for fit, name in labels.names(fits).items():
        canvas.key(canvas.theme.look(study, fit.config).handle, f"{name} (no α)" if _why(fit) else name, fit)


def _curves(
    canvas: Canvas, ax: Axes, study: Fitted, fits: Sequence[Fit], span: tuple[float, float], keyed: bool
) -> None:
    axis.log_axis(ax, *span, canvas.marks)
    able = [fit for fit in fits if not _why(fit)]
    if keyed:
        _keys(canvas, study, fits)
    if not able:
        canvas.excuse(ax, _why(fits[0]))
        return
    ax.axhline(0, color=canvas.theme.muted, lw=0.7)
    for place, fit in enumerate(able):
        own, ends = canvas.theme.look(study, fit.config), np.clip(fit.form.ranges["distance"], *span)
        grid = np.union1d(np.geomspace(*span, 25), ends)
        depth = 0.2 if len(able) <= TOGETHER else 0.06
        heights = band(ax, fit, own, "distance", grid, lambda c, grid=grid: law.alpha(c, grid), depth)
        if len(fits) == 1:
            continue
        # Staggered, so that curves which lie on each other still show their markers.
        marks = ends[0] * (ends[1] / ends[0]) ** ((np.arange(3) + (place + 0.5) / len(able)) / 3)
        ax.plot(marks, np.interp(np.log(marks), np.log(grid), heights), **own.sized(4.5))
    seen = np.concatenate([fit.sample.rows["distance"] for fit in able])
    rug = np.unique(np.quantile(seen, np.linspace(0, 1, int(canvas.room[0] / _RUG)), method="nearest"))
    # One broken line makes a far smaller file than a line for each tick.
    strokes = np.repeat(rug, 3), np.tile([0, 0.025, np.nan], len(rug))
    ax.add_artist(Line2D(*strokes, transform=ax.get_xaxis_transform(), color=canvas.theme.muted, lw=0.5))
    canvas.shade(ax, *extent(able, "distance"))


def _note(fits: Sequence[Fit]) -> str:
    return (
        f"{shown.intervals([shown.method(fit) for fit in fits])}. Ticks on the axis show observed distances."
    )
