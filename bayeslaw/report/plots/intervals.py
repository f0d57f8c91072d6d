"""The three methods side by side: their intervals, and how often those hold the truth."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from bayeslaw.analysis import summary
from bayeslaw.core.arguments import Numbers
from bayeslaw.errors import InputError, NotEstimableError
from bayeslaw.report import shown
from bayeslaw.report.display import METHOD_NAMES
from bayeslaw.report.plots import canvas as furniture
from bayeslaw.report.plots.canvas import Canvas, Drawn, Target
from bayeslaw.report.plots.style import INK, MUTED, RULE, SHADE, SIZE, font, look, name, nth, plain
from bayeslaw.study import Study

# Methods differ in shape and weight, since colour belongs to the configurations.
_METHODS: dict[str, dict[str, Any]] = {
    "wls-cell": {"marker": "s", "mfc": "white", "ms": 3.8, "lw": 0.9, "ls": (0, (2, 1.2))},
    "wls-video": {"marker": "o", "mfc": "white", "ms": 4.2, "lw": 1.0, "ls": "-"},
    "hierarchical": {"marker": "o", "ms": 5, "lw": 2.2, "ls": "-"},
}
_SYMBOLS = {"alpha": "α", "beta": "β", "delta": "δ"}


def forest(
    study: Study,
    distances: Numbers | None = None,
    configs: shown.Configs = None,
    *,
    of: str = "alpha",
    ax: Target = None,
) -> Drawn:
    """Each method's interval for α, with a panel per distance, or for one coefficient."""
    summary.quantity(of)  # refuses an unknown name
    fits = shown.fits(study, configs)
    table = summary.summary(fits, shown.distances(study, distances), shown.LEVEL, "tenfold")
    table = table[table["quantity"] == of]
    if table["estimate"].isna().all():
        raise NotEstimableError(shown.lacking(_SYMBOLS.get(of, of), table["note"].iloc[-1]))
    panels, labels = list(table.groupby("distance", dropna=False)), [name(fit) for fit in fits]
    height = furniture.rows_height(labels, 0.42 if len(fits) < 9 else 0.33) + 0.55
    canvas = Canvas(ax, study.results.simulated, len(panels), across=3, height=height)
    ends = table[["estimate", "lower", "upper"]].to_numpy()
    low, high = min(0, np.nanmin(ends)), max(0, np.nanmax(ends))
    for axes, (at, rows) in zip(canvas.axes, panels, strict=True):
        _list(axes, labels)
        axes.axvline(0, color=MUTED, lw=0.7)
        axes.set_xlim(low - 0.05 * (high - low) - 1e-6, high + 0.05 * (high - low) + 1e-6)
        canvas.title(axes, shown.alpha_name(at) if of == "alpha" else _SYMBOLS.get(of, of))  # type: ignore[arg-type]
        for place, fit in enumerate(fits):
            own = rows[rows["config"] == fit.config]
            if own["extrapolated"].any():
                canvas.key(
                    axes.axhspan(place - 0.5, place + 0.5, color=SHADE, lw=0, zorder=0), "extrapolated"
                )
            if own["estimate"].isna().all():
                why = own["note"].iloc[-1].split(":")[0]
                spot: dict[str, Any] = {
                    "transform": axes.get_yaxis_transform(),
                    "ha": "center",
                    "va": "center",
                }
                axes.text(0.5, place, why, color=MUTED, backgroundcolor="white", **spot, **font(SIZE - 1.5))
            for row in own.to_dict("records"):
                colour = look(study, fit.config).colour
                _interval(axes, place, study.methods, row["method"], row, colour)
    for method in study.methods:
        canvas.key(Line2D([], [], color=INK, **_METHODS[method]), METHOD_NAMES[method])
    return canvas.finish("Log-odds", note=f"{shown.LEVEL:.0%} intervals")


def coverage(table: pd.DataFrame, ax: Target = None, *, level: float = shown.LEVEL) -> Drawn:
    """How often each method's intervals held the truth, from `bayeslaw.calibrate`'s table.

    There is a panel for each setting and process, and `level` is the intervals' nominal coverage.
    """
    if missing := {"setting", "process", "method", "quantity", "coverage", "se"} - set(table):
        raise InputError(
            f"the table lacks {', '.join(sorted(missing))}; give what bayeslaw.calibrate returns"
        )
    table = table.dropna(subset="coverage")
    if table.empty:
        raise NotEstimableError("the table has no coverage to draw")
    panels = list(table.groupby(["setting", "process"], sort=False))
    quantities, methods = (table[column].unique().tolist() for column in ("quantity", "method"))
    labels = [plain(_SYMBOLS.get(quantity, quantity)) for quantity in quantities]
    canvas = Canvas(ax, True, len(panels), across=2, height=furniture.rows_height(labels, 0.25) + 0.5)
    least = min(level - 0.1, (table["coverage"] - 2 * table["se"].fillna(0)).min() - 0.03)
    for axes, ((setting, process), rows) in zip(canvas.axes, panels, strict=True):
        _list(axes, labels)
        canvas.title(axes, plain(f"{setting}, {process}", canvas.letters - 8))
        axes.axvline(level, color=INK, lw=0.8)
        axes.set_xlim(max(least, -0.02), 1.01)
        furniture.percent(axes.xaxis)
        for row in rows.to_dict("records"):
            ends = np.clip(row["coverage"] + 2 * row["se"] * np.array([-1, 1]), 0, 1)
            values = {"estimate": row["coverage"], "lower": ends[0], "upper": ends[1]}
            colour = nth(methods.index(row["method"])).colour
            _interval(axes, quantities.index(row["quantity"]), methods, row["method"], values, colour)
    for place, method in enumerate(methods):
        handle = Line2D([], [], color=nth(place).colour, **_METHODS.get(method, _METHODS["wls-video"]))
        canvas.key(handle, plain(METHOD_NAMES.get(method, method)))
    note = f"Bars: two standard errors. Vertical line: the nominal {level:.0%}."
    return canvas.finish("Intervals that held the truth", note=note)


def _list(ax: Axes, labels: list[str]) -> None:
    furniture.named_rows(ax, labels)
    ax.hlines(np.arange(len(labels) - 1) + 0.5, 0, 1, transform=ax.get_yaxis_transform(), color=RULE, lw=0.6)


def _interval(ax: Axes, place: int, methods: list[str], method: str, row: dict, colour: str) -> None:
    y = place + (methods.index(method) - (len(methods) - 1) / 2) * 0.78 / max(3, len(methods))
    style = _METHODS.get(method, _METHODS["wls-video"])
    ax.plot([row["lower"], row["estimate"], row["upper"]], [y] * 3, color=colour, markevery=[1], **style)
