"""Configurations against each other, on the rows that they share."""

from functools import partial
from itertools import permutations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from bayeslaw.analysis import compare, groups, scope
from bayeslaw.core import wording
from bayeslaw.core.arguments import Numbers
from bayeslaw.core.draws import METHOD_NAMES, tails
from bayeslaw.core.law import Array
from bayeslaw.errors import InputError, NotEstimableError
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.fitted import Fitted
from bayeslaw.report import shown
from bayeslaw.report.plots import axis, labels
from bayeslaw.report.plots.canvas import Canvas, Drawn, Target, rows_height
from bayeslaw.report.plots.distances import reach
from bayeslaw.report.plots.labels import plain
from bayeslaw.report.plots.style import SMALLEST, family, measure

_MATRIX = 20  # past this many, a matrix cannot be read, and its cost grows with the square
_MARGINS = 24  # points beside a matrix, besides its names
_BOLD = 1.2  # how much wider a number is in bold, with a gap to the next
_STEPS = 21  # distances along a contrast: each is a whole comparison, and the curves are smooth
_ROOMY = 5  # up to this many, a matrix has room for names above it and intervals inside


def contrast(study: Fitted, a: str, b: str, distances: Numbers | None = None, *, ax: Target = None) -> Drawn:
    """The ratio and the gap of two configurations' α against distance.

    The one with the greater α at the middle distance goes on top of the ratio. The legend calls it A.

    Args:
        study: What `bayeslaw.fit`, `bayeslaw.wls` or `bayeslaw.load` returned.
        a: One configuration's name.
        b: The other's.
        distances: Seconds that the axis must reach, besides those of the data.
        ax: An axes for each panel, or an empty figure. By default, pyplot makes a figure.

    Returns:
        The axes of the ratio and of the gap.

    Example:
        >>> ratio, gap = bl.plots.contrast(study, "A", "B")
        >>> gap.get_title("left")
        'Gap in α, A − B'
    """
    fits = [study[a], study[b]]
    span = reach(fits, shown.distances(study, distances))
    at = float(np.median(shown.distances(study, distances)))
    middle = compare.compare(study, a, b, at, method=scope.TRUSTED)
    if (middle.loc[middle["quantity"] == "gap", "estimate"] < 0).all():
        a, b, fits = b, a, fits[::-1]
    table = compare.compare(study, a, b, np.geomspace(*span, _STEPS).tolist(), method=scope.TRUSTED)
    if table["estimate"].isna().all():
        raise NotEstimableError(table["note"].iloc[-1])
    canvas = Canvas(ax, study.results.simulated, 2, share="")
    colour = canvas.theme.look(study, a).colour
    for axes, (quantity, null) in zip(canvas.axes, {"ratio": 1, "gap": 0}.items(), strict=True):
        rows = table[table["quantity"] == quantity]
        grid, (estimate, lower, upper) = rows["distance"], rows[["estimate", "lower", "upper"]].to_numpy().T
        axis.log_axis(axes, *span, canvas.marks)
        if quantity == "ratio":
            low, high = _window(estimate, lower, upper)
            axes.set_ylim(low, high)
            for side, edge, marker in ((upper == np.inf, high, "^"), (lower == -np.inf, low, "v")):
                if side.any():
                    where = grid[side]
                    inside = edge + 0.02 * (low + high - 2 * edge)
                    axes.plot(where, [inside] * len(where), marker, color=colour, ms=3)
                    canvas.key(Line2D([], [], color=colour, marker="^", ms=4, ls=""), "no bound on that side")
            if not np.isfinite([estimate, lower, upper]).any():
                canvas.excuse(axes, "the ratio has no finite value, as B's α is not positive: read the gap")
            lower, upper = (np.clip(end, low, high) for end in (lower, upper))
        axes.fill_between(grid, lower, upper, color=colour, alpha=0.2, lw=0)
        axes.plot(grid, np.where(np.isfinite(estimate), estimate, np.nan), color=colour, lw=1.6)
        axes.axhline(null, color=canvas.theme.muted, lw=0.7)
        canvas.title(axes, "Ratio of α, A ÷ B" if null else "Gap in α, A − B")
        ends = np.array([fit.form.ranges["distance"] for fit in fits])
        canvas.shade(axes, np.nanmax(ends[:, 0]), np.nanmin(ends[:, 1]))
    names = labels.names(fits, 44)
    canvas.key(Line2D([], [], color=colour, lw=1.6), f"A: {names[fits[0]]}\nB: {names[fits[1]]}")
    note = f"{shown.intervals(table['method'].tolist())}, {_pairing(table)}."
    return canvas.finish(labels.distance(fits), note=note)


def _window(estimate: Array, lower: Array, upper: Array) -> tuple[float, float]:
    """Limits for a ratio, which runs off to infinity where its denominator nears zero."""
    finite = estimate[np.isfinite(estimate)]
    cap = 3 * max(1, np.median(np.abs(finite))) if len(finite) else 10
    values = np.clip(np.concatenate([estimate, lower, upper, [1]]), -cap / 2, cap)
    low, high = np.nanmin(values), np.nanmax(values)
    return low - 0.06 * (high - low) - 1e-3, high + 0.06 * (high - low) + 1e-3


def _pairing(table: pd.DataFrame) -> str:
    paired = table.dropna(subset="estimate")["paired"]
    if paired.all():
        return "on shared questions and budgets"
    if paired.any():
        return "on shared budgets, unpaired where no questions are shared"
    return "on shared budgets, unpaired"


def pairs(
    study: Fitted,
    distance: float | None = None,
    configs: shown.Configs = None,
    *,
    simultaneous: bool = False,
    ax: Target = None,
) -> Drawn:
    """The gap in α for every pair, row minus column. Each benchmark or subgroup gets a panel.

    Args:
        study: What `bayeslaw.fit`, `bayeslaw.wls` or `bayeslaw.load` returned.
        distance: In seconds. By default, the data's median.
        configs: Up to 20 names. By default all, or past 20 those with the ten greatest and ten least α.
        simultaneous: Widens the intervals until all that are shown hold at once.
        ax: An axes for each panel, or an empty figure. By default, pyplot makes a figure.

    Returns:
        The axes, or an array of them if there are several panels.

    Example:
        >>> [label.get_text() for label in bl.plots.pairs(study).get_yticklabels()]
        ['A', 'B']
    """
    fits = shown.fits(study, configs)
    exact = configs is not None and set(np.atleast_1d(configs)) <= set(study.fits)
    sets = {"": fits} if exact else shown.side_by_side(study, fits)
    panels = {value: [fit.config for fit in own] for value, own in sets.items() if len(own) > 1}
    if not panels:
        raise NotEstimableError("a comparison needs two configurations")
    at, count = shown.distance(study, distance), max(map(len, panels.values()))
    if configs is not None and count > _MATRIX:
        raise InputError(f"configs names {count} configurations; a figure of pairs holds {_MATRIX}")
    if count <= _MATRIX:
        asked = () if configs is None else tuple(np.atleast_1d(configs).tolist())
        table = shown.pairs(study, at, asked, simultaneous)
    else:
        panels = {value: _extremes(study, names, at) for value, names in panels.items()}
        table = pd.concat([shown.pairs(study, at, tuple(names), simultaneous) for names in panels.values()])
    table = table[table["quantity"] == "gap"]
    if table["estimate"].isna().all():
        raise NotEstimableError(f"no pair could be compared: {table['note'].iloc[0]}")
    pitch = 0.5 if count <= _ROOMY else 0.27
    height = max(rows_height(_names(shown.fits(study, g), "", False, 30, 3), pitch) for g in panels.values())
    canvas = Canvas(ax, study.results.simulated, len(panels), across=1, height=height + 0.6, share="")
    most = max(table["estimate"].abs().max(), 1e-9)
    for axes, (value, names) in zip(canvas.axes, panels.items(), strict=True):
        labelled = names[0].removeprefix(shown.bare(study, names[0])) if value else ""
        _gaps(canvas, axes, shown.fits(study, names), labelled, table[table["a"].isin(names)], most)
        if value:
            canvas.title(axes, plain(f"{', '.join(study.splits)}: {value}", min(50, canvas.letters())))
    what = shown.alpha_name(at) + (" (extrapolated)" if table["extrapolated"].any() else "")
    known = table.dropna(subset="estimate")
    notes = [f"{what} of the row minus that of the column, {_pairing(table)}."]
    notes.append(
        f"Coloured and bold where zero lies outside the {shown.intervals(known['method'].tolist())}."
    )
    if simultaneous:
        notes.append("They hold for all pairs at once.")
    if count > _MATRIX:
        notes.append(f"Of {count}, these have the {_MATRIX // 2} greatest and the {_MATRIX // 2} least α.")
    if len(known) < len(table):
        notes.append("n/a: not comparable.")
    return canvas.finish("" if canvas.figure else f"{what}, row − col.", note=" ".join(notes))


def _extremes(study: Fitted, names: list[str], at: float) -> list[str]:
    """As many of the configurations as a matrix holds: those with the greatest and the least α."""
    if len(names) <= _MATRIX:
        return names
    table = shown.alphas(study, at)
    order = table[table["config"].isin(names)].sort_values("estimate", ascending=False)["config"].tolist()
    return order[: _MATRIX // 2] + order[-_MATRIX // 2 :]


def _gaps(canvas: Canvas, ax: Axes, fits: list[Fit], ending: str, table: pd.DataFrame, most: float) -> None:
    names, count = [fit.config for fit in fits], len(fits)
    gaps = np.full((3, count, count), np.nan)
    for row in table.to_dict("records"):
        i, j = names.index(row["a"]), names.index(row["b"])
        gaps[:, i, j] = row["estimate"], row["lower"], row["upper"]
        gaps[:, j, i] = -row["estimate"], -row["upper"], -row["lower"]
    clear = (gaps[1] > 0) | (gaps[2] < 0)
    roomy = count <= _ROOMY and canvas.letters(canvas.theme.tick) >= 15 * count  # letters of an interval
    canvas.rows(count, partial(_names, fits, ending, not roomy), ax)
    _matrix(canvas, ax, np.where(clear, gaps[0] / most, 0 * gaps[0]))
    digits = 2 if count <= 12 else 1
    size = _cell_size(canvas, count, f"−{most:.{digits}f}")
    if roomy:
        heads = _names(fits, ending, False, int(0.78 * canvas.letters(canvas.theme.tick)) // count, 3)
        axis.ticks(ax.xaxis, range(count), heads)
        ax.tick_params("x", labelsize=canvas.theme.tick - 0.5, labelfontfamily=family())
    for i, j in permutations(range(count), 2):
        estimate, lower, upper = gaps[:, i, j]
        text = wording.number(estimate, digits)
        if roomy and not np.isnan(estimate):
            text += f"\n{wording.span(lower, upper)}"
        _cell(canvas, ax, i, j, text.replace("-", "−"), bool(clear[i, j]), size)


def ranks(
    study: Fitted, distance: float | None = None, configs: shown.Configs = None, *, ax: Target = None
) -> Drawn:
    """Each configuration's probability of each rank by α. Rank 1 gains most.

    Past 20 configurations, or where the numbers would not fit, it shows each one's interval of ranks.

    Args:
        study: What `bayeslaw.fit`, `bayeslaw.wls` or `bayeslaw.load` returned.
        distance: In seconds. By default, the data's median.
        configs: One configuration's name, or several. By default, all.
        ax: An axes for each panel, or an empty figure. By default, pyplot makes a figure.

    Returns:
        The axes.

    Example:
        >>> [label.get_text() for label in bl.plots.ranks(study).get_xticklabels()]
        ['1', '2']
    """
    table = groups.ranks(
        study,
        shown.argument(shown.distance(study, distance)),
        configs=[fit.config for fit in shown.fits(study, configs)],
    )
    ranked = table.dropna(subset="mean_rank")
    chances, fits = ranked.filter(regex=r"^rank_\d").to_numpy(), shown.fits(study, ranked["config"].tolist())
    written = partial(_names, fits, "", False)
    canvas = Canvas(ax, study.results.simulated, height=rows_height(written(30, 3), 0.27) + 0.3)
    (axes,) = canvas.axes
    what = shown.alpha_name(ranked["distance"].iloc[0])
    if ranked["extrapolated"].any():
        what += " (extrapolated)"
    canvas.rows(len(fits), written)
    size = _cell_size(canvas, len(fits), ">99")
    if len(fits) <= _MATRIX and size >= SMALLEST:
        _matrix(canvas, axes, chances)
        for i, j in zip(*np.nonzero(chances > 0.005), strict=True):
            text = ">99" if chances[i, j] > 0.99 else f"{100 * chances[i, j]:.0f}"
            _cell(canvas, axes, i, j, text, chances[i, j] == chances[i].max(), size)
        short, what = f"{what} rank, % chance", f"Probability (%) of each rank by {what}"
    else:
        below = chances.cumsum(axis=1)
        lower, median, upper = ((below < p).sum(axis=1) + 1 for p in sorted([0.5, *tails(shown.LEVEL)]))
        axes.hlines(range(len(fits)), lower, upper, color=canvas.theme.colours[0], lw=1.2)
        axes.plot(median, range(len(fits)), **canvas.theme.nth(0).sized(4))
        axes.xaxis.set_major_locator(MaxNLocator(canvas.marks, integer=True))
        axes.set_xlim(0.5, len(fits) + 0.5)
        short, what = f"Rank by {what}", f"Rank by {what}, with {shown.LEVEL:.0%} interval"
    note = f"{what}, where rank 1 gains most, on the rows that all of them share"
    note += f" ({METHOD_NAMES[ranked['method'].iloc[0]]})."
    if left_out := table["config"][table["mean_rank"].isna()].tolist():
        note += f" No α: {shown.some(left_out, 3)}."
    return canvas.finish("" if canvas.figure else short, note=note)


def _names(fits: list[Fit], ending: str, numbered: bool, width: int, lines: int) -> list[str]:
    names = labels.names(fits, width, lines, without=ending).values()
    return [f"{name} ({k})" if numbered else name for k, name in enumerate(names, 1)]


def _matrix(canvas: Canvas, ax: Axes, values: Array) -> None:
    """Cells in the first colour where values are up to 1, and in the second where they are down to −1."""
    theme, count = canvas.theme, len(values)
    paper, first, second = (
        np.array(to_rgb(c)) for c in (theme.paper, theme.nth(0).colour, theme.nth(1).colour)
    )
    blank = (paper + to_rgb(theme.shade)) / 2
    # Never the full colour, so that the text on it can be read.
    shades = blank + 0.6 * np.abs(values)[..., None] * (
        np.where(values[..., None] > 0, first, second) - blank
    )
    edges, size = np.arange(count + 1) - 0.5, max(SMALLEST, _cell_size(canvas, count, str(count)))
    shades = np.where(np.isnan(shades), paper, shades).clip(0, 1)
    ax.pcolormesh(edges, edges, shades, edgecolors=theme.paper, lw=min(1, size / 8))
    axis.ticks(ax.xaxis, range(count), [str(k + 1) for k in range(count)])
    ax.spines[:].set_visible(False)
    ax.tick_params("x", length=0, labeltop=True, labelbottom=False, labelcolor=theme.ink, labelsize=size)


def _cell_size(canvas: Canvas, count: int, widest: str) -> float:
    """The size of type at which the widest text fits a cell."""
    cell = (canvas.room[0] - canvas.listed - _MARGINS) / count
    return min(canvas.theme.tick, cell / (_BOLD * measure(widest, 1)[0]))


def _cell(canvas: Canvas, ax: Axes, row: int, column: int, text: str, strong: bool, size: float) -> None:
    """Write in a cell, unless it is so small that its colour has to do."""
    if size >= SMALLEST:
        weight, colour = ("bold", canvas.theme.ink) if strong else ("normal", canvas.theme.muted)
        ax.text(
            column,
            row,
            text,
            ha="center",
            va="center",
            size=size,
            weight=weight,
            color=colour,
            in_layout=False,
        )
