"""Intervals side by side: each method's, each subgroup's, and how often they hold the truth."""

from typing import Any

import numpy as np
import pandas as pd

from bayeslaw.analysis import scope, summary
from bayeslaw.core import arguments, wording
from bayeslaw.core.arguments import Names, Numbers
from bayeslaw.core.draws import METHOD_NAMES, tails
from bayeslaw.core.law import QUANTITIES
from bayeslaw.design.splitting import describing
from bayeslaw.errors import InputError, NotEstimableError
from bayeslaw.fits.fitted import Fitted
from bayeslaw.report import terms
from bayeslaw.report.plots import labels, marks, selection
from bayeslaw.report.plots.canvas import Drawn, Target
from bayeslaw.report.selection import alphas_by

# Methods differ in shape and weight, since colour belongs to the configurations.
_SOLID: dict[str, Any] = {"marker": "o", "ms": 5, "lw": 2.2, "mfc": "auto"}
_HOLLOW: dict[str, Any] = {"marker": "o", "ms": 4.2, "lw": 1}
_METHODS = {
    METHOD_NAMES["wls-cell"]: {"marker": "s", "ms": 3.8, "lw": 0.9, "ls": (0, (2, 1.2))},
    METHOD_NAMES["wls-video"]: _HOLLOW,
    METHOD_NAMES["posterior"]: {"marker": "D", "ms": 3.8, "lw": 1.5},
    METHOD_NAMES["hierarchical"]: _SOLID,
}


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
    arguments.choice(of, "of", QUANTITIES)
    if of != "alpha" and distances is not None:
        raise InputError(f"{of} does not depend on distance; leave out distances")
    if distances is None and not np.isnan(study.distance):  # each benchmark would take its own
        distances = study.distances
    table = selection.ask(summary.summary, study, distances, config=configs)
    table = table[table["quantity"] == of]
    if table["estimate"].isna().all():
        raise NotEstimableError(f"no configuration has {wording.symbol(of)} ({table['note'].iloc[0]})")
    panel = table["distance"].map(terms.alpha_name) if of == "alpha" else wording.symbol(of)
    row = table.groupby("config")["name"].transform("max")  # with the warning, if any method has it
    table = table.assign(panel=panel, row=row, kind=table["interval"])
    simulated = study.results.simulated
    return marks.listing(ax, table, "Log-odds", "95% intervals", simulated=simulated, kinds=_METHODS, null=0)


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
    column = describing(study.results.table, column, "column")
    names = tuple(fit.config for fit in scope.named(study, configs))
    table = selection.drawable(study, alphas_by(study, column, names, selection.one(distance)))
    if table["separate"].isna().all():
        raise NotEstimableError(f"no {column} has an α ({table['note'].iloc[0]})")
    panel = [str(key.without(column)) for key in table["key"]]
    pooled = table.assign(panel=panel, row=[said[column] for said in table["labels"]], kind="partly pooled")
    separate = pooled.assign(kind="separate")
    separate[marks.BOUNDS] = pooled[["separate_lower", "separate", "separate_upper"]]
    table = pd.concat([pooled, separate], ignore_index=True)
    kinds = {"partly pooled": _SOLID, "separate": _HOLLOW}
    note = f"{labels.alpha(study)}. {labels.intervals(table)}."
    x = terms.alpha_name(distance or np.nan)
    return marks.listing(ax, table, x, note, simulated=study.results.simulated, kinds=kinds, null=0)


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
    if missing := sorted({"setting", "process", "method", "quantity", "coverage", "se"} - set(table)):
        raise InputError(f"the table lacks {', '.join(missing)}; give what bayeslaw.calibrate returns")
    table = table.dropna(subset="coverage")
    if table.empty:
        raise NotEstimableError("the table has no coverage to draw")
    listed = table.assign(
        lower=(table["coverage"] - 2 * table["se"]).clip(0),
        estimate=table["coverage"],
        extrapolated=False,
        upper=(table["coverage"] + 2 * table["se"]).clip(upper=1),
        panel=table["setting"].astype(str) + ", " + table["process"].astype(str),
        row=table["quantity"].map(wording.symbol),
        look=pd.factorize(table["method"])[0],
        kind=table["method"].replace(METHOD_NAMES),
    )
    note = f"Bars: two standard errors. Vertical line: the nominal {wording.percent(level)}."
    label, simulated = "Intervals that held the truth", "simulated" not in table or table["simulated"].any()
    return marks.listing(
        ax, listed, label, note, simulated=bool(simulated), null=level, percent=True, across=2
    )
