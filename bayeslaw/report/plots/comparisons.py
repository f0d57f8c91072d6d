"""Configurations against each other: their gaps and ranks."""

from functools import partial

import numpy as np
import pandas as pd

from bayeslaw.analysis import compare, ranking, scope
from bayeslaw.core import wording
from bayeslaw.core.arguments import Names
from bayeslaw.errors import InputError, NotEstimableError
from bayeslaw.fits.fitted import Fitted
from bayeslaw.report.plots import labels, marks, selection
from bayeslaw.report.plots.canvas import Drawn, Target, drawing

_MATRIX = 20  # past this many, a matrix cannot be read, and its cost grows with the square
_INTERVAL = 13  # letters that a cell needs for an interval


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
    at, sets = selection.one(distance), [group.views for group in scope.together(study, configs, None)]
    count = max(map(len, sets))
    if count > _MATRIX and configs is not None:
        raise InputError(f"configs names {count} configurations; a figure of pairs holds {_MATRIX}")
    ask = partial(selection.ask, compare.pairs, study, at, simultaneous=simultaneous, method=scope.TRUSTED)
    chosen = [configs] if count <= _MATRIX else _extremes(study, at)
    table = pd.concat(ask(configs=names) for names in chosen)
    table = table[table["quantity"] == "gap"]
    if (known := table.dropna(subset="estimate")).empty:
        raise NotEstimableError(f"no pair could be compared: {table['note'].iloc[0]}")
    panels = [rows for _, rows in table.groupby("panel")]
    names = [pd.unique(rows[["row", "other"]].to_numpy().ravel()).tolist() for rows in panels]
    height = max(labels.height(order, 0.5 if count <= 5 else 0.27) for order in names)
    titles = [labels.under(rows, f"{labels.alpha_at(rows)}, row − column") for rows in panels]
    with drawing(ax, study.results.simulated, titles, across=1, height=height + 0.15) as canvas:
        for axes, rows, order in zip(canvas.axes, panels, names, strict=True):
            i, j = (rows[side].map(order.index) for side in ("row", "other"))
            gaps = np.full((len(order), len(order), 3), np.nan)
            gaps[i, j], gaps[j, i] = rows[marks.BOUNDS], -rows[marks.BOUNDS[::-1]]
            canvas.rows(axes, order)
            room = canvas.letters() // len(order)
            if room < _INTERVAL:  # columns go by number
                canvas.rows(axes, [f"{name} ({k})" for k, name in enumerate(order, 1)])
            texts = np.array([[_gap(gap, room) for gap in row] for row in gaps])
            np.fill_diagonal(texts, "")
            clear = (gaps[..., 0] > 0) | (gaps[..., 2] < 0)
            shades = clear * gaps[..., 1] / (known["estimate"].abs().max() or 1)
            marks.matrix(canvas, axes, shades, texts, clear)
            if room >= _INTERVAL:
                labels.ticks(axes.xaxis, range(len(order)), labels.distinct(order, room - 1))
        note = f"Gaps {labels.pairing(table)}. Bold: {labels.intervals(known)} exclude zero."
        note += " They hold for all pairs at once." * simultaneous
        note += f" Of {count}, these have the ten greatest and the ten least α." * (count > _MATRIX)
        return canvas.finish(note=note + " n/a: not comparable." * (len(known) < len(table)))


def _extremes(study: Fitted, at: float | None) -> list[list[str]]:
    """For each panel, as many configurations as a matrix holds: those with the greatest and the least α."""
    ranked = selection.ask(ranking.ranks, study, at).dropna(subset="mean_rank")
    orders = [rows.tolist() for _, rows in ranked.groupby("panel")["config"]]
    return [order[:10] + order[10:][-10:] for order in orders]


def _gap(bounds: np.ndarray, letters: float) -> str:
    """As much of a gap as a cell of so many letters holds."""
    lower, estimate, upper = bounds
    interval = f"\n{wording.span(lower, upper)}" if letters >= _INTERVAL and not np.isnan(estimate) else ""
    return (wording.number(estimate, 2 if letters >= 5 else 1) + interval).replace("-", "−")


def ranks(
    study: Fitted, distance: float | None = None, configs: Names | None = None, *, ax: Target = None
) -> Drawn:
    """Each configuration's probability of each rank by α. Each benchmark or subgroup gets a panel.

    Rank 1 gains most. Past 20 configurations, it shows each one's interval of ranks.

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
    table = selection.ask(ranking.ranks, study, selection.one(distance), configs=configs)
    if table["estimate"].isna().all():
        raise NotEstimableError(table["note"].iloc[0])
    ranked = table.dropna(subset="mean_rank")
    note = f"Rank 1 gains most, on the budgets that they all share ({ranked['interval'].iloc[0]})."
    note += labels.left_out("Not ranked", table["config"], ranked["config"])
    panels = [rows for _, rows in ranked.groupby("panel")]
    chances = ranked.filter(regex=r"^rank_\d").fillna(0)
    if chances.shape[1] > _MATRIX:
        ends = [(chances.cumsum(axis=1) < share).sum(axis=1) + 1 for share in (0.025, 0.5, 0.975)]
        ranked = ranked.assign(**dict(zip(marks.BOUNDS, ends, strict=True)), kind="", look=0)
        x = f"Rank by {labels.alpha_at(ranked)}, 95% interval"
        return marks.listing(ax, ranked, x, note, simulated=study.results.simulated)
    height = max(labels.height(rows["row"].tolist(), 0.27) for rows in panels)
    titles = [labels.under(rows, f"Rank by {labels.alpha_at(rows)}, % chance") for rows in panels]
    with drawing(ax, study.results.simulated, titles, across=1, height=height) as canvas:
        for axes, rows in zip(canvas.axes, panels, strict=True):
            shares = chances.loc[rows.index].to_numpy()[:, : len(rows)]
            texts = np.select([shares > 0.99, shares > 0.005], [">99", np.char.mod("%.0f", 100 * shares)], "")
            canvas.rows(axes, rows["row"].tolist())
            marks.matrix(canvas, axes, shares, texts, shares == shares.max(axis=1, keepdims=True))
        return canvas.finish(note=note)
