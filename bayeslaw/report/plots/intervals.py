"""Intervals side by side: each method's, each subgroup's, and how often they hold the truth."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from bayeslaw.analysis import scope, summary
from bayeslaw.analysis import subgroups as pooling
from bayeslaw.analysis.quantities import absence, quantity
from bayeslaw.core import arguments, wording
from bayeslaw.core.arguments import Names, Numbers
from bayeslaw.core.draws import METHOD_NAMES, METHODS, tails
from bayeslaw.design.splitting import describing
from bayeslaw.errors import InputError, NotEstimableError
from bayeslaw.fits.fitted import Fitted
from bayeslaw.report import terms
from bayeslaw.report.plots import axis, labels, selection, style
from bayeslaw.report.plots.canvas import Canvas, Drawn, Target, drawing, rows_height
from bayeslaw.report.plots.style import ink

# Methods differ in shape and weight, since colour belongs to the configurations.
_SOLID: dict[str, Any] = {"marker": "o", "ms": 5, "lw": 2.2, "ls": "-"}
_HOLLOW: dict[str, Any] = {"marker": "o", "ms": 4.2, "lw": 1, "ls": "-"}
_METHODS: dict[str, dict[str, Any]] = {
    "wls-cell": {"marker": "s", "ms": 3.8, "lw": 0.9, "ls": (0, (2, 1.2))},
    "posterior": {"marker": "D", "ms": 3.8, "lw": 1.5, "ls": "-"},
    "hierarchical": _SOLID,
}
BOUNDS = ["lower", "estimate", "upper"]


def forest(
    study: Fitted,
    distances: Numbers | None = None,
    configs: Names | None = None,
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
    fits = scope.named(study, configs)
    table = summary.summary(study, distances, config=[fit.config for fit in fits])
    table = table[(table["quantity"] == of) & table["config"].isin(study.configs)]
    if table["estimate"].isna().all():
        raise NotEstimableError(f"no configuration has {wording.symbol(of)} ({table['note'].iloc[0]})")
    panels, names = list(table.groupby("distance", dropna=False)), [labels.name(fit) for fit in fits]
    methods = [method for method in METHODS if method in set(table["method"])]
    height = rows_height(names, (0.14 if len(fits) < 9 else 0.11) * max(2, len(methods)))
    with drawing(ax, study.results.simulated, len(panels), across=3, height=height) as canvas:
        rule(canvas, names, table[BOUNDS])
        canvas.titles([terms.alpha_name(at) if of == "alpha" else wording.symbol(of) for at, _ in panels])  # type: ignore[arg-type]
        for axes, (_, panel) in zip(canvas.axes, panels, strict=True):
            for y, fit in enumerate(fits):
                rows, colour = panel[panel["config"] == fit.config], style.look(study, fit.config).colour
                if rows["extrapolated"].any():
                    canvas.key(
                        axes.axhspan(y - 0.5, y + 0.5, color=ink(0.08), lw=0, zorder=0), "extrapolated"
                    )
                if rows["estimate"].isna().all():
                    why = "not in the law" if absence(fit.form, of) else "not estimable"
                    spot: dict[str, Any] = {
                        "transform": axes.get_yaxis_transform(),
                        "ha": "center",
                        "va": "center",
                    }
                    axes.text(0.5, y, why, color=ink(0.7), backgroundcolor=ink(0), size="small", **spot)
                for method, bounds in zip(rows["method"], rows[BOUNDS].to_numpy(), strict=True):
                    bars(
                        axes,
                        [y + shift(methods.index(method), len(methods))],
                        [bounds],
                        colour,
                        _kind(method),
                    )
        for method in methods:
            canvas.key(Line2D([], [], color=ink(), **_kind(method)), METHOD_NAMES[method])
        return canvas.finish("Log-odds", note="95% intervals")


def subgroups(
    study: Fitted,
    column: str = "task",
    configs: Names | None = None,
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
    column, fits = describing(study.results.table, column, "column"), scope.named(study, configs)
    at = None if distance is None else arguments.one(distance, "distance")
    table = pooling.subgroups(study, column, configs, distance=at)
    table = table[table["config"].isin(study.configs)]
    if table["separate"].isna().all():
        raise NotEstimableError(f"no {column} has an α ({table['note'].iloc[0]})")
    subgroup = table[f"by_{column}" if f"by_{column}" in table else column]  # as for a column named like ours
    values, separate = sorted(set(subgroup)), ["separate_lower", "separate", "separate_upper"]
    panels = dict(
        list(table.groupby([str(study.keys[c].without(column)) for c in table["config"]], sort=False))
    )
    with drawing(ax, study.results.simulated, len(panels), height=rows_height(values, 0.27)) as canvas:
        rule(canvas, values, table[BOUNDS + separate])
        canvas.titles([str(name) for name in panels])
        kinds = {"partly pooled": (BOUNDS, _SOLID), "separate": (separate, _kind("wls-video"))}
        for axes, rows in zip(canvas.axes, panels.values(), strict=True):
            look = style.nth(selection.models(study).index(study.keys[rows["config"].iloc[0]].name))
            y = np.array([values.index(value) for value in subgroup[rows.index]])
            for k, (label, (columns, kind)) in enumerate(kinds.items()):
                bars(axes, y + shift(k, 2), rows[columns], look.colour, kind)
                canvas.key(Line2D([], [], color=ink(), **kind), label)
        name = terms.alpha_name(at or np.nan)
        note = f"α: log-odds per 10× {terms.spent(fits)}. {labels.intervals(table['method'])}."
        return canvas.finish(f"{name}, log-odds" if len(panels) == 1 else name, note=note)


def coverage(table: pd.DataFrame, ax: Target = None, *, level: float = 0.95) -> Drawn:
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
    names = [wording.symbol(name) for name in quantities]
    least = min(level - 0.1, (table["coverage"] - 2 * table["se"].fillna(0)).min())
    with drawing(
        ax, True, len(panels), across=2, height=rows_height(names, 0.09 * max(3, len(methods)))
    ) as canvas:
        rule(canvas, names, [max(least, 0), 1], level)
        canvas.titles([f"{setting}, {process}" for (setting, process), _ in panels])
        for axes, (_, panel) in zip(canvas.axes, panels, strict=True):
            axis.percent(axes.xaxis)
            for k, method in enumerate(methods):
                rows, colour = panel[panel["method"] == method], style.nth(k).colour
                y = np.array([quantities.index(name) for name in rows["quantity"]]) + shift(k, len(methods))
                spread = np.outer(rows["se"].fillna(0), [-2, 0, 2])
                bars(axes, y, (rows[["coverage"]].to_numpy() + spread).clip(0, 1), colour, _kind(method))
                canvas.key(Line2D([], [], color=colour, **_kind(method)), METHOD_NAMES.get(method, method))
        note = f"Bars: two standard errors. Vertical line: the nominal {wording.percent(level)}."
        return canvas.finish("Intervals that held the truth", note=note)


def rule(canvas: Canvas, names: list[str], values: Any, null: float | None = 0) -> None:
    """Give each name a ruled row, on an x axis that holds the values and a line at `null`."""
    canvas.rows(names)
    ends = np.append(values, np.nan if null is None else null)
    low, high = ends[np.isfinite(ends)].min(), ends[np.isfinite(ends)].max()
    for ax in canvas.axes:
        ax.hlines(
            np.arange(len(names) - 1) + 0.5, 0, 1, transform=ax.get_yaxis_transform(), color=ink(0.12), lw=0.6
        )
        ax.set_xlim(low - 0.05 * (high - low) - 1e-6, high + 0.05 * (high - low) + 1e-6)
        if null is not None:
            ax.axvline(null, color=ink(0.7), lw=0.7)


def shift(index: int, among: int) -> float:
    """How far one of several intervals lies from the middle of their row."""
    return (index - (among - 1) / 2) * 0.78 / max(2.2, among)


def bars(ax: Axes, y: Any, bounds: Any, colour: str, kind: Mapping[str, Any]) -> None:
    """Rows of (lower, estimate, upper) as one broken line, which is far quicker than a line for each."""
    x = np.column_stack([bounds, np.full(len(y), np.nan)]).ravel()
    ax.plot(x, np.repeat(y, 4), **{"color": colour, "markevery": (1, 4), **kind})


def _kind(method: str) -> dict[str, Any]:
    kind = _METHODS.get(method, _HOLLOW)
    return kind if kind is _SOLID else kind | {"mfc": ink(0)}
