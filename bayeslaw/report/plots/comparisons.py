"""Configurations against each other, on the rows that they share."""

from itertools import permutations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.lines import Line2D

from bayeslaw.core import wording
from bayeslaw.core.arguments import Numbers
from bayeslaw.core.law import Array
from bayeslaw.errors import NotEstimableError
from bayeslaw.report import shown
from bayeslaw.report.plots import canvas as furniture
from bayeslaw.report.plots.canvas import Canvas, Drawn, Target
from bayeslaw.report.plots.distances import reach
from bayeslaw.report.plots.style import INK, MUTED, SIZE, font, look, name, plain
from bayeslaw.study import Study

_SIGNED = LinearSegmentedColormap.from_list("signed", ["#d9894a", "#f7f7f5", "#5b9bd0"])
_CHANCE = LinearSegmentedColormap.from_list("chance", ["#f7f7f5", "#5b9bd0"])
_ROOMY = 5  # up to this many, a matrix has room for names above it and intervals inside


def contrast(study: Study, a: str, b: str, distances: Numbers | None = None, *, ax: Target = None) -> Drawn:
    """The ratio and the gap of A's α and B's against distance, on two axes."""
    fits = shown.fits(study, [a, b])
    span = reach(fits, shown.distances(study, distances))
    table = study.compare(a, b, np.geomspace(*span, 41).tolist())
    table = shown.preferred(table, "quantity", "distance")
    if table["estimate"].isna().all():
        raise NotEstimableError(table["note"].iloc[-1])
    canvas = Canvas(ax, study.results.simulated, 2, share="")
    colour = look(study, a).colour
    for axes, (quantity, null) in zip(canvas.axes, {"ratio": 1, "gap": 0}.items(), strict=True):
        rows = table[table["quantity"] == quantity]
        grid, (estimate, lower, upper) = rows["distance"], rows[["estimate", "lower", "upper"]].to_numpy().T
        furniture.log_axis(axes, *span)
        if quantity == "ratio":
            low, high = _window(estimate, lower, upper)
            axes.set_ylim(low, high)
            for side, edge, marker in ((upper == np.inf, high, "^"), (lower == -np.inf, low, "v")):
                if side[::2].any():
                    where = grid[::2][side[::2]]
                    inside = edge + 0.02 * (low + high - 2 * edge)
                    axes.plot(where, [inside] * len(where), marker, color=colour, ms=3)
                    canvas.key(Line2D([], [], color=colour, marker="^", ms=4, ls=""), "no bound on that side")
            if not np.isfinite([estimate, lower, upper]).any():
                canvas.excuse(axes, "the ratio has no finite value, as B's α is not positive: read the gap")
            lower, upper = (np.clip(end, low, high) for end in (lower, upper))
        axes.fill_between(grid, lower, upper, color=colour, alpha=0.2, lw=0)
        axes.plot(grid, np.where(np.isfinite(estimate), estimate, np.nan), color=colour, lw=1.6)
        axes.axhline(null, color=MUTED, lw=0.7)
        canvas.title(axes, "Ratio of α, A ÷ B" if null else "Gap in α, A − B")
        ends = np.array([fit.form.ranges["distance"] for fit in fits])
        canvas.shade(axes, np.nanmax(ends[:, 0]), np.nanmin(ends[:, 1]))
    canvas.key(Line2D([], [], color=colour, lw=1.6), f"A: {name(fits[0], 44)}\nB: {name(fits[1], 44)}")
    note = f"{shown.intervals(table['method'].tolist())}, {_pairing(table)}."
    return canvas.finish(furniture.distance_label(fits), note=note)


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
    return "on shared budgets, unpaired" + " where no questions are shared" * bool(paired.any())


def pairs(
    study: Study, distance: float | None = None, configs: shown.Configs = None, *, ax: Target = None
) -> Drawn:
    """The gap in α for every pair. A study fitted `by` subgroup gets a panel for each."""
    groups = (
        shown.subgroups(study) if configs is None else {"": [f.config for f in shown.fits(study, configs)]}
    )
    groups = {value: names for value, names in groups.items() if len(names) > 1}
    if not groups:
        raise NotEstimableError("a comparison needs two configurations")
    at = shown.distance(study, distance)
    table = shown.pairs(study, at) if configs is None else shown.pairs(study, at, tuple(groups[""]))
    table = table[table["quantity"] == "gap"]
    if table["estimate"].isna().all():
        raise NotEstimableError(f"no pair could be compared: {table['note'].iloc[0]}")
    labels = {value: _labels(study, names, value) for value, names in groups.items()}
    roomy = max(map(len, groups.values())) <= _ROOMY
    height = max(furniture.rows_height(rows, 0.5 if roomy else 0.27) for rows in labels.values()) + 0.6
    canvas = Canvas(ax, study.results.simulated, len(groups), across=1, height=height, share="")
    most = max(table["estimate"].abs().max(), 1e-9)
    for axes, (value, names) in zip(canvas.axes, groups.items(), strict=True):
        gaps = np.full((3, len(names), len(names)), np.nan)
        for row in table[table["a"].isin(names)].to_dict("records"):
            i, j = names.index(row["a"]), names.index(row["b"])
            gaps[:, i, j] = row["estimate"], row["lower"], row["upper"]
            gaps[:, j, i] = -row["estimate"], -row["upper"], -row["lower"]
        clear = (gaps[1] > 0) | (gaps[2] < 0)
        _matrix(
            axes, np.where(clear, 0.5 + gaps[0] / most / 2, 0.5 + 0 * gaps[0]), _SIGNED, labels[value], roomy
        )
        heads = _labels(study, names, value, 66 // len(names)) if roomy else range(1, len(names) + 1)
        axes.set_xticks(range(len(names)), list(map(str, heads)), **font(SIZE - 1))
        for i, j in permutations(range(len(names)), 2):
            estimate, lower, upper = gaps[:, i, j]
            text = wording.number(estimate, 2 if len(names) <= 12 else 1)
            text += f"\n{wording.span(lower, upper)}" if roomy and not np.isnan(estimate) else ""
            _cell(axes, i, j, text.replace("-", "−"), bool(clear[i, j]), len(names))
        if value:
            canvas.title(axes, plain(f"{study.by}: {value}", 50))
    note = f"{shown.alpha_name(at)}{' (extrapolated)' * bool(table['extrapolated'].any())} of the row minus "
    note += f"that of the column, {_pairing(table)}. Coloured and bold where zero lies outside the "
    note += f"{shown.intervals(table.dropna(subset='estimate')['method'].tolist())}."
    note += " Some fits did not converge." * bool(table["note"].str.contains("did not converge").any())
    return canvas.finish(note=note + " n/a: not comparable." * bool(table["estimate"].isna().any()))


def ranks(
    study: Study, distance: float | None = None, configs: shown.Configs = None, *, ax: Target = None
) -> Drawn:
    """Each configuration's probability of each rank by α."""
    table = study.ranks(distance, configs=[fit.config for fit in shown.fits(study, configs)])
    ranked = table.dropna(subset="mean_rank")
    chances = ranked.filter(regex=r"^rank_\d").to_numpy()
    labels = _labels(study, ranked["config"].tolist(), "")
    canvas = Canvas(ax, study.results.simulated, height=furniture.rows_height(labels, 0.27) + 0.3)
    (axes,) = canvas.axes
    _matrix(axes, chances, _CHANCE, labels, True)
    axes.set_xticks(range(len(ranked)), [str(k + 1) for k in range(len(ranked))])
    for i, j in zip(*np.nonzero(chances > 0.005), strict=True):
        text = ">99" if chances[i, j] > 0.99 else f"{100 * chances[i, j]:.0f}"
        _cell(axes, i, j, text, chances[i, j] == chances[i].max(), len(ranked))
    note = f"Probability (%) of each rank by {shown.alpha_name(ranked['distance'].iloc[0])}"
    note += " (extrapolated)" * bool(ranked["extrapolated"].any()) + ", where rank 1 gains most. "
    note += f"From {ranked['sentence'].iloc[0].rpartition('), from ')[2]}"
    left_out = table["config"][table["mean_rank"].isna()].tolist()
    return canvas.finish(note=note + f" No α: {shown.some(left_out, 3)}." * bool(left_out))


def _labels(study: Study, names: list[str], subgroup: str, width: int = 30) -> list[str]:
    if subgroup:
        return [plain(config.removesuffix(f" [{subgroup}]"), width) for config in names]
    return [name(study[config], width) for config in names]


def _matrix(
    ax: Axes, shades: Array, colours: LinearSegmentedColormap, labels: list[str], named: bool
) -> None:
    edges = np.arange(len(shades) + 1) - 0.5
    ax.pcolormesh(edges, edges, shades, cmap=colours, vmin=0, vmax=1, edgecolors="white", lw=1)
    furniture.named_rows(ax, labels if named else [f"{label}  {k + 1:>2}" for k, label in enumerate(labels)])
    ax.spines["bottom"].set_visible(False)
    ax.tick_params(axis="x", length=0, labeltop=True, labelbottom=False, labelcolor=INK)


def _cell(ax: Axes, row: int, column: int, text: str, strong: bool, count: int) -> None:
    size = min(SIZE - 0.5, 110 / count)
    weight, colour = ("bold", INK) if strong else ("normal", MUTED)
    ax.text(
        column, row, text, ha="center", va="center", size=size, weight=weight, color=colour, in_layout=False
    )
