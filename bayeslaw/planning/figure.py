"""Precision against cost."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter

from bayeslaw.core import wording
from bayeslaw.planning.goal import Goal
from bayeslaw.planning.table import cost_column, frontier
from bayeslaw.report.plots import axis, style
from bayeslaw.report.plots.canvas import Target, drawing


def precision_against_cost(
    table: pd.DataFrame,
    best: pd.Series | None,
    aim: Goal,
    paid_in: str,
    unit: str,
    alpha: str,
    assumed: bool,
    target: Target,
) -> Axes:
    """A faint point for each design, and for each set of budgets a line through its best ones."""
    cost, measure = cost_column(paid_in), aim.measure
    with drawing(target, "simulated" in table, height=3.5) as canvas:
        ax = canvas.axes[0]
        for place, budgets in enumerate(sorted(set(table["budgets"]), key=lambda one: (len(one), one))):
            rows, look = table[table["budgets"].isin([budgets])], style.nth(place)
            front = frontier(rows, measure)
            ax.plot(rows[cost], rows[measure], **look.points(3.5, alpha=0.25, mew=0))
            ax.plot(front[cost], front[measure], **look.points(4, ls=look.line, lw=1.4))
            canvas.key(look.handle(), wording.budgets(budgets, unit))
        wanted = aim.points if aim.in_points else aim.width
        if wanted is not None:
            canvas.key(ax.axhline(wanted, color=style.ink(0.7), lw=0.9, ls="--"), "target width")
        if best is not None:
            ring = {"marker": "o", "ms": 11, "mfc": "none", "mec": style.ink(), "mew": 1.4, "ls": ""}
            mark = Line2D([best[cost]], [best[measure]], **ring)  # type: ignore[arg-type]
            canvas.key(ax.add_line(mark), f"recommended: {best[cost]:,.0f} {paid_in}")
        axis.logarithmic(ax, table[cost], canvas.letters())
        ax.set_yscale("log")
        ax.yaxis.set_major_locator(LogLocator(subs=(1, 1.5, 2, 3, 5, 7)))
        ax.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        ax.yaxis.set_minor_locator(NullLocator())
        basis = "assumed answers, with no pilot" if assumed else "the pilot"
        quantity = "the gain (points)" if aim.in_points else alpha
        paid = "Model calls" if paid_in == "calls" else f"Total {paid_in}"
        canvas.finish(
            f"{paid} for one configuration",
            f"Width of the 95% interval for {quantity}",
            f"Expected from {basis}. Lines join the best designs at each cost.",
        )
        return ax
