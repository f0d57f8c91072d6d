"""A question's results as a table to draw, with each one's panel, name and look."""

from collections.abc import Callable
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from bayeslaw.analysis.result import results
from bayeslaw.core import arguments
from bayeslaw.core.draws import MODEL_METHODS
from bayeslaw.fits.fitted import Fitted
from bayeslaw.report.plots import labels

TOGETHER = 6  # more curves than this hide each other's bands


def ask(
    question: Callable[..., Any], study: Fitted, *given: Any, means: bool = False, **options: Any
) -> pd.DataFrame:
    """Each result's columns, its `key`, and how it is drawn.

    `panel` names its benchmark or subgroup. `row` is its name there, `other` that of the one it is compared
    with, and `name` its whole name. `look` depends on the study alone, so that all its figures match.
    """
    models, rows = list(dict.fromkeys(key.name for key in study.keys.values())), []
    for result in results(question, study, *given, **options):
        if result.is_mean and not means:
            continue
        key, sampled = result.key, result["method"] in MODEL_METHODS
        names = {"name": (key, ()), "row": (key, result.labels), "other": (result.keys[-1], result.labels)}
        row = {
            column: labels.name(study.fits.get(str(who)) if sampled else None, str(who.without(*dict(said))))
            for column, (who, said) in names.items()
        }
        panel, why = (
            ", ".join(value for _, value in result.labels),
            "; ".join(n.message for n in result.remarks),
        )
        drawn = {"panel": panel, "look": models.index(key.name) if key.name in models else 0, "note": why}
        rows.append(
            {
                **result.columns,
                **row,
                **drawn,
                "key": key,
                "labels": dict(result.labels),
                "config": str(key),
                "is_mean": result.is_mean,
            }
        )
    return pd.DataFrame(rows)


def merged(study: Fitted, table: pd.DataFrame) -> pd.DataFrame:
    """All in one panel, where each has its whole name and its own look."""
    return table.assign(panel="", row=table["name"], look=table["config"].map(study.configs.index))


def arranged(study: Fitted, table: pd.DataFrame, ax: object, most: float = TOGETHER) -> pd.DataFrame:
    """On a single axes they share it. Otherwise, past `most` in one panel, each gets its own."""
    if isinstance(ax, Axes):
        return merged(study, table)
    if table.groupby("panel")["config"].nunique().max() > most:
        return table.assign(panel=table["name"], row="")
    return table.sort_values("panel", kind="stable")


def one(distance: float | None) -> float | None:
    return None if distance is None else arguments.one(distance, "distance")
