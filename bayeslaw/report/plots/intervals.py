"""Intervals side by side: each method's, each subgroup's, and how often they hold the truth."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from bayeslaw.analysis import summary
from bayeslaw.analysis.quantities import absence, quantity
from bayeslaw.core import wording
from bayeslaw.core.arguments import Numbers
from bayeslaw.core.draws import METHOD_NAMES, tails
from bayeslaw.design.splitting import describing
from bayeslaw.errors import InputError, NotEstimableError
from bayeslaw.fits.fitted import Fitted
from bayeslaw.report import shown
from bayeslaw.report.plots import axis, labels
from bayeslaw.report.plots.canvas import Canvas, Drawn, Target, rows_height
from bayeslaw.report.plots.labels import plain
from bayeslaw.report.plots.style import font

# Methods differ in shape and weight, since colour belongs to the configurations.
_METHODS: dict[str, dict[str, Any]] = {
    "wls-cell": {"marker": "s", "ms": 3.8, "lw": 0.9, "ls": (0, (2, 1.2))},
    "wls-video": {"marker": "o", "ms": 4.2, "lw": 1.0, "ls": "-"},
    "hierarchical": {"marker": "o", "ms": 5, "lw": 2.2, "ls": "-"},
}
# Each kind of estimate's columns, and the method whose style it borrows.
_POOLING = {
    "partly pooled": (["lower", "estimate", "upper"], "hierarchical"),
    "separate": (["separate_lower", "separate", "separate_upper"], "wls-video"),
}


def forest(
    study: Fitted,
    distances: Numbers | None = None,
    configs: shown.Configs = None,
    *,
    of: str = "alpha",
    ax: Target = None,
) -> Drawn:
    """Each method's interval for α, with a panel for each distance, or for one coefficient of the law.

    Args:
        study: What `bayeslaw.fit`, `bayeslaw.wls` or `bayeslaw.load` returned.
        distances: In seconds. By default, a low, the median and a high one of the data.
        configs: One configuration's name, or several. By default, all.
        of: "alpha", or a coefficient such as "e", which takes no distances.
        ax: An axes for each panel, or an empty figure. By default, pyplot makes a figure.

    Returns:
        The axes, or an array of them if there are several panels.

    Example:
        >>> bl.plots.forest(study, 300).get_title("left")
        'α(300 s)'
    """
    quantity(of)  # refuses an unknown name
    if of != "alpha" and distances is not None:
        raise InputError(f"{of} does not depend on distance; leave out distances")
    fits = shown.fits(study, configs)
    table = summary.summary(study, distances, shown.LEVEL, config=[fit.config for fit in fits])
    table = table[(table["quantity"] == of) & table["config"].isin(study.configs)]
    if table["estimate"].isna().all():
        raise NotEstimableError(f"no configuration has {wording.symbol(of)} ({table['note'].iloc[-1]})")
    panels = list(table.groupby("distance", dropna=False))
    height = rows_height(list(labels.names(fits).values()), 0.42 if len(fits) < 9 else 0.33) + 0.55
    canvas = Canvas(ax, study.results.simulated, len(panels), across=3, height=height)
    _list(canvas, len(fits), lambda width, lines: list(labels.names(fits, width, lines).values()))
    ends = table[["estimate", "lower", "upper"]].to_numpy()
    low, high = min(0, np.nanmin(ends)), max(0, np.nanmax(ends))
    for axes, (at, rows) in zip(canvas.axes, panels, strict=True):
        axes.axvline(0, color=canvas.theme.muted, lw=0.7)
        axes.set_xlim(low - 0.05 * (high - low) - 1e-6, high + 0.05 * (high - low) + 1e-6)
        canvas.title(axes, shown.alpha_name(at) if of == "alpha" else wording.symbol(of))  # type: ignore[arg-type]
        records = defaultdict(list)
        for row in rows.to_dict("records"):
            records[row["config"]].append(row)
        for place, fit in enumerate(fits):
            own = records[fit.config]
            if any(row["extrapolated"] for row in own):
                canvas.key(
                    axes.axhspan(place - 0.5, place + 0.5, color=canvas.theme.shade, lw=0, zorder=0),
                    "extrapolated",
                )
            if all(np.isnan(row["estimate"]) for row in own):
                why = "not in the law" if absence(fit.form, of) else "not estimable"
                spot: dict[str, Any] = {
                    "transform": axes.get_yaxis_transform(),
                    "ha": "center",
                    "va": "center",
                }
                axes.text(
                    0.5,
                    place,
                    why,
                    color=canvas.theme.muted,
                    backgroundcolor=canvas.theme.paper,
                    **spot,
                    **font(0.82 * canvas.theme.text),
                )
            for row in own:
                colour = canvas.theme.look(study, fit.config).colour
                _interval(canvas, axes, place, study.methods, row["method"], row, colour)
    for method in study.methods:
        canvas.key(Line2D([], [], color=canvas.theme.ink, **_style(canvas, method)), METHOD_NAMES[method])
    return canvas.finish("Log-odds", note=f"{shown.LEVEL:.0%} intervals")


def subgroups(
    study: Fitted,
    column: str = "task",
    configs: shown.Configs = None,
    *,
    distance: float | None = None,
    ax: Target = None,
) -> Drawn:
    """α in each task or other subgroup, partly pooled beside separate, with a panel for each configuration.

    Args:
        study: What `bayeslaw.fit`, `bayeslaw.wls` or `bayeslaw.load` returned.
        column: A column that describes questions.
        configs: One configuration's name, or several. By default, all. All of them inform the pooling.
        distance: In seconds. By default, α is over each subgroup's own questions.
        ax: An axes for each panel, or an empty figure. By default, pyplot makes a figure.

    Returns:
        The axes, or an array of them if there are several panels.

    Example:
        >>> bl.plots.subgroups(study, "task", "A").get_title("left")
        'A'
    """
    column = describing(study.results.table, column, "column")
    at = None if distance is None else shown.distance(study, distance)
    fits, table = shown.fits(study, configs), shown.subgroups(study, column, at)
    table = table[table["config"].isin([fit.config for fit in fits])]
    if table["separate"].isna().all():
        raise NotEstimableError(f"no {column} has an α ({table['note'].iloc[0]})")
    values, panels = sorted(set(table["subgroup"])), dict(list(table.groupby("name", sort=False)))
    height = rows_height(labels.distinct(values), 0.27) + 0.5
    canvas = Canvas(ax, study.results.simulated, len(panels), height=height)
    _list(canvas, len(values), partial(labels.distinct, values))
    ends = table[["lower", "upper", "separate", "separate_lower", "separate_upper"]].to_numpy()
    low, high = min(0, np.nanmin(ends)), max(0, np.nanmax(ends))
    room = canvas.letters() - int(canvas.listed / canvas.theme.text / min(len(panels), 4))
    titles = labels.distinct([str(name) for name in panels], max(8, room), 2)
    models = list(dict.fromkeys(shown.bare(study, name) for name in study))
    for axes, title, rows in zip(canvas.axes, titles, panels.values(), strict=True):
        canvas.title(axes, title)
        axes.axvline(0, color=canvas.theme.muted, lw=0.7)
        axes.set_xlim(low - 0.05 * (high - low) - 1e-6, high + 0.05 * (high - low) + 1e-6)
        colour = canvas.theme.nth(models.index(shown.bare(study, rows["config"].iloc[0]))).colour
        places = np.array([values.index(value) for value in rows["subgroup"]])
        for shift, (kind, (columns, like)) in zip((-0.16, 0.2), _POOLING.items(), strict=True):
            style = _scaled(canvas, axes, _style(canvas, like))
            # One broken line holds a panel's intervals, with a marker at each estimate.
            x = np.column_stack([rows[columns], np.full(len(rows), np.nan)]).ravel()
            axes.plot(x, np.repeat(places + shift, 4), color=colour, markevery=(1, 4), **style)
            canvas.key(Line2D([], [], color=canvas.theme.ink, **_style(canvas, like)), kind)
    name = labels.alpha(fits) if at is None else f"{shown.alpha_name(at)}, log-odds"
    note = f"α: log-odds per 10× {shown.spent(fits)}. {shown.intervals(table['method'].tolist())}."
    return canvas.finish(name if len(panels) == 1 else shown.alpha_name(at or np.nan), note=note)


def coverage(table: pd.DataFrame, ax: Target = None, *, level: float = shown.LEVEL) -> Drawn:
    """How often each method's intervals held the truth, with a panel for each setting and process.

    Args:
        table: What `bayeslaw.calibrate` returned.
        ax: An axes for each panel, or an empty figure. By default, pyplot makes a figure.
        level: The level at which those intervals were computed.

    Returns:
        The axes, or an array of them if there are several panels.

    Example:
        >>> row = {"setting": "small", "process": "logit", "method": "hierarchical", "quantity": "alpha"}
        >>> bl.plots.coverage(pd.DataFrame([row | {"coverage": 0.94, "se": 0.01}])).get_title("left")
        'small, logit'
    """
    tails(level)  # refuses what is no probability
    if missing := {"setting", "process", "method", "quantity", "coverage", "se"} - set(table):
        raise InputError(
            f"the table lacks {', '.join(sorted(missing))}; give what bayeslaw.calibrate returns"
        )
    table = table.dropna(subset="coverage")
    if table.empty:
        raise NotEstimableError("the table has no coverage to draw")
    panels = list(table.groupby(["setting", "process"], sort=False))
    quantities, methods = (table[column].unique().tolist() for column in ("quantity", "method"))
    names = [wording.symbol(quantity) for quantity in quantities]
    canvas = Canvas(ax, True, len(panels), across=2, height=rows_height(labels.distinct(names), 0.25) + 0.5)
    _list(canvas, len(names), partial(labels.distinct, names))
    titles = labels.distinct(
        [f"{setting}, {process}" for (setting, process), _ in panels], canvas.letters() - 8
    )
    least = min(level - 0.1, (table["coverage"] - 2 * table["se"].fillna(0)).min() - 0.03)
    for axes, title, (_, rows) in zip(canvas.axes, titles, panels, strict=True):
        canvas.title(axes, title)
        axes.axvline(level, color=canvas.theme.ink, lw=0.8)
        axes.set_xlim(max(least, -0.02), 1.01)
        axis.percent(axes.xaxis)
        for row in rows.to_dict("records"):
            ends = np.clip(row["coverage"] + 2 * row["se"] * np.array([-1, 1]), 0, 1)
            values = {"estimate": row["coverage"], "lower": ends[0], "upper": ends[1]}
            colour = canvas.theme.nth(methods.index(row["method"])).colour
            _interval(canvas, axes, quantities.index(row["quantity"]), methods, row["method"], values, colour)
    for place, method in enumerate(methods):
        handle = Line2D([], [], color=canvas.theme.nth(place).colour, **_style(canvas, method))
        canvas.key(handle, plain(METHOD_NAMES.get(method, method)))
    note = f"Bars: two standard errors. Vertical line: the nominal {100 * level:g}%."
    return canvas.finish("Intervals that held the truth", note=note)


def _list(canvas: Canvas, count: int, written: Callable[[int, int], Sequence[str]]) -> None:
    canvas.rows(count, written)
    for ax in canvas.axes:
        between = np.arange(count - 1) + 0.5
        ax.hlines(between, 0, 1, transform=ax.get_yaxis_transform(), color=canvas.theme.rule, lw=0.6)


def _style(canvas: Canvas, method: str) -> dict[str, Any]:
    hollow = {} if method == "hierarchical" else {"mfc": canvas.theme.paper}
    return _METHODS.get(method, _METHODS["wls-video"]) | hollow


def _interval(
    canvas: Canvas, ax: Axes, place: int, methods: list[str], method: str, row: dict, colour: str
) -> None:
    y = place + (methods.index(method) - (len(methods) - 1) / 2) * 0.78 / max(3, len(methods))
    style = _scaled(canvas, ax, _style(canvas, method))
    ax.plot([row["lower"], row["estimate"], row["upper"]], [y] * 3, color=colour, markevery=[1], **style)


def _scaled(canvas: Canvas, ax: Axes, style: dict[str, Any]) -> dict[str, Any]:
    """Thinner where a caller's axes leave the rows close together."""
    scale = float(np.clip(canvas.room[1] / (ax.get_ylim()[0] + 0.5) / 24, 0.35, 1))
    return style | {key: scale * style[key] for key in ("ms", "lw")} | {"mew": scale}
