"""α against distance: for all configurations, a family's sizes and a model's strategies."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes

from bayeslaw.analysis.compare import obstacle
from bayeslaw.core import law
from bayeslaw.core.arguments import Numbers
from bayeslaw.errors import NotEstimableError
from bayeslaw.fits.fit import Fit
from bayeslaw.report import shown
from bayeslaw.report.plots import canvas as furniture
from bayeslaw.report.plots.budgets import TOGETHER
from bayeslaw.report.plots.canvas import Canvas, Drawn, Target
from bayeslaw.report.plots.style import MUTED, SIZE, font, look, name, plain
from bayeslaw.study import Study

ALPHA = "α, log-odds per 10× frames"
_RUG = 60  # quantiles of the observed distances


def alpha(
    study: Study, configs: shown.Configs = None, distances: Numbers | None = None, *, ax: Target = None
) -> Drawn:
    """α(D) with its band. The axis reaches `distances` too.

    More than six configurations get a panel each, unless `ax` is a single one.
    """
    fits = shown.fits(study, configs)
    span = reach(fits, shown.distances(study, distances))
    apart = len(fits) > TOGETHER and not isinstance(ax, Axes)
    canvas = Canvas(ax, study.results.simulated, len(fits) if apart else 1)
    for axes, members in zip(canvas.axes, [[fit] for fit in fits] if apart else [fits], strict=True):
        _curves(canvas, axes, study, members, span, keyed=not apart)
        if apart:
            canvas.title(axes, name(members[0], canvas.letters))
    return canvas.finish(furniture.distance_label(fits), "α" if apart else ALPHA, _note(fits))


def family(
    study: Study, members: str | Mapping[str, float], distance: float | None = None, *, ax: Target = None
) -> Drawn:
    """α(D) for a family, and α at one distance against size. `members` is as for `Study.family`."""
    table = study.family(members, distance)
    sized = table[table["quantity"] == "alpha"]
    fits, at = shown.fits(study, sized["config"].tolist()), shown.distance(study, distance)
    curved = any(not _why(fit) for fit in fits)
    canvas = Canvas(ax, study.results.simulated, 1 + curved)
    if curved:
        _curves(canvas, canvas.axes[0], study, fits, reach(fits, [at]), keyed=True)
        canvas.title(canvas.axes[0], "By distance")
        canvas.axes[0].set_xlabel(furniture.distance_label(fits))
    right = canvas.axes[-1]
    furniture.log_axis(right, sized["size"].min() / 1.5, sized["size"].max() * 1.5, 6, sized["size"].tolist())
    twins = sized.groupby("size")["size"]
    nudges = 1.09 ** (twins.cumcount() - (twins.transform("count") - 1) / 2)
    for row, nudge, fit in zip(sized.to_dict("records"), nudges, fits, strict=True):
        own = look(study, fit.config)
        right.vlines(row["size"] * nudge, row["lower"], row["upper"], color=own.colour, lw=1.4)
        right.plot(row["size"] * nudge, row["estimate"], **own.sized(6))
        canvas.key(own.handle, name(fit), fit)
    right.axhline(0, color=MUTED, lw=0.7)
    right.set_xlabel("Parameters (billions)")
    beyond = " (extrapolated)" * bool(sized["extrapolated"].any())
    canvas.title(right, f"{shown.alpha_name(at)}{beyond}, on shared rows")
    return canvas.finish(y=ALPHA, note=_note(fits))


def strategies(study: Study, models: str | Sequence[str] | None = None, *, ax: Target = None) -> Drawn:
    """α(D) under each sampling strategy, with a panel for each model that has several."""
    wanted = [models] if isinstance(models, str) else models
    groups = {model: fits for model, fits in shown.strategies(study).items() if not wanted or model in wanted}
    if not groups:
        raise NotEstimableError("no model here was run with more than one sampling strategy")
    everyone = [fit for fits in groups.values() for fit in fits]
    span = reach(everyone, [])
    canvas = Canvas(ax, study.results.simulated, len(groups), height=2.6 if len(groups) < 3 else 2)
    for axes, (model, fits) in zip(canvas.axes, groups.items(), strict=True):
        _curves(canvas, axes, study, fits, span, keyed=False)
        canvas.title(axes, plain(model, canvas.letters))
        labels = [plain(fit.answers["strategy"].iloc[0] or "default", 16, 2) for fit in fits]
        labels = [label + " (no α)" * bool(_why(fit)) for label, fit in zip(labels, fits, strict=True)]
        handles = [look(study, fit.config).handle for fit in fits]
        axes.legend(handles, labels, frameon=False, prop=font(SIZE - 1.5), labelspacing=0.2)
    return canvas.finish(furniture.distance_label(everyone), ALPHA, _note(everyone))


def reach(fits: Sequence[Fit], distances: Sequence[float]) -> tuple[float, float]:
    """The ends of a distance axis: a little beyond the data and the distances asked for."""
    able = [fit for fit in fits if not _why(fit)]
    if not able:
        raise NotEstimableError(shown.lacking("α(D)", _why(fits[0])))
    seen = np.concatenate([fit.sample.rows["distance"] for fit in able])
    # A few very long videos would otherwise take most of the axis.
    low, high = np.quantile(seen, [0.02, 0.98])
    ends = [max(seen.min(), low / 2), min(seen.max(), high * 2), *distances]
    return np.nanmin(ends) / 1.3, np.nanmax(ends) * 1.3


def _why(fit: Fit) -> str:
    """Why a fit has no α(D), or ""."""
    return obstacle(fit, shown.method(fit), "alpha") or fit.form.absent.get("beta", "")


def _curves(
    canvas: Canvas, ax: Axes, study: Study, fits: Sequence[Fit], span: tuple[float, float], keyed: bool
) -> None:
    furniture.log_axis(ax, *span, 8 if canvas.across == 1 else 4)
    able = [fit for fit in fits if not _why(fit)]
    for fit in fits if keyed else ():
        canvas.key(look(study, fit.config).handle, name(fit) + " (no α)" * (fit not in able), fit)
    if not able:
        canvas.excuse(ax, _why(fits[0]))
        return
    ax.axhline(0, color=MUTED, lw=0.7)
    for place, fit in enumerate(able):
        own, ends = look(study, fit.config), np.clip(fit.form.ranges["distance"], *span)
        grid = np.union1d(np.geomspace(*span, 25), ends)
        depth = 0.2 if len(able) <= TOGETHER else 0.06
        furniture.band(ax, fit, own, "distance", grid, lambda c, grid=grid: law.alpha(c, grid), depth)
        if len(fits) == 1:
            continue
        # Staggered, so that curves which lie on each other still show their markers.
        marks = ends[0] * (ends[1] / ends[0]) ** ((np.arange(3) + (place + 0.5) / len(able)) / 3)
        heights = fit.laws[shown.method(fit)].of(lambda c, at=marks: law.alpha(c, at))  # type: ignore[misc]
        ax.plot(marks, heights.estimate, **own.sized(4.5))
    seen = np.concatenate([fit.sample.rows["distance"] for fit in able])
    rug = np.unique(np.quantile(seen, np.linspace(0, 1, _RUG), method="nearest"))
    ax.vlines(rug, 0, 0.025, transform=ax.get_xaxis_transform(), color=MUTED, lw=0.5)
    canvas.shade(ax, *furniture.extent(able, "distance"))


def _note(fits: Sequence[Fit]) -> str:
    return (
        f"{shown.intervals([shown.method(fit) for fit in fits])}. Ticks on the axis show observed distances."
    )
