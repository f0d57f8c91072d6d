"""Configurations against each other, on the rows that they share."""

from collections.abc import Sequence
from functools import partial
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.lines import Line2D

from bayeslaw.analysis import compare, groups, scope
from bayeslaw.core import arguments, wording
from bayeslaw.core.arguments import Names, Numbers
from bayeslaw.core.draws import METHOD_NAMES
from bayeslaw.core.law import Array
from bayeslaw.errors import InputError, NotEstimableError
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.fitted import Fitted
from bayeslaw.report.plots import axis, labels, selection, style
from bayeslaw.report.plots.canvas import Canvas, Drawn, Target, drawing, rows_height
from bayeslaw.report.plots.distances import reach
from bayeslaw.report.plots.intervals import BOUNDS, bars
from bayeslaw.report.plots.style import ink

_MATRIX = 20  # past this many, a matrix cannot be read, and its cost grows with the square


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
    grid = reach(study, scope.named(study, [a, b]), distances)
    middle = compare.compare(study, a, b, study.distance, method=scope.TRUSTED)
    if middle.loc[middle["quantity"] == "gap", "estimate"].mean() < 0:
        a, b = b, a
    table = compare.compare(study, a, b, grid.tolist(), method=scope.TRUSTED)
    sets = _sets(study, [a, b])
    if table["estimate"].isna().all():
        raise NotEstimableError(table["note"].iloc[0])
    with drawing(ax, study.results.simulated, 2 * len(sets), across=2) as canvas:
        colour, titles = style.look(study, scope.named(study, a)[0].config).colour, []
        for k, (title, fits) in enumerate(sets.items()):
            rows = table[table["a"] == fits[0].config]
            ends = np.array([fit.form.ranges["distance"] for fit in fits])
            for axes, quantity, null in zip(canvas.axes[2 * k :], ("ratio", "gap"), (1, 0), strict=False):
                x, *bounds = rows.loc[rows["quantity"] == quantity, ["distance", *BOUNDS]].to_numpy().T
                axis.logarithmic(axes, grid, canvas.letters() - 3, margin=0)
                lower, estimate, upper = _bounded(canvas, axes, x, bounds, colour) if null else bounds
                axes.fill_between(x, lower, upper, color=colour, alpha=0.2, lw=0)
                axes.plot(x, estimate, color=colour, lw=1.6)
                axes.axhline(null, color=ink(0.7), lw=0.7)
                canvas.shade(axes, np.nanmax(ends[:, 0]), np.nanmin(ends[:, 1]))
            titles += [
                f"{title}: {what}" if title else what for what in ("Ratio of α, A ÷ B", "Gap in α, A − B")
            ]
        canvas.titles(titles)
        for side, name in (("A", a), ("B", b)):
            failed = max(scope.named(study, name), key=lambda fit: bool(fit.failed))
            canvas.key(Line2D([], [], ls=""), f"{side}: {labels.name(failed, name)}")
        note = f"{labels.intervals(table['method'])}, {_pairing(table)}."
        return canvas.finish(labels.distance(fits), note=note, share_y=False)


def _bounded(canvas: Canvas, ax: Axes, x: Array, bounds: Sequence[Array], colour: str) -> list[Array]:
    """Fit a ratio to its axis. It runs off to infinity where its denominator nears zero."""
    lower, estimate, upper = bounds
    finite = np.isfinite(estimate)
    cap = 3 * max(1, np.median(np.abs(estimate[finite]))) if finite.any() else 10
    values = np.clip(np.append(bounds, 1), -cap / 2, cap)
    margin = 0.06 * (np.nanmax(values) - np.nanmin(values)) + 1e-3
    low, high = ax.set_ylim(np.nanmin(values) - margin, np.nanmax(values) + margin)
    for unbounded, edge, marker in (
        (upper == np.inf, high - margin / 3, "^"),
        (lower == -np.inf, low + margin / 3, "v"),
    ):
        if unbounded.any():
            (marks,) = ax.plot(x[unbounded], np.full(unbounded.sum(), edge), marker, color=colour, ms=3)
            canvas.key(marks, "no bound on that side")
    if not np.isfinite(bounds).any():
        canvas.excuse(ax, "the ratio has no finite value here: read the gap")
    return [lower.clip(low, high), np.where(finite, estimate, np.nan), upper.clip(low, high)]


def pairs(
    study: Fitted,
    distance: float | None = None,
    configs: Names | None = None,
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
    at, sets = None if distance is None else arguments.one(distance, "distance"), _sets(study, configs)
    count = max(map(len, sets.values()))
    ask = partial(compare.pairs, study, at, simultaneous=simultaneous, method=scope.TRUSTED)
    if count <= _MATRIX:
        table = ask(configs=configs)
    elif configs is None:
        sets = {title: _extremes(study, fits, at) for title, fits in sets.items()}
        table = pd.concat(ask(configs=[f.config for f in fits]) for fits in sets.values())
    else:
        raise InputError(f"configs names {count} configurations; a figure of pairs holds {_MATRIX}")
    table = table[(table["quantity"] == "gap") & table["a"].isin(study.configs)]
    known = table.dropna(subset="estimate")
    if known.empty:
        raise NotEstimableError(f"no pair could be compared: {table['note'].iloc[0]}")
    height = max(
        rows_height(_names(study, title, fits), 0.5 if count <= 5 else 0.27) for title, fits in sets.items()
    )
    with drawing(ax, study.results.simulated, len(sets), across=1, height=height + 0.15) as canvas:
        titles = []
        for axes, (title, fits) in zip(canvas.axes, sets.items(), strict=True):
            order = [fit.config for fit in fits]
            rows, gaps = table[table["a"].isin(order)], np.full((len(fits), len(fits), 3), np.nan)
            for a, b, bounds in zip(rows["a"], rows["b"], rows[BOUNDS].to_numpy(), strict=True):
                gaps[order.index(a), order.index(b)], gaps[order.index(b), order.index(a)] = (
                    bounds,
                    -bounds[::-1],
                )
            _gaps(canvas, axes, _names(study, title, fits), gaps, max(known["estimate"].abs().max(), 1e-9))
            titles.append(f"{title}{': ' if title else ''}{labels.alpha_at(rows)}, row − column")
        canvas.titles(titles)
        note = f"Gaps {_pairing(table)}. Coloured where the {labels.intervals(known['method'])} exclude zero."
        if simultaneous:
            note += " They hold for all pairs at once."
        if count > _MATRIX:
            note += f" Of {count}, these have the {_MATRIX // 2} greatest and the {_MATRIX // 2} least α."
        return canvas.finish(
            note=note + (" n/a: not comparable." if len(known) < len(table) else ""), share_y=False
        )


def _extremes(study: Fitted, fits: list[Fit], at: float | None) -> list[Fit]:
    """As many of the configurations as a matrix holds: those with the greatest and the least α."""
    alphas = pd.Series([selection.alphas(study, fit, at)["estimate"].median() for fit in fits]).dropna()
    order = [fits[k] for k in alphas.sort_values(ascending=False).index]
    if len(order) <= _MATRIX:
        return order if len(order) > 1 else fits[:_MATRIX]
    return order[: _MATRIX // 2] + order[-_MATRIX // 2 :]


def _gaps(canvas: Canvas, ax: Axes, names: list[str], gaps: Array, most: float) -> None:
    """A matrix of (lower, estimate, upper), with as much of each as its cell holds."""
    canvas.rows(names, [ax])
    room, heads = canvas.letters() / len(names), [str(k + 1) for k in range(len(names))]
    if roomy := room >= 14:
        heads = labels.distinct(names, int(room) - 1)
    else:
        canvas.rows([f"{name} ({head})" for name, head in zip(names, heads, strict=True)], [ax])
    clear = (gaps[..., 0] > 0) | (gaps[..., 2] < 0)
    _matrix(ax, clear * gaps[..., 1] / most, heads)
    for i, j in permutations(range(len(names) if room >= 3.5 else 0), 2):
        lower, estimate, upper = gaps[i, j]
        text = wording.number(estimate, 2 if room >= 5 else 1)
        if roomy and not np.isnan(estimate):
            text += f"\n{wording.span(lower, upper)}"
        _cell(ax, i, j, text.replace("-", "−"), strong=clear[i, j], small=room < 6)


def ranks(
    study: Fitted, distance: float | None = None, configs: Names | None = None, *, ax: Target = None
) -> Drawn:
    """Each configuration's probability of each rank by α. Each benchmark or subgroup gets a panel.

    Rank 1 gains most. Past 20 configurations, or where the numbers would not fit, it shows intervals.

    Args:
        study: What `bayeslaw.fit`, `bayeslaw.wls` or `bayeslaw.load` returned.
        distance: In seconds. By default, the data's median.
        configs: One configuration's name, or several. By default, all.
        ax: An axes for each panel, or an empty figure. By default, pyplot makes a figure.

    Returns:
        The axes, or an array of them if there are several panels.

    Example:
        >>> [label.get_text() for label in bl.plots.ranks(study).get_xticklabels()]
        ['1', '2']
    """
    at = None if distance is None else arguments.one(distance, "distance")
    table = groups.ranks(study, at, configs=configs, method=scope.TRUSTED)
    ranked = table.dropna(subset="mean_rank")
    panels = {
        t: ranked[ranked["config"].isin([f.config for f in fits])]
        for t, fits in _sets(study, configs).items()
    }
    names = {
        t: _names(study, t, [study[c] for c in rows["config"]]) for t, rows in panels.items() if len(rows)
    }
    height = max(rows_height(listed, 0.27 if len(listed) <= _MATRIX else 0) for listed in names.values())
    with drawing(ax, study.results.simulated, len(names), across=1, height=height) as canvas:
        titles = []
        for axes, (title, listed) in zip(canvas.axes, names.items(), strict=True):
            order = range(len(listed))
            chances = panels[title][[f"rank_{k + 1}" for k in order]].to_numpy()
            canvas.rows(listed, [axes])
            if matrix := len(listed) <= min(_MATRIX, canvas.letters() / 3):
                _matrix(axes, chances, [str(k + 1) for k in order])
                for i, j in zip(*np.nonzero(chances > 0.005), strict=True):
                    text = ">99" if chances[i, j] > 0.99 else f"{100 * chances[i, j]:.0f}"
                    _cell(axes, i, j, text, strong=chances[i, j] == chances[i].max(), small=len(listed) > 12)
            else:
                bounds = [(chances.cumsum(axis=1) < share).sum(axis=1) + 1 for share in (0.025, 0.5, 0.975)]
                bars(
                    axes,
                    order,
                    np.transpose(bounds),
                    style.nth(0).colour,
                    {"marker": "o", "ms": 4, "lw": 1.2},
                )
                axes.locator_params("x", integer=True)
                axes.set_xlim(0.5, len(listed) + 0.5)
            what = "% chance" if matrix else "95% interval"
            titles.append(f"{title}{': ' if title else ''}Rank by {labels.alpha_at(panels[title])}, {what}")
        canvas.titles(titles)
        note = (
            f"Rank 1 gains most, on the rows that they all share ({METHOD_NAMES[ranked['method'].iloc[0]]})."
        )
        if left_out := table["config"][table["mean_rank"].isna()].tolist():
            note += f" No α: {wording.some(left_out, 3)}."
        return canvas.finish(note=note, share_y=False)


def _sets(study: Fitted, configs: Names | None) -> dict[str, list[Fit]]:
    """The fits that the questions set side by side, under the name of their benchmark or subgroup."""
    together = scope.together(study, configs, None)
    return {", ".join(group.labels.values()): [view.fit for view in group.views] for group in together}


def _names(study: Fitted, title: str, fits: Sequence[Fit]) -> list[str]:
    """Names without the labels that their panel's title gives."""
    plain = [study.keys[fit.config].name for fit in fits]
    short = title and len(set(plain)) == len(fits)
    return [labels.name(fit, name if short else "") for fit, name in zip(fits, plain, strict=True)]


def _pairing(table: pd.DataFrame) -> str:
    paired = table.dropna(subset="estimate")["paired"]
    if paired.all():
        return "on shared questions and budgets"
    return f"on shared budgets, unpaired{' where no questions are shared' if paired.any() else ''}"


def _matrix(ax: Axes, values: Array, heads: list[str]) -> None:
    """Cells in the first colour where values are up to 1, and in the second where they are down to −1."""
    colours = LinearSegmentedColormap.from_list(
        "", [style.nth(1).colour, ink(0.04), style.nth(0).colour], 255
    )
    edges = np.arange(len(values) + 1) - 0.5
    # Never the full colour, so that the text on it can be read.
    ax.pcolormesh(edges, edges, 0.6 * values, cmap=colours, vmin=-1, vmax=1, edgecolors=ink(0), lw=1)
    axis.ticks(ax.xaxis, range(len(values)), heads)
    ax.spines[:].set_visible(False)
    ax.tick_params("x", length=0)


def _cell(ax: Axes, row: int, column: int, text: str, *, strong: bool, small: bool) -> None:
    font: dict[str, Any] = {"weight": "bold"} if strong else {"color": ink(0.75)}
    size = "x-small" if small else "small"
    ax.text(column, row, text, ha="center", va="center", size=size, in_layout=False, **font)
